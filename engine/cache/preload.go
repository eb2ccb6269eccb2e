package cache

import "feedline/engine/preload"

// Preload touches the memory that reading up to preload.Max keys will need. The caller keeps the result.
func (s *Service) Preload(db int, keys [][]byte) (touched byte) {
	var hashes [preload.Max]uint64
	for i, key := range keys {
		hashes[i] = hashOf(key)
	}
	stripe := s.stripe(hashes[0])
	stripe.RLock()
	defer stripe.RUnlock()
	shelf := s.shelves[db]
	homes, touched := shelf.homes(hashes[:len(keys)])
	for _, at := range homes {
		if at != nil && at.segment != 0 {
			item := shelf.segments[at.segment].data[at.offset:]
			touched += item[0] + item[min(len(item)-1, preload.LineBytes)]
		}
	}
	return touched
}

// homes touches the slots at which the search for each hash starts.
func (s *shelf) homes(hashes []uint64) (homes [preload.Max]*slot, touched byte) {
	for i, hash := range hashes {
		if slots := s.table(hash).slots; len(slots) > 0 {
			homes[i] = &slots[int(uint32(hash))&(len(slots)-1)]
			touched += byte(homes[i].hash)
		}
	}
	return homes, touched
}

// Expect has Preload run for the keys of Sets, a few at a time. A commit calls
// it with each of its operations, and then with nil, before it applies any.
func (tx *Tx) Expect(op Op) {
	set, _ := op.(*Set)
	if ahead := &tx.ahead; len(ahead.keys) > 0 && (set == nil || set.Name.DB != ahead.db || len(ahead.keys) == preload.Max) {
		ahead.touched = tx.service.Preload(ahead.db, ahead.keys)
		clear(ahead.keys)
		ahead.keys = ahead.keys[:0]
	}
	if set != nil {
		tx.ahead.db, tx.ahead.keys = set.Name.DB, append(tx.ahead.keys, set.Name.Key)
	}
}

// expected is the keys that Expect has yet to preload.
type expected struct {
	db      int
	keys    [][]byte
	touched byte
}
