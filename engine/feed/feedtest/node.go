// Package feedtest runs feeds on Pebble without an engine, for the tests of their packages.
// There is no background work and no clock, so a test orders everything that happens.
package feedtest

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/engine/feed"
	"feedline/engine/feed/query"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/timeline"
	"feedline/engine/feed/write"
	"feedline/engine/keyspace/keyspacetest"
	"feedline/engine/kv"
	"feedline/engine/rowcache"
)

// Node is one node's feeds. Now is its time, which only the test moves.
type Node struct {
	*feed.Service
	Now int64
	t   testing.TB
}

const memoryBytes = 64 << 20

// New opens feeds on an empty store.
func New(t testing.TB) *Node { return Open(t, keyspacetest.NewStore(t), schema.Cached) }

// Open opens feeds on a store, with a row cache that holds what policy says.
func Open(t testing.TB, store kv.Store, policy func(key []byte) rowcache.Policy) *Node {
	rows, err := schema.OpenRows(store, policy, memoryBytes)
	require.NoError(t, err)
	service, err := feed.Open(rows, feed.Config{InboxSize: 64, QueueThreshold: 500, CelebrityThreshold: 5000, ActiveWindow: time.Hour})
	require.NoError(t, err)
	service.SetBudget(memoryBytes)
	return &Node{service, 1_800_000_000_000, t}
}

// Clock returns Now.
func (n *Node) Clock() int64 { return n.Now }

// Commit applies operations in one commit, and leaves their results or refusals in them.
func (n *Node) Commit(ops ...write.Op) {
	n.t.Helper()
	batch := n.Store.NewBatch()
	defer batch.Close()
	tx := n.Begin(batch)
	for _, op := range ops {
		tx.Apply(op, n.Now)
	}
	require.NoError(n.t, errors.Join(tx.Finish(), batch.Commit()))
	n.Announce(tx.Install())
}

// Do is Commit for operations that must not be refused.
func (n *Node) Do(ops ...write.Op) {
	n.t.Helper()
	n.Commit(ops...)
	for _, op := range ops {
		require.NoError(n.t, op.Result().Err)
	}
}

// Session begins a read of the present.
func (n *Node) Session() *timeline.Session { return new(timeline.Session).Begin(n.Present(), n.Now) }

// IDs returns those of a page's entries, separated by spaces, and releases it.
func (n *Node) IDs(page *timeline.Page, err error) string {
	n.t.Helper()
	require.NoError(n.t, err)
	defer page.Release()
	ids := make([]string, page.Len())
	for i := range ids {
		ids[i] = string(page.Entries[i].Own.BareID())
	}
	return strings.Join(ids, " ")
}

// Timeline returns the ids in a user's timeline, newest first.
func (n *Node) Timeline(user string) string {
	n.t.Helper()
	return n.IDs(query.Timeline(n.Session(), []byte(user), &query.Page{Count: query.MaxCount}))
}

// Stored returns every stored key of feeds, with its value.
func (n *Node) Stored() map[string]string {
	it, err := n.Store.Scan([]byte{kv.SpaceFeeds}, []byte{0xff})
	require.NoError(n.t, err)
	all := map[string]string{}
	for valid := it.First(); valid; valid = it.Next() {
		value, err := it.ValueAndErr()
		require.NoError(n.t, err)
		all[string(it.Key())] = string(value)
	}
	require.NoError(n.t, it.Close())
	return all
}
