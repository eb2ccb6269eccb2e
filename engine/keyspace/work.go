package keyspace

import "feedline/engine/bytemap"

const (
	// FlushWork is for a range deletion, which slows the store's reads until it is compacted.
	FlushWork = 100

	// rewrittenBytesPerWork charges for copying a value to change its name or expiry.
	rewrittenBytesPerWork = 2 << 10
	// rowsPerWork charges for deleting a large value's rows one by one.
	rowsPerWork = 4
)

// Cost is what an operation asks of the writer and the disk, by its arguments.
type Cost struct {
	Work     int   // in the units of engine.MaxWork: a key or a field is 1
	Rewrites *Name // the key whose whole value it copies, if any
	Removes  bool  // it can only free space, so a nearly full disk takes it
}

// Copier is an operation that reads whole values, however large.
type Copier interface{ Sources() []Name }

// Deleter is an operation that removes whole values, however large.
type Deleter interface {
	Deleted() (db int, keys [][]byte)
}

// Scale estimates what the operations of one commit cost by the values that they will find. It goes by memory alone, except for a Copier.
type Scale struct {
	service *Service
	counted [Databases]map[string]bool // a commit copies a value once
}

// Scale returns one that has weighed nothing.
func (s *Service) Scale() Scale { return Scale{service: s} }

// StoredWork weighs one more operation.
func (s *Scale) StoredWork(op Op) (work int) {
	if name := op.Cost().Rewrites; name != nil {
		return s.rewrite(*name)
	}
	if op, ok := op.(Copier); ok {
		for _, name := range op.Sources() {
			value, _ := s.service.Reader().Inspect(name.DB, name.Key) // the write itself reports any failure
			read := int(value.Size(nil) / rewrittenBytesPerWork)
			if value.HasRows() {
				read = max(read, int(value.Rows().Count))
			}
			work += min(read, MaxCopiedRows) // past that, it gives its own refusal
		}
	}
	if op, ok := op.(Deleter); ok {
		db, keys := op.Deleted()
		for _, key := range keys {
			if value := s.resident(Name{db, key}); value.HasRows() {
				work += 1 + int(min(value.Rows().Count, maxPointDeletions))/rowsPerWork
			}
		}
	}
	return work
}

func (s *Scale) resident(name Name) Value {
	value, _, _ := s.service.recall(name.DB, bytemap.Hash(name.Key), name.Key, access{})
	return value
}

func (s *Scale) rewrite(name Name) int {
	work := len(s.resident(name)) / rewrittenBytesPerWork
	if work == 0 || s.counted[name.DB][string(name.Key)] {
		return 0
	}
	if s.counted[name.DB] == nil {
		s.counted[name.DB] = map[string]bool{}
	}
	s.counted[name.DB][string(name.Key)] = true
	return work
}
