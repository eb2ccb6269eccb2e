package feed

import "feedline/engine/feed/idset"

// maxRingSize is how many posts can be pushed to a reader between two reads
// before the oldest is overwritten. It is well over a page.
const maxRingSize = 32

const (
	ringsPerSlab = 1024
	ringRun      = 4
)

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
		s.slabs = append(s.slabs, make([]handle, ringsPerSlab*((s.ringSize+ringRun-1)/ringRun*ringRun)))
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

// push adds a post to the rings of followers from a slot on, but to no more
// than limit. It returns what is left of the limit or, if that ran out, -1 and the next slot.
func (s *slots) push(followers *idset.Set, from uint32, limit int, post handle) (next uint32, left int) {
	for high, lows := range followers.Runs(from) {
		n := min(len(lows), limit)
		if s.pushRun(high, lows[:n], post); n < len(lows) {
			return high | uint32(lows[n]), -1
		}
		limit -= n
	}
	return 0, limit
}

func (s *slots) pushRun(high uint32, lows []uint16, post handle) {
	heads, slabs, size := s.heads, s.slabs, s.ringSize
	for _, low := range lows {
		slot := high | uint32(low)
		head := heads[slot]
		if int(head.next) == size {
			head = ringHead{wrapped: true}
		}
		slabs[slot/ringsPerSlab][ringIndex(slot, head.next)] = post
		heads[slot] = ringHead{head.next + 1, head.wrapped}
	}
}

// ringIndex interleaves a slab's rings, a few entries at a time. Most rings are
// drained before they fill, so the memory in use is then a small, dense part.
func ringIndex(slot uint32, entry uint8) int {
	return (int(entry/ringRun)*ringsPerSlab+int(slot%ringsPerSlab))*ringRun + int(entry%ringRun)
}

// drain empties a ring into dst, oldest push first, and reports whether any was overwritten.
func (s *slots) drain(slot uint32, dst []handle) (_ []handle, overflowed bool) {
	head := s.heads[slot]
	if head.next == 0 {
		return dst, false
	}
	s.heads[slot] = ringHead{}
	slab := s.slabs[slot/ringsPerSlab]
	for entry := head.next; head.wrapped && int(entry) < s.ringSize; entry++ {
		dst = append(dst, slab[ringIndex(slot, entry)])
	}
	for entry := range head.next {
		dst = append(dst, slab[ringIndex(slot, entry)])
	}
	return dst, head.wrapped
}
