// Package bytemap is a hash table from bytes to bytes that holds no pointer for each key, so the
// collector has nothing to follow.
//
// Items are appended to segments and Put never overwrites them, so a value stays right after its key has
// been changed or removed. Overwrite does, unless the value was lent. Compaction copies the live items out
// of a segment and leaves it to the collector. A Map has no lock: any number may read it at once, or one may change it.
package bytemap

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"iter"
	"slices"
	"sync/atomic"
)

const (
	// segmentBytes is the unit of allocation, and bounds one step of compaction.
	segmentBytes = 256 << 10
	// MaxSharedBytes is the largest item that shares a segment. It bounds the waste at a segment's end.
	MaxSharedBytes = segmentBytes / 16
	// tables divides the index, so that resizing one keeps reads waiting only briefly.
	tables = 256
	// minSlots is the size of the smallest table.
	minSlots = 8

	slotBytes       = 16
	itemHeaderBytes = 8
)

var seed = maphash.MakeSeed()

// Hash is what Get takes beside the key.
func Hash(key []byte) uint64 { return maphash.Bytes(seed, key) }

// Map is the table.
//
//	item = keyLength:4 valueLength:4 key value
type Map struct {
	tables   [tables]table
	segments []segment // the first is never used, so that a zero slot is empty
	vacant   []uint32  // numbers of released segments
	// The segments being filled, or 0. Items that have outlived a segment seldom change, so they are kept
	// apart from new ones, whose segments then empty almost by themselves.
	young, old uint32

	keys                             uint64
	liveBytes, heldBytes, indexBytes int64
	hand                             struct{ table, slot int } // where sampling goes on
}

// table is an index with linear probing. Its size is a power of two.
type table struct {
	slots []Slot
	keys  int
}

// Slot is where a key is, until the map next changes.
type Slot struct {
	hash    uint32
	used    uint32 // the owner's mark of the last use; readers set it atomically
	segment uint32
	place   uint32 // an offset in the segment, and the bit lent, which readers set atomically
}

const lent = 1 << 31

func (s *Slot) offset() uint32 { return atomic.LoadUint32(&s.place) &^ lent }

// IsLent reports whether the present value has been lent.
func (s *Slot) IsLent() bool { return atomic.LoadUint32(&s.place)&lent != 0 }

// Lend keeps Overwrite from the present value, for a reader that will hold it while the map changes.
func (s *Slot) Lend() {
	if !s.IsLent() {
		atomic.OrUint32(&s.place, lent)
	}
}

type segment struct {
	data      []byte
	liveBytes int
}

// New returns an empty map.
func New() *Map { return &Map{segments: make([]segment, 1)} }

// Used returns the mark of the last use.
func (s *Slot) Used() uint32 { return atomic.LoadUint32(&s.used) }

// Touch sets that mark. It stores only when it must, since a store takes the cache line from other cores.
func (s *Slot) Touch(mark uint32) {
	if atomic.LoadUint32(&s.used) != mark {
		atomic.StoreUint32(&s.used, mark)
	}
}

func readItem(data []byte) (key, value []byte) {
	keyEnd := itemHeaderBytes + binary.LittleEndian.Uint32(data)
	end := keyEnd + binary.LittleEndian.Uint32(data[4:])
	return data[itemHeaderBytes:keyEnd], data[keyEnd:end:end]
}

func itemBytes(key, value []byte) int { return itemHeaderBytes + len(key) + len(value) }

// Item returns what a slot holds.
func (s *Map) Item(at *Slot) (key, value []byte) {
	return readItem(s.segments[at.segment].data[at.offset():])
}

func (s *Map) table(hash uint64) *table { return &s.tables[hash>>32%tables] }

