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

// Expect has Preload run for the keys of Sets, a few at a time. A commit calls
// it with each of its operations, and then with nil, before it applies any.
func (tx *Tx) Expect(op Op) {
	set, _ := op.(*Set)
	if ahead := &tx.ahead; len(ahead.keys) > 0 && (set == nil || set.Name.DB != ahead.db || len(ahead.keys) == bytemap.MaxPrefetch) {
		tx.service.Preload(ahead.db, ahead.keys)
		clear(ahead.keys)
		ahead.keys = ahead.keys[:0]
	}
	if set != nil {
		tx.ahead.db, tx.ahead.keys = set.Name.DB, append(tx.ahead.keys, set.Name.Key)
	}
}

// expected is the keys that Expect has yet to preload.
type expected struct {
	db   int
	keys [][]byte
}
