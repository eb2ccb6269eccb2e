package bytemap

import "runtime"

// MaxPrefetch is about how many cache misses a processor can wait for at once.
const MaxPrefetch = 16

// Prefetch reads the memory that looking up to MaxPrefetch hashes will need, in loops whose cache misses overlap.
func (s *Map) Prefetch(hashes []uint64) {
	const lineBytes = 64
	var sum byte
	for _, at := range s.homes(hashes) {
		if at != nil && at.segment != 0 {
			item := s.segments[at.segment].data[at.offset:]
			sum += item[0] + item[min(len(item)-1, lineBytes)]
		}
	}
	runtime.KeepAlive(sum)
}

// homes reads the slots at which the search for each hash starts.
func (s *Map) homes(hashes []uint64) (homes [MaxPrefetch]*Slot) {
	var sum uint32
	for i, hash := range hashes {
		if slots := s.table(hash).slots; len(slots) > 0 {
			homes[i] = &slots[int(uint32(hash))&(len(slots)-1)]
			sum += homes[i].hash
		}
	}
	runtime.KeepAlive(sum)
	return homes
}
