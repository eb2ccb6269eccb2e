package engine

import (
	"feedline/engine/bytemap"
	"feedline/engine/keyspace"
	"feedline/engine/keyspace/counter"
	"feedline/engine/keyspace/stringtype"
)

// prefetchKeys reads the memory that a commit's commonest writes will need, a few keys at a time,
// so that their cache misses overlap. Pipelined SET over 500,000 keys gains about 10%.
func (e *Engine) prefetchKeys(proposals []*Proposal) {
	keys, db := make([][]byte, 0, bytemap.MaxPrefetch), 0
	add := func(name keyspace.Name) {
		if len(keys) == cap(keys) || name.DB != db {
			e.Cache.Preload(db, keys)
			keys = keys[:0]
		}
		keys, db = append(keys, name.Key), name.DB
	}
	for _, proposal := range proposals {
		for _, whole := range proposal.Ops {
			if s := whole.Script; s != nil && len(s.Keys) == 1 { // as with a lock or a limiter; a queue's many keys are few in all
				add(keyspace.Name{DB: s.DB, Key: s.Keys[0]})
			}
			switch op := whole.Cache.(type) {
			case *stringtype.Set:
				add(op.Name)
			case *counter.Add:
				add(op.Counter.Name)
			case *stringtype.SetMany:
				for i := 0; i < min(len(op.Pairs), 2*maxPrefetchedKeys); i += 2 {
					add(keyspace.Name{DB: op.DB, Key: op.Pairs[i]})
				}
			}
		}
	}
	if len(keys) > 1 {
		e.Cache.Preload(db, keys)
	}
}

// maxPrefetchedKeys leaves out the rest of a long MSET, which would have left the processor's cache by its turn.
const maxPrefetchedKeys = 512
