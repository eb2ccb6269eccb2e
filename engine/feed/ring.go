package feed

// maxRingSize is how many posts can be pushed to a reader between two reads
// before the oldest is overwritten. It is about three pages.
const maxRingSize = 64

const ringsPerSlab = 256

// slots gives each active reader a small number, and under it the ring buffer
// that posts are pushed to. Rings lie in slabs, apart from the readers, so that
// a push touches two cache lines and follows no pointer.
//
// Pushing needs the whole memory lock. Draining needs a part of it and the reader's lock.
type slots struct {
	ringSize int
	readers  []*reader // nil where free
	heads    []ringHead
	slabs    [][]handle
	free     []uint32
	hand     int // where eviction and expiry look next
}

type ringHead struct {
	next    uint8
	wrapped bool
}

func (s *slots) take(r *reader) {
	if n := len(s.free); n > 0 {
		r.slot, s.free = s.free[n-1], s.free[:n-1]
		s.readers[r.slot], s.heads[r.slot] = r, ringHead{}
		return
	}
	r.slot = uint32(len(s.readers))
	s.readers, s.heads = append(s.readers, r), append(s.heads, ringHead{})
	if r.slot%ringsPerSlab == 0 {
		s.slabs = append(s.slabs, make([]handle, ringsPerSlab*s.ringSize))
	}
}

func (s *slots) release(slot uint32) {
	s.readers[slot] = nil
	s.free = append(s.free, slot)
}

// turn moves the hand on, and returns the reader there or nil.
func (s *slots) turn() *reader {
	s.hand = (s.hand + 1) % len(s.readers)
	return s.readers[s.hand]
}

func (s *slots) push(slot uint32, h handle) {
	head := &s.heads[slot]
	if int(head.next) == s.ringSize {
		*head = ringHead{wrapped: true}
	}
	s.slabs[slot/ringsPerSlab][int(slot%ringsPerSlab)*s.ringSize+int(head.next)] = h
	head.next++
}

// drain empties a ring into dst, oldest push first, and reports whether any was overwritten.
func (s *slots) drain(slot uint32, dst []handle) (_ []handle, overflowed bool) {
	head := s.heads[slot]
	if head.next == 0 {
		return dst, false
	}
	s.heads[slot] = ringHead{}
	ring := s.slabs[slot/ringsPerSlab][int(slot%ringsPerSlab)*s.ringSize:][:s.ringSize]
	if head.wrapped {
		dst = append(dst, ring[head.next:]...)
	}
	return append(dst, ring[:head.next]...), head.wrapped
}
