package persist

import (
	"math/rand/v2"

	"github.com/cockroachdb/pebble/v2"

	"feedline/engine/delta"
	"feedline/engine/kv"
)

// batch keeps the first error of its changes for Commit. Most are never read
// once they hold a change, so it pays for an index only from such a read on.
type batch struct {
	store *Store
	batch *pebble.Batch
	err   error
	delta []byte
}

// NewBatch starts a set of changes.
func (s *Store) NewBatch() kv.Batch {
	return &batch{store: s, batch: s.db.NewBatch()}
}

func (b *batch) view() view {
	if b.batch.Empty() {
		return view{b.store.db}
	}
	if plain := b.batch; !plain.Indexed() {
		b.batch = b.store.db.NewIndexedBatch()
		b.note(b.batch.Apply(plain, nil))
		b.note(plain.Close())
	}
	return view{b.batch}
}

func (b *batch) Get(key, dst []byte) ([]byte, bool, error)     { return b.view().Get(key, dst) }
func (b *batch) Scan(lower, upper []byte) (kv.Iterator, error) { return b.view().Scan(lower, upper) }

func (b *batch) note(err error) {
	if b.err == nil {
		b.err = err
	}
}

func (b *batch) Set(key, value []byte)           { b.note(b.batch.Set(key, value, nil)) }
func (b *batch) Delete(key []byte)               { b.note(b.batch.Delete(key, nil)) }
func (b *batch) DeleteRange(lower, upper []byte) { b.note(b.batch.DeleteRange(lower, upper, nil)) }
func (b *batch) Close()                          { b.note(b.batch.Close()) }

// meanDeltas is how many deltas a key gets between two whole values, which bounds what reading it costs.
const meanDeltas = 16

// Edit implements kv.Editor.
func (b *batch) Edit(key, old, value []byte) {
	if rand.N(meanDeltas) != 0 {
		if b.delta = delta.Append(b.delta[:0], old, value); 2*len(b.delta) <= len(value) {
			b.note(b.batch.Merge(key, b.delta, nil))
			return
		}
	}
	b.Set(key, value)
}

func (b *batch) Commit() error {
	if b.err != nil {
		return b.err
	}
	defer b.store.faults.exitOnPanic()
	b.store.space.noteCommit(b.batch.Len())
	defer b.store.unreclaimed.Store(true)
	return b.batch.Commit(pebble.NoSync)
}
