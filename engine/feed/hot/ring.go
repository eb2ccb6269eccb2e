package hot

import (
	"feedline/engine/feed/idset"
	"feedline/engine/feed/schema"
)

// maxRingSize is how many posts can be pushed to a reader between two reads
// before the oldest is overwritten. It is well over a page.
const maxRingSize = 32

const (
	ringsPerSlab = 1024
	ringRun      = 4
)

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

// rings holds, under each active reader's slot, the ring buffer that posts are pushed to. Rings
// lie in slabs, apart from the readers, so that a push touches two cache lines and follows no pointer.
//
// Pushing needs the whole memory lock. Draining needs a part of it and the reader's lock.
type rings struct {
	size    int
	readers Slots[Reader]
	heads   []ringHead
	slabs   [][]schema.Handle
	hand    int // where eviction and expiry look next
}

type ringHead struct {
	next    uint8
	wrapped bool
}

func (s *rings) take(r *Reader) uint32 {
	slot := s.readers.Take(r)
	if int(slot) == len(s.heads) {
		if s.heads = append(s.heads, ringHead{}); slot%ringsPerSlab == 0 {
			s.slabs = append(s.slabs, make([]schema.Handle, ringsPerSlab*((s.size+ringRun-1)/ringRun*ringRun)))
		}
	}
	s.heads[slot] = ringHead{}
	return slot
}

// turn moves the hand on, and returns the reader there or nil.
func (s *rings) turn() *Reader {
	s.hand = (s.hand + 1) % len(s.heads)
	return s.readers.All[s.hand]
}

// push adds a post to the rings of followers from a slot on, but to no more
// than limit. It returns what is left of the limit or, if that ran out, -1 and the next slot.
func (s *rings) push(followers *idset.Set, from uint32, limit int, post schema.Handle) (next uint32, left int) {
	for high, lows := range followers.Runs(from) {
		n := min(len(lows), limit)
		if s.pushRun(high, lows[:n], post); n < len(lows) {
			return high | uint32(lows[n]), -1
		}
		limit -= n
	}
	return 0, limit
}

func (s *rings) pushRun(high uint32, lows []uint16, post schema.Handle) {
	heads, slabs, size := s.heads, s.slabs, s.size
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

func (s *rings) entry(slot uint32, entry uint8) *schema.Handle {
	return &s.slabs[slot/ringsPerSlab][ringIndex(slot, entry)]
}

// drain empties a ring into dst, oldest push first, and reports whether any was overwritten.
func (s *rings) drain(slot uint32, dst []schema.Handle) (_ []schema.Handle, overflowed bool) {
	head := s.heads[slot]
	if head.next == 0 {
		return dst, false
	}
	s.heads[slot] = ringHead{}
	for entry := head.next; head.wrapped && int(entry) < s.size; entry++ {
		dst = append(dst, *s.entry(slot, entry))
	}
	for entry := range head.next {
		dst = append(dst, *s.entry(slot, entry))
	}
	return dst, head.wrapped
}
