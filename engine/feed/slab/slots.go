package slab

// Slots gives each of some values a small number, which is reused once it is released.
type Slots[T any] struct {
	All  []*T // nil where free
	free []uint32
}

// Take returns a value's number.
func (s *Slots[T]) Take(value *T) (slot uint32) {
	if n := len(s.free); n > 0 {
		slot, s.free = s.free[n-1], s.free[:n-1]
	} else {
		slot, s.All = uint32(len(s.All)), append(s.All, nil)
	}
	s.All[slot] = value
	return slot
}

// Release frees a number.
func (s *Slots[T]) Release(slot uint32) { s.All[slot], s.free = nil, append(s.free, slot) }