// find returns the key's place in its table, and its value if it is there.
func (s *Map) find(hash uint64, key []byte) (int, []byte) {
	slots := s.table(hash).slots
	if len(slots) == 0 {
		return 0, nil
	}
	mask := len(slots) - 1
	for i := int(uint32(hash)) & mask; ; i = (i + 1) & mask {
		if at := &slots[i]; at.segment == 0 {
			return i, nil
		} else if at.hash == uint32(hash) {
			if found, value := s.Item(at); bytes.Equal(found, key) {
				return i, value
			}
		}
	}
}

// Get returns a key's value and slot, or nil.
func (s *Map) Get(hash uint64, key []byte) ([]byte, *Slot) {
	if i, value := s.find(hash, key); value != nil {
		return value, &s.table(hash).slots[i]
	}
	return nil, nil
}

// Len is the number of keys.
func (s *Map) Len() uint64 { return s.keys }

// LiveBytes is the memory that the map needs.
func (s *Map) LiveBytes() int64 { return s.liveBytes + s.indexBytes }

// HeldBytes is the memory that it holds, with dead items that await compaction.
func (s *Map) HeldBytes() int64 { return s.heldBytes + s.indexBytes }

// Put copies in a key and its value.
func (s *Map) Put(key, value []byte, used uint32) { s.put(Hash(key), key, value, used, false) }

// Overwrite is Put, but writes over a value of the same length that was not lent. That
// leaves nothing to compact, which is much of the cost of a key that is only written.
func (s *Map) Overwrite(hash uint64, key, value []byte, used uint32) {
	s.put(hash, key, value, used, true)
}

func (s *Map) put(hash uint64, key, value []byte, used uint32, mayOverwrite bool) {
	t := s.table(hash)
	if 4*t.keys >= 3*len(t.slots) {
		s.resize(t, max(2*len(t.slots), minSlots))
	}
	i, old := s.find(hash, key)
	at := &t.slots[i]
	if mayOverwrite && old != nil && len(old) == len(value) && !at.IsLent() {
		copy(old, value)
		at.used = used
		return
	}
	if old != nil {
		s.release(at.segment, itemBytes(key, old))
	} else {
		t.keys++
		s.keys++
	}
	at.hash, at.used = uint32(hash), used
	s.write(&s.young, at, key, value)
	s.compact()
}

// Remove drops a key, if it is there.
func (s *Map) Remove(key []byte) {
	hash := Hash(key)
	hole, old := s.find(hash, key)
	if old == nil {
		return
	}
	t := s.table(hash)
	s.release(t.slots[hole].segment, itemBytes(key, old))
	// Later slots of the run move up, unless that would put one before its home.
	mask := len(t.slots) - 1
	for i := (hole + 1) & mask; t.slots[i].segment != 0; i = (i + 1) & mask {
		if (i-int(t.slots[i].hash))&mask >= (i-hole)&mask {
			t.slots[hole], hole = t.slots[i], i
		}
	}
	t.slots[hole] = Slot{}
	s.keys--
	if t.keys--; len(t.slots) > minSlots && 4*t.keys < len(t.slots) {
		s.resize(t, len(t.slots)/2)
	}
	s.compact()
}

func (s *Map) resize(t *table, size int) {
	slots, mask := make([]Slot, size), size-1
	for _, moved := range t.slots {
		if moved.segment != 0 {
			i := int(moved.hash) & mask
			for slots[i].segment != 0 {
				i = (i + 1) & mask
			}
			slots[i] = moved
		}
	}
	s.indexBytes += int64(size-len(t.slots)) * slotBytes
	t.slots = slots
}

// write appends an item to one of the segments being filled, and points the slot at it.
func (s *Map) write(head *uint32, at *Slot, key, value []byte) {
	size := itemBytes(key, value)
	if filled := s.segments[*head].data; size > MaxSharedBytes {
		at.segment = s.allocate(size)
	} else {
		if len(filled)+size > cap(filled) {
			*head = s.allocate(segmentBytes)
		}
		at.segment = *head
	}
	g := &s.segments[at.segment]
	at.place = uint32(len(g.data))
	g.data = binary.LittleEndian.AppendUint32(g.data, uint32(len(key)))
	g.data = binary.LittleEndian.AppendUint32(g.data, uint32(len(value)))
	g.data = append(append(g.data, key...), value...)
	g.liveBytes += size
	s.liveBytes += int64(size)
}

