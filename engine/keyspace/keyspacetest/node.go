// Package keyspacetest runs a keyspace on Pebble without an engine, for the tests of its types.
package keyspacetest

import (
	"errors"
	"math"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/layout"
	"feedline/engine/keyspace/overwrites"
	"feedline/engine/keyspace/pagecache"
	"feedline/engine/kv"
	"feedline/persist"
)

// Node is a keyspace and its store.
type Node struct {
	*keyspace.Service
	Store kv.Store
	t     testing.TB
}

// NewStore opens a store in memory until the test ends.
func NewStore(t testing.TB) kv.Store {
	store, err := persist.Open(persist.Options{Dir: "data", FS: vfs.NewMem(), MemoryBytes: 32 << 20})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	return store
}

// New opens a keyspace with no memory budget, so that every read checks what is stored.
func New(t testing.TB, store kv.Store, types ...*keyspace.Type) Node {
	service, err := keyspace.Open(store, keyspace.Config{}, types)
	require.NoError(t, err)
	return Node{service, store, t}
}

// NewCaching is New with memory for some pages.
func NewCaching(t testing.TB, store kv.Store, types ...*keyspace.Type) Node {
	n := New(t, store, types...)
	n.SetBudget(1 << 20)
	return n
}

// Do commits one operation at time 0, and returns what it gave.
func (n Node) Do(op keyspace.Op) (keyspace.Result, error) {
	n.Commit(0, op)
	return op.Result()
}

// Decide returns a commit that is ready to be written.
func (n Node) Decide(batch kv.Batch, now int64, ops ...keyspace.Op) (*keyspace.Tx, error) {
	tx := n.Begin(batch)
	for _, op := range ops {
		tx.RenewBudget()
		tx.Apply(op, now)
	}
	return tx, tx.Finish()
}

// Commit applies ops in one commit.
func (n Node) Commit(now int64, ops ...keyspace.Op) {
	batch := n.Store.NewBatch()
	defer batch.Close()
	tx, err := n.Decide(batch, now, ops...)
	require.NoError(n.t, errors.Join(err, batch.Commit()))
	tx.Install()
}

// Stored returns every stored row of the keyspace.
func (n Node) Stored() map[string]string { return Replayed(n.t, n.Store, []byte{kv.SpaceCache + 1}) }

// Replayed returns a store's rows from the keyspace's up to a key, as its redo logs make them, and without those logs.
func Replayed(t testing.TB, store kv.Reader, upper []byte) map[string]string {
	pages, err := pagecache.Replayed(store)
	require.NoError(t, err)
	log, err := overwrites.Open(store)
	require.NoError(t, err)
	it, err := store.Scan([]byte{kv.SpaceCache}, upper)
	require.NoError(t, err)
	all, logged := map[string]string{}, log.NewView()
	for ok := it.First(); ok; ok = it.Next() {
		key := it.Key()
		value, _, err := pages.Get(key, nil)
		require.NoError(t, err)
		if start := len(layout.AppendKey(nil, 0, nil)); key[0] == kv.SpaceCache && len(key) >= start && key[2] == layout.TagKey {
			value = logged.Latest(key[1], key[start:], value, math.MaxUint64)
		}
		if key[0] != kv.SpaceRedo && key[0] != kv.SpaceOverwrites {
			all[string(key)] = string(value)
		}
	}
	require.NoError(t, it.Close())
	return all
}
