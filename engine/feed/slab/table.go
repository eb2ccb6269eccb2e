// Package slab keeps many values under small numbers, for the memory of feeds and of subscribers.
// Its types have no lock.
package slab

// Table holds a value for each of some accounts. The values lie side by side in
// slabs and the index has no pointer, so the collector has little to follow.
// Removing one moves the last into its place: a pointer is good until then.
type Table[T any] struct {
	slabs  [][]T
	ids    []uint32 // by place
	places map[uint32]uint32
	hand   uint32 // where eviction looks next
}

const valuesPerSlab = 256

// TableEntryBytes is about what a table takes for a value, beside the value.
const TableEntryBytes = 20

func (t *Table[T]) at(place uint32) *T { return &t.slabs[place/valuesPerSlab][place%valuesPerSlab] }

// Get returns nil if the table has no value for id.
func (t *Table[T]) Get(id uint32) *T {
	if place, found := t.places[id]; found {
		return t.at(place)
	}
	return nil
}

// Add returns a zero value for an id that has none.
func (t *Table[T]) Add(id uint32) *T {
	if t.places == nil {
		t.places = map[uint32]uint32{}
	}
	place := uint32(len(t.ids))
	if int(place) == len(t.slabs)*valuesPerSlab {
		t.slabs = append(t.slabs, make([]T, valuesPerSlab))
	}
	t.ids, t.places[id] = append(t.ids, id), place
	return t.at(place)
}

// Remove drops the value of an id that has one.
func (t *Table[T]) Remove(id uint32) {
	var zero T
	place, last := t.places[id], uint32(len(t.ids)-1)
	t.ids[place], t.places[t.ids[last]], *t.at(place) = t.ids[last], place, *t.at(last)
	t.ids, *t.at(last) = t.ids[:last], zero
	delete(t.places, id)
	if n := len(t.slabs); (n-2)*valuesPerSlab >= len(t.ids) { // one stays spare
		t.slabs[n-1], t.slabs = nil, t.slabs[:n-1]
	}
}

// Turn moves the hand over some values. visit may remove the one that it is given.
func (t *Table[T]) Turn(values int, visit func(id uint32, value *T)) {
	for range min(values, len(t.ids)) {
		t.hand = (t.hand + 1) % uint32(len(t.ids))
		visit(t.ids[t.hand], t.at(t.hand))
	}
}
