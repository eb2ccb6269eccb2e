package keyspace

import (
	"slices"

	"feedline/engine/bytemap"
)

// maxAskedBytes bounds the keys of one question to other nodes.
const maxAskedBytes = 1 << 20

// OthersReads returns, for each key, the greatest of other nodes' LastReads.
type OthersReads func(keys []Name) []uint64

// ShareReads has LRU eviction count the reads of a cluster's other nodes.
func (s *Service) ShareReads(ask OthersReads) { s.othersReads.Store(&ask) }

// LastReads returns the version at which this node last read each key, or 0 if it knows of no read since the key's last change.
func (s *Service) LastReads(keys []Name) []uint64 {
	reads := make([]uint64, len(keys))
	for i, name := range keys {
		s.withResident(name, func(value Value, at *bytemap.Slot) {
			if used := s.lastUseRLocked(at); used > value.version() {
				reads[i] = used
			}
		})
	}
	return reads
}

// withResident calls visit under a stripe, if the key is in memory.
func (s *Service) withResident(name Name, visit func(Value, *bytemap.Slot)) {
	hash := bytemap.Hash(name.Key)
	stripe := s.stripe(hash)
	stripe.RLock()
	defer stripe.RUnlock()
	if value, at := s.maps[name.DB].Get(hash, name.Key); value != nil {
		visit(value, at)
	}
}

func (s *Service) lastUseRLocked(at *bytemap.Slot) uint64 {
	return s.totals.Version - s.ageRLocked(at)
}

// countOthersReads lowers the ages of candidates that other nodes have read since. It asks about
// the oldest first, more at a time in each round, until it has asked about all that would be victims.
func (s *Service) countOthersReads(ask OthersReads, candidates []candidate, wanted int64, version uint64) {
	for count := maxVictims; slices.ContainsFunc(oldest(candidates, wanted), func(c candidate) bool { return !c.asked }); count *= 2 {
		var batch []*candidate
		var keys []Name
		for i, size := 0, 0; i < len(candidates) && len(batch) < count && size < maxAskedBytes; i++ {
			if c := &candidates[i]; !c.asked {
				c.asked = true
				batch, keys, size = append(batch, c), append(keys, c.Name), size+len(c.Key)
			}
		}
		for i, read := range ask(keys) {
			if read != 0 {
				s.noteRead(batch[i], min(read, version), version) // another node can be ahead
			}
		}
	}
}

// noteRead also marks the key in memory, so that it is not asked about until it is old again.
func (s *Service) noteRead(c *candidate, read, version uint64) {
	c.age = min(c.age, version-read)
	s.withResident(c.Name, func(_ Value, at *bytemap.Slot) {
		if read > s.lastUseRLocked(at) {
			at.Touch(uint32(read))
		}
	})
}
