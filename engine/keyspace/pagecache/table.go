package pagecache

import (
	"encoding/binary"

	"feedline/engine/bytemap"
)

// table holds pages with no pointer for each, so a collection takes no longer for a million than for none.
// With 300,000 pages as objects, collections took a fifth of the time of a pipelined MSET.
type table struct {
	items *bytemap.Map
	bytes int64  // the cost of its pages
	moves uint64 // counts the changes that end its pages
	built []byte
}

// page is one of a table's, until the table's next move. Its zero value is none.
//
//	from:8 dirty:4 length:4 data spare
type page struct {
	item []byte
	slot *bytemap.Slot // its mark is 1 if it was used since eviction last looked
}

const (
	dirtyAt, lengthAt, headerBytes = 8, 12, 16
	// overheadBytes is the memory that a page takes besides its room.
	overheadBytes = 80
	// roomBytes is the unit of a page's room, in which it grows and shrinks where it is.
	roomBytes = 128
)

func roomFor(length int) int { return (length + roomBytes - 1) / roomBytes * roomBytes }

func cost(data []byte) int64 { return int64(roomFor(len(data)) + overheadBytes) }

func (p page) exists() bool { return p.slot != nil }
func (p page) cost() int64  { return cost(p.item[headerBytes:]) }

func (p page) data() []byte {
	end := headerBytes + binary.LittleEndian.Uint32(p.item[lengthAt:])
	return p.item[headerBytes:end:end]
}

// takes reports whether data can be written over the page's, which no reader may then hold.
func (p page) takes(data []byte) bool {
	room := len(p.item) - headerBytes
	return p.exists() && data != nil && len(data) <= min(room, maxPageBytes) && room <= 2*len(data)+2*roomBytes && !p.slot.IsLent()
}

// from is the version since which it has held its data.
func (p page) from() uint64 { return binary.LittleEndian.Uint64(p.item) }

// dirty is its place among the dirty pages, or 0 if the store has its data.
func (p page) dirty() uint32         { return binary.LittleEndian.Uint32(p.item[dirtyAt:]) }
func (p page) setDirty(place uint32) { binary.LittleEndian.PutUint32(p.item[dirtyAt:], place) }

func (k Key) inTable() (key [16]byte) {
	binary.LittleEndian.PutUint64(key[:], k.owner)
	binary.LittleEndian.PutUint64(key[8:], k.numberAndDB)
	return key
}

func (t *table) get(key Key) (p page) {
	name := key.inTable()
	p.item, p.slot = t.items.Get(bytemap.Hash(name[:]), name[:])
	return p
}

// put copies in a page's data, given what get returned. It returns the page's cost.
func (t *table) put(key Key, old page, data []byte, from uint64, dirty uint32) int64 {
	p := old
	moves := !old.takes(data)
	if moves {
		room := roomFor(len(data))
		if dirty != 0 { // it will probably be edited again
			room += roomBytes
		}
		t.built = append(t.built[:0], make([]byte, headerBytes+room)...)
		if p.item = t.built; old.exists() {
			t.bytes -= old.cost()
		}
		t.bytes += p.cost()
	}
	binary.LittleEndian.PutUint64(p.item, from)
	binary.LittleEndian.PutUint32(p.item[lengthAt:], uint32(len(data)))
	p.setDirty(dirty)
	if copy(p.item[headerBytes:], data); moves {
		name, mark := key.inTable(), uint32(0)
		if old.exists() {
			mark = old.slot.Used()
		}
		t.items.Put(name[:], p.item, mark)
		t.moves++
	}
	return p.cost()
}

func (t *table) remove(key Key, p page) {
	name := key.inTable()
	t.removeNamed(name[:], p)
}

func (t *table) removeNamed(name []byte, p page) {
	t.bytes -= p.cost()
	t.items.Remove(name)
	t.moves++
}

// evict removes clean pages until they cost at most target, and gives each a second chance, as the clock algorithm does.
func (t *table) evict(target int64) {
	for left := 2 * t.items.Len(); left > 0 && t.bytes > target && t.items.Len() > 0; left-- {
		var name []byte
		var p page
		t.items.Sample(1, func(slot *bytemap.Slot) {
			if slot.Used() != 0 {
				slot.Touch(0)
			} else {
				name, p.item = t.items.Item(slot)
				p.slot = slot
			}
		})
		if p.exists() && p.dirty() == 0 {
			t.removeNamed(name, p)
		}
	}
}
