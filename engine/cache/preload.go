package cache

// MaxPreloaded is about how many cache misses a processor can wait for at once.
const MaxPreloaded = 16

// Preload touches the memory that reading some keys will need. In these short loops the
// misses overlap. The result means nothing, but must be kept so that the compiler keeps the reads.
func (s *Service) Preload(db int, keys [][]byte) (touched byte) {
	var hashes [MaxPreloaded]uint64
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
			touched += item[0] + item[min(len(item)-1, cacheLineBytes)]
		}
	}
	return touched
}

const cacheLineBytes = 64

// homes touches the slots at which the search for each hash starts.
func (s *shelf) homes(hashes []uint64) (homes [MaxPreloaded]*slot, touched byte) {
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
	if ahead := &tx.ahead; len(ahead.keys) > 0 && (set == nil || set.Name.DB != ahead.db || len(ahead.keys) == MaxPreloaded) {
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
