// Package ring holds, under each active reader's slot, the ring buffer that posts are pushed to. Rings
// lie in slabs, apart from the readers, so that a push touches two cache lines and follows no pointer.
//
// It has no lock. Different rings may be drained at once, and any other change needs the set to itself.
package ring

import (
	"feedline/engine/feed/idset"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/slab"
)

// MaxSize is how many posts can be pushed to a reader between two reads
// before the oldest is overwritten. It is well over a page.
const MaxSize = 32

const (
	ringsPerSlab = 1024
	ringRun      = 4
)

// Set is the rings of all readers of type R.
type Set[R any] struct {
	size    int
	readers slab.Slots[R]
	heads   []ringHead
	slabs   [][]schema.Handle
	hand    int // where eviction and expiry look next
}

type ringHead struct {
	next    uint8
	wrapped bool
}

// NewSet returns rings that hold this many posts each, or as many as one can.
func NewSet[R any](size int) Set[R] { return Set[R]{size: min(size, MaxSize)} }

// Size is how many posts a ring holds.
func (s *Set[R]) Size() int { return s.size }

// Slots counts them, free ones too.
func (s *Set[R]) Slots() int { return len(s.heads) }

// Reader returns nil for a free slot.
func (s *Set[R]) Reader(slot uint32) *R { return s.readers.All[slot] }

// Release frees a slot.
func (s *Set[R]) Release(slot uint32) { s.readers.Release(slot) }

// Take gives a reader an empty ring, and returns its slot.
func (s *Set[R]) Take(r *R) uint32 {
	slot := s.readers.Take(r)
	if int(slot) == len(s.heads) {
		if s.heads = append(s.heads, ringHead{}); slot%ringsPerSlab == 0 {
			s.slabs = append(s.slabs, make([]schema.Handle, ringsPerSlab*((s.size+ringRun-1)/ringRun*ringRun)))
		}
	}
	s.heads[slot] = ringHead{}
	return slot
}

// Turn moves the hand on, and returns the reader there or nil.
func (s *Set[R]) Turn() *R {
	s.hand = (s.hand + 1) % len(s.heads)
	return s.readers.All[s.hand]
}

// Push adds a post to the rings of followers from a slot on, but to no more
// than limit. It returns what is left of the limit or, if that ran out, -1 and the next slot.
func (s *Set[R]) Push(followers *idset.Set, from uint32, limit int, post schema.Handle) (next uint32, left int) {
	for high, lows := range followers.Runs(from) {
		n := min(len(lows), limit)
		if s.pushRun(high, lows[:n], post); n < len(lows) {
			return high | uint32(lows[n]), -1
		}
		limit -= n
	}
	return 0, limit
}

func (s *Set[R]) pushRun(high uint32, lows []uint16, post schema.Handle) {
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

func (s *Set[R]) entry(slot uint32, entry uint8) *schema.Handle {
	return &s.slabs[slot/ringsPerSlab][ringIndex(slot, entry)]
}

// Drain empties a ring into dst, oldest push first, and reports whether any was overwritten.
func (s *Set[R]) Drain(slot uint32, dst []schema.Handle) (_ []schema.Handle, overflowed bool) {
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

// Touch reads the memory that a drain starts with, even during one, and returns a number of no use.
//
//go:norace
func (s *Set[R]) Touch(slot uint32) uint32 {
	return uint32(s.heads[slot].next) + uint32(s.slabs[slot/ringsPerSlab][ringIndex(slot, 0)])
}
