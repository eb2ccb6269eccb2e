package keyspace

import "feedline/engine/bytemap"

// Preload reads the memory that up to bytemap.MaxPrefetch keys will need.
func (s *Service) Preload(db int, keys [][]byte) {
	var hashes [bytemap.MaxPrefetch]uint64
	for i, key := range keys {
		hashes[i] = bytemap.Hash(key)
	}
	stripe := s.stripe(hashes[0])
	stripe.RLock()
	defer stripe.RUnlock()
	s.maps[db].Prefetch(hashes[:len(keys)])
}