func (s *Map) allocate(size int) (number uint32) {
	if last := len(s.vacant) - 1; last >= 0 {
		number, s.vacant = s.vacant[last], s.vacant[:last]
	} else {
		number, s.segments = uint32(len(s.segments)), append(s.segments, segment{})
	}
	s.segments[number].data = make([]byte, 0, size)
	s.heldBytes += int64(size)
	return number
}

// release notes that an item is dead.
func (s *Map) release(number uint32, size int) {
	g := &s.segments[number]
	s.liveBytes -= int64(size)
	if g.liveBytes -= size; g.liveBytes == 0 && !s.filling(number) {
		s.free(number)
	}
}

func (s *Map) filling(number uint32) bool { return number == s.young || number == s.old }

func (s *Map) free(number uint32) {
	s.heldBytes -= int64(cap(s.segments[number].data))
	s.segments[number], s.vacant = segment{}, append(s.vacant, number)
}

// compact keeps dead items below a fifth of the segments.
func (s *Map) compact() {
	for s.heldBytes > s.liveBytes+s.liveBytes/4+2*segmentBytes {
		var emptiest uint32
		most := 0
		for number, g := range s.segments {
			if dead := cap(g.data) - g.liveBytes; dead > most && !s.filling(uint32(number)) {
				emptiest, most = uint32(number), dead
			}
		}
		s.evacuate(emptiest)
	}
}

// evacuate moves a segment's live items to the old ones, and frees it.
func (s *Map) evacuate(number uint32) {
	data := s.segments[number].data
	var probes [MaxPrefetch]Probe
	for offset, left := 0, s.segments[number].liveBytes; left > 0; {
		next := probes[:0]
		for ahead := data[offset:]; len(ahead) > 0 && len(next) < cap(next); {
			key, value := readItem(ahead)
			next, ahead = append(next, Probe{s, Hash(key)}), ahead[itemBytes(key, value):]
		}
		homesOf(next)
		for _, p := range next {
			key, value := readItem(data[offset:])
			size := itemBytes(key, value)
			if at := s.table(p.Hash).pointingAt(uint32(p.Hash), number, uint32(offset)); at != nil {
				s.write(&s.old, at, key, value)
				s.liveBytes -= int64(size)
				left -= size
			}
			offset += size
		}
	}
	s.free(number)
}

// pointingAt returns the slot of an item, or nil if the item is dead.
func (t *table) pointingAt(hash, segment, offset uint32) *Slot {
	mask := uint32(len(t.slots) - 1)
	for i := hash & mask; t.slots[i].segment != 0; i = (i + 1) & mask {
		if at := &t.slots[i]; at.segment == segment && at.offset() == offset {
			return at
		}
	}
	return nil
}

// Sample visits the next count keys of an endless round. Their order has nothing to do with their use.
func (s *Map) Sample(count uint64, visit func(at *Slot)) {
	for hand := &s.hand; count > 0; hand.slot++ {
		for hand.slot >= len(s.tables[hand.table].slots) {
			hand.table, hand.slot = (hand.table+1)%tables, 0
		}
		if at := &s.tables[hand.table].slots[hand.slot]; at.segment != 0 {
			visit(at)
			count--
		}
	}
}

// Keys yields every key that the map has now, in the order of memory, and also dead items' keys,
// so some come twice or are gone. The map may change while the result is in use.
func (s *Map) Keys() iter.Seq[[]byte] {
	segments := slices.Clone(s.segments)
	return func(yield func([]byte) bool) {
		for _, g := range segments {
			for data := g.data; len(data) > 0; {
				key, value := readItem(data)
				if data = data[itemBytes(key, value):]; !yield(key) {
					return
				}
			}
		}
	}
}
