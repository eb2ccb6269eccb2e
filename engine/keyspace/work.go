package keyspace

import "feedline/engine/bytemap"

// Work is what an operation costs the writer, in the units of engine.MaxWork. A key or a field is 1.
const (
	// SpliceWork is for reading and writing a whole chunk.
	SpliceWork = 10
	// FlushWork is for a range deletion, which slows the store's reads until it is compacted.
	FlushWork = 100

	// rewrittenBytesPerWork charges for copying a value to change its name or expiry.
	rewrittenBytesPerWork = 2 << 10
	// partsPerWork charges for deleting a large value's parts one by one.
	partsPerWork = 4
)

// Work is what an operation costs by its arguments.
func Work(op Op) int {
	switch op := op.(type) {
	case *SetMany:
		return len(op.Pairs) / 2
	case *SetFields:
		return len(op.Pairs) / 2
	case *DeleteFields:
		return len(op.Fields)
	case *Delete:
		return len(op.Keys)
	case *Splice:
		return SpliceWork
	case *Flush:
		return FlushWork
	}
	return 1
}

// Scale estimates what the operations of one commit cost by the values that they will find. It goes by memory alone.
type Scale struct {
	service *Service
	counted [Databases]map[string]bool // a commit copies a value once
}

// Scale returns one that has weighed nothing.
func (s *Service) Scale() Scale { return Scale{service: s} }

// StoredWork weighs one more operation.
func (s *Scale) StoredWork(op Op) (work int) {
	switch op := op.(type) {
	case *Expire:
		return s.rewrite(op.Name)
	case *Persist:
		return s.rewrite(op.Name)
	case *GetAndExpire:
		return s.rewrite(op.Name)
	case *Splice:
		return s.rewrite(op.Name)
	case *Rename:
		return s.rewrite(op.From)
	case *Delete:
		for _, key := range op.Keys {
			if value := s.resident(Name{op.DB, key}); value.inParts() {
				work += 1 + int(min(value.parts().count, maxPointDeletions))/partsPerWork
			}
		}
	}
	return work
}

func (s *Scale) resident(name Name) Value {
	value, _, _ := s.service.recall(name.DB, bytemap.Hash(name.Key), name.Key, false)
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
