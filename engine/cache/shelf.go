package cache

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"sync/atomic"

	"feedline/engine/preload"
)

const (
	// segmentBytes is the unit of allocation, and bounds one step of compaction.
	segmentBytes = 256 << 10
	// maxSharedBytes is the largest item that shares a segment. It bounds the waste at a segment's end.
	maxSharedBytes = segmentBytes / 16
	// tables divides the index, so that resizing one keeps reads waiting only briefly.
	tables = 256
	// minSlots is the size of the smallest table.
	minSlots = 8

	slotBytes       = 16
	itemHeaderBytes = 8
)

var seed = maphash.MakeSeed()

func hashOf(key []byte) uint64 { return maphash.Bytes(seed, key) }

// shelf holds one database's resident keys, with no pointer per key.
//
// Items are appended to segments and never overwritten, so a reader can go on
// using a Value after it has let go of the lock. Compaction copies the live
// items out of a segment and leaves it to the collector.
//
//	item = keyLength:4 valueLength:4 key value
type shelf struct {
	tables   [tables]table
	segments []segment // the first is never used, so that a zero slot is empty
	vacant   []uint32  // numbers of released segments
	head     uint32    // the segment being filled, or 0

	keys                             uint64
	liveBytes, heldBytes, indexBytes int64
	hand                             struct{ table, slot int } // where sampling goes on
	touched                          byte                      // see Preload
}

// table is an index with linear probing. Its size is a power of two.
type table struct {
	slots []slot
	keys  int
}

type slot struct {
	hash            uint32
	used            uint32 // the low bits of the version at the last use; readers set it atomically
	segment, offset uint32
}

type segment struct {
	data      []byte
	liveBytes int
}

func newShelf() *shelf { return &shelf{segments: make([]segment, 1)} }

func (s *slot) touch(version uint64) {
	if atomic.LoadUint32(&s.used) != uint32(version) {
		atomic.StoreUint32(&s.used, uint32(version))
	}
}

func readItem(data []byte) (key []byte, value Value) {
	keyEnd := itemHeaderBytes + binary.LittleEndian.Uint32(data)
	end := keyEnd + binary.LittleEndian.Uint32(data[4:])
	return data[itemHeaderBytes:keyEnd], data[keyEnd:end:end]
}

func itemBytes(key []byte, value Value) int { return itemHeaderBytes + len(key) + len(value) }

func (s *shelf) item(at *slot) (key []byte, value Value) {
	return readItem(s.segments[at.segment].data[at.offset:])
}

func (s *shelf) table(hash uint64) *table { return &s.tables[hash>>32%tables] }

// find returns the key's place in its table, and its value if it is there.
func (s *shelf) find(hash uint64, key []byte) (int, Value) {
	slots := s.table(hash).slots
	if len(slots) == 0 {
		return 0, nil
	}
	mask := len(slots) - 1
	for i := int(uint32(hash)) & mask; ; i = (i + 1) & mask {
		if at := &slots[i]; at.segment == 0 {
			return i, nil
		} else if at.hash == uint32(hash) {
			if found, value := s.item(at); bytes.Equal(found, key) {
				return i, value
			}
		}
	}
}

func (s *shelf) put(key []byte, value Value, used uint64) {
	hash := hashOf(key)
	t := s.table(hash)
	if 4*t.keys >= 3*len(t.slots) {
		s.resize(t, max(2*len(t.slots), minSlots))
	}
	i, old := s.find(hash, key)
	at := &t.slots[i]
	if old != nil {
		s.release(at.segment, itemBytes(key, old))
	} else {
		t.keys++
		s.keys++
	}
	at.hash, at.used = uint32(hash), uint32(used)
	s.write(at, key, value)
	s.compact()
}

func (s *shelf) remove(key []byte) {
	hash := hashOf(key)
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
	t.slots[hole] = slot{}
	s.keys--
	if t.keys--; len(t.slots) > minSlots && 4*t.keys < len(t.slots) {
		s.resize(t, len(t.slots)/2)
	}
	s.compact()
}

func (s *shelf) resize(t *table, size int) {
	slots, mask := make([]slot, size), size-1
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

// write appends an item and points the slot at it.
func (s *shelf) write(at *slot, key []byte, value Value) {
	size := itemBytes(key, value)
	if head := s.segments[s.head].data; size > maxSharedBytes {
		at.segment = s.allocate(size)
	} else {
		if len(head)+size > cap(head) {
			s.head = s.allocate(segmentBytes)
		}
		at.segment = s.head
	}
	g := &s.segments[at.segment]
	at.offset = uint32(len(g.data))
	g.data = binary.LittleEndian.AppendUint32(g.data, uint32(len(key)))
	g.data = binary.LittleEndian.AppendUint32(g.data, uint32(len(value)))
	g.data = append(append(g.data, key...), value...)
	g.liveBytes += size
	s.liveBytes += int64(size)
}

func (s *shelf) allocate(size int) (number uint32) {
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
func (s *shelf) release(number uint32, size int) {
	g := &s.segments[number]
	s.liveBytes -= int64(size)
	if g.liveBytes -= size; g.liveBytes == 0 && number != s.head {
		s.free(number)
	}
}

func (s *shelf) free(number uint32) {
	s.heldBytes -= int64(cap(s.segments[number].data))
	s.segments[number], s.vacant = segment{}, append(s.vacant, number)
}

// compact keeps dead items below a fifth of the segments.
func (s *shelf) compact() {
	for s.heldBytes > s.liveBytes+s.liveBytes/4+2*segmentBytes {
		var emptiest uint32
		most := 0
		for number, g := range s.segments {
			if dead := cap(g.data) - g.liveBytes; dead > most && uint32(number) != s.head {
				emptiest, most = uint32(number), dead
			}
		}
		s.evacuate(emptiest)
	}
}

// evacuate takes a few items at a time, so that the misses for their slots overlap.
func (s *shelf) evacuate(number uint32) {
	data := s.segments[number].data
	for offset, left := 0, s.segments[number].liveBytes; left > 0; {
		var hashes [preload.Max]uint64
		n := 0
		for next := offset; n < len(hashes) && next < len(data); n++ {
			key, value := readItem(data[next:])
			hashes[n], next = hashOf(key), next+itemBytes(key, value)
		}
		_, s.touched = s.homes(hashes[:n])
		for _, hash := range hashes[:n] {
			key, value := readItem(data[offset:])
			size := itemBytes(key, value)
			if at := s.table(hash).pointingAt(uint32(hash), number, uint32(offset)); at != nil {
				s.write(at, key, value)
				s.liveBytes -= int64(size)
				left -= size
			}
			offset += size
		}
	}
	s.free(number)
}

// pointingAt returns the slot of an item, or nil if the item is dead.
func (t *table) pointingAt(hash, segment, offset uint32) *slot {
	mask := uint32(len(t.slots) - 1)
	for i := hash & mask; t.slots[i].segment != 0; i = (i + 1) & mask {
		if at := &t.slots[i]; at.segment == segment && at.offset == offset {
			return at
		}
	}
	return nil
}

// sample visits the next count keys of an endless round. Their order has nothing to do with their use.
func (s *shelf) sample(count uint64, visit func(at *slot)) {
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
