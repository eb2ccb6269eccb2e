package bytemap

import "runtime"

// MaxPrefetch is about how many cache misses a processor can wait for at once.
const MaxPrefetch = 16

// Prefetch reads the memory that looking up to MaxPrefetch hashes will need, in loops whose cache misses overlap.
func (s *Map) Prefetch(hashes []uint64) {
	const lineBytes = 64
	var homes [MaxPrefetch]struct{ segment, offset uint32 }
	for i, hash := range hashes {
		if slots := s.table(hash).slots; len(slots) > 0 {
			at := &slots[int(uint32(hash))&(len(slots)-1)]
			homes[i].segment, homes[i].offset = at.segment, at.offset
		}
	}
	var sum byte
	for _, at := range homes[:len(hashes)] {
		if at.segment != 0 {
			item := s.segments[at.segment].data[at.offset:]
			sum += item[0] + item[min(len(item)-1, lineBytes)]
		}
	}
	runtime.KeepAlive(sum)
}
