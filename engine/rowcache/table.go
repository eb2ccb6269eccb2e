package rowcache

import "feedline/engine/bytemap"

// table holds the rows of one policy: a byte that says whether the key is stored, then its value.
//
// Under InPlace, spare bytes follow, and then their number in one byte. A row that still fits is overwritten.
type table struct {
	*bytemap.Map
	inPlace bool
	padded  []byte
}

const (
	// A row gets spare bytes once it outgrows its place and has minPaddedBytes: room for a few more of a list's entries.
	minPaddedBytes = 128
	spareDivisor   = 3
	maxSpareBytes  = 255
)

// The bits of a slot's mark.
const (
	used uint32 = 1 << iota // since eviction last looked
	dirty
)

func isDirty(slot *bytemap.Slot) bool { return slot != nil && slot.Used()&dirty != 0 }

type tables [policies]*table

func newTables() (ts tables) {
	for i := range ts {
		ts[i] = &table{Map: bytemap.New()}
	}
	ts.of(InPlace).inPlace = true
	return ts
}

func (ts *tables) of(policy Policy) *table { return ts[policy-OnRead] }

// get returns nil if the table lacks a key.
func (t *table) get(hash uint64, key []byte) (row []byte, _ *bytemap.Slot) {
	row, slot := t.Get(hash, key)
	if t.inPlace && slot != nil {
		end := len(row) - 1 - int(row[len(row)-1])
		row = row[:end:end]
	}
	return row, slot
}

// put adds or replaces a row. slot is what get gave.
func (t *table) put(key, row []byte, slot *bytemap.Slot, mark uint32) {
	if !t.inPlace {
		t.Put(key, row, mark)
		return
	}
	spare := 0
	if slot != nil {
		_, place := t.Item(slot)
		if left := len(place) - 1 - len(row); 0 <= left && left <= maxSpareBytes {
			copy(place, row)
			place[len(place)-1] = byte(left)
			slot.Touch(mark)
			return
		} else if len(row) >= minPaddedBytes {
			spare = min(len(row)/spareDivisor, maxSpareBytes)
		}
	}
	t.padded = append(append(append(t.padded[:0], row...), make([]byte, spare)...), byte(spare))
	t.Put(key, t.padded, mark)
}
