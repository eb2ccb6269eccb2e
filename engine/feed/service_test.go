package feed_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/feed/feedtest"
	"feedline/engine/feed/query"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/timeline"
	"feedline/engine/keyspace/keyspacetest"
	"feedline/engine/rowcache"
)

func TestAHistoryStoresTheSameBytesWithTheRowCacheOff(t *testing.T) {
	const steps = 600
	for seed := range uint64(4) {
		cached := feedtest.New(t)
		plain := feedtest.Open(t, keyspacetest.NewStore(t), func([]byte) rowcache.Policy { return rowcache.Never })
		ours, theirs := feedtest.History(seed, steps), feedtest.History(seed, steps)
		for i := 0; i < steps; i += 3 {
			cached.Prefetch(ours[i])
			cached.Commit(ours[i : i+3]...)
			plain.Commit(theirs[i : i+3]...)
			cached.Timeline(feedtest.Users[i%len(feedtest.Users)])
		}
		for i := range ours {
			require.Equal(t, theirs[i].Result(), ours[i].Result(), "seed %d, step %d", seed, i)
		}
		require.Equal(t, plain.Stored(), cached.Stored(), "seed %d", seed)
	}
}

func TestAReadAsOfAStateSeesNoLaterWrite(t *testing.T) {
	n := feedtest.New(t)
	n.Do(feedtest.Follow("bob", "ann"), feedtest.Publish("ann", "p1"))
	state, snapshot := n.Memory.State(), n.Store.Snapshot()
	n.Do(feedtest.Delete("p1"), feedtest.Publish("ann", "p2"))
	require.Equal(t, "p2", n.Timeline("bob"))

	past := new(timeline.Session).Begin(n.At(state, snapshot), n.Now)
	require.Equal(t, "p1", n.IDs(query.Timeline(past, []byte("bob"), &query.Page{Count: 9})))
	require.NoError(t, snapshot.Close())
	require.Equal(t, "p2", n.Timeline("bob"))
}

func TestSavedInboxesServeOnlyIfNoWriteCameAfterThem(t *testing.T) {
	for _, writes := range []bool{false, true} {
		store, want := keyspacetest.NewStore(t), "p1"
		n := feedtest.Open(t, store, schema.Cached)
		n.Do(feedtest.Follow("bob", "ann"), feedtest.Publish("ann", "p1"))
		n.Timeline("bob")
		require.NoError(t, n.SaveInboxes(n.Clock))
		if writes {
			n.Do(feedtest.Publish("ann", "p2"))
			want = "p2 p1"
		}

		n = feedtest.Open(t, store, schema.Cached)
		require.NoError(t, n.Warm(n.Clock))
		require.Equal(t, want, n.Timeline("bob"))
		require.Equal(t, writes, n.Stats(n.Now).InboxMisses > 0)
	}
}

func TestALargeDeleteShowsAtOnceAndIsFinishedByChores(t *testing.T) {
	n := feedtest.New(t)
	n.Do(feedtest.Publish("ann", "viral"))
	for i := range 3 * schema.InlineWork {
		n.Do(feedtest.Repost(fmt.Sprint("fan", i), fmt.Sprint("r", i), "viral"))
	}
	n.Do(feedtest.Follow("bob", "fan0 fan100 fan191"), feedtest.Delete("viral"))
	require.Positive(t, n.Sweeps(n.Now))
	require.Empty(t, n.Timeline("bob"))

	for op := n.Chore(n.Now); op != nil; op = n.Chore(n.Now) {
		n.Do(op)
	}
	require.Zero(t, n.Sweeps(n.Now))
	for _, fan := range []string{"fan0", "fan191"} {
		account, err := query.Account(n.Session(), []byte(fan))
		require.NoError(t, err)
		require.Zero(t, account.Posts)
	}
}
