package engine_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine"
	"feedline/engine/feed/query"
	"feedline/engine/feed/timeline"
	"feedline/engine/feed/write"
	"feedline/engine/keyspace"
	"feedline/engine/keyspace/listtype"
	"feedline/engine/keyspace/stringtype"
)

// A log may hold writes from before there was a limit.
func TestAWriteOverTheLimitStillApplies(t *testing.T) {
	e, write := startOnDisk(t), &stringtype.SetMany{}
	for i := range engine.MaxWork + 1 {
		write.Pairs = append(write.Pairs, fmt.Append(nil, i), nil)
	}
	_, err := e.Weigh(engine.Op{Cache: write}, 0)
	require.Error(t, err)
	require.NoError(t, e.SubmitLarge(engine.Op{Cache: write}).Applied())
	require.EqualValues(t, engine.MaxWork+1, e.Cache.Stats().Databases[0].Keys)
}

// A node that has noted when a user's mutes expire must drop the same ones as a node that has just started.
func TestExpiredMutesGoWhetherOrNotTheirScanWasSpared(t *testing.T) {
	e := startOnDisk(t)
	now, user := e.Now(), []byte("u")
	apply := func(op write.Op) {
		_, err := e.Apply([]*engine.Proposal{{Now: now, Ops: []engine.Op{{Feed: op}}}}, nil)
		require.NoError(t, err)
	}
	for i := range 65 { // the last comes at a doubling, and scans
		apply(&write.Mute{User: user, Other: fmt.Append(nil, i)})
	}
	apply(&write.Unmute{User: user, Other: []byte("64")})
	apply(&write.Mute{User: user, Other: []byte("0"), ForMs: 10})
	now += 10
	apply(&write.Mute{User: user, Other: []byte("new")})
	// Had the expired mute been kept, it would hold again at an earlier time.
	words, err := query.Relation(new(timeline.Session).Begin(e.Feeds.Present(), now-5), user, [][]byte{[]byte("0"), []byte("1")})
	require.NoError(t, err)
	require.Equal(t, [][]string{nil, {"muted"}}, words)
}

func TestWritesAfterALongSearchAreDeferred(t *testing.T) {
	for past, deferred := range []bool{false, true} {
		e, list := startOnDisk(t), keyspace.Name{Key: []byte("list")}
		element := make([]byte, (engine.MaxSharedWork+past)<<10-keyspace.ElementBytes)
		require.NoError(t, e.Submit(engine.Op{Cache: &listtype.Push{Name: list, Elements: [][]byte{element}}}).Applied())
		ops := []engine.Op{
			{Cache: &listtype.Remove{Name: list, Element: []byte("absent")}},
			{Cache: &stringtype.SetMany{Pairs: [][]byte{[]byte("k"), []byte("v")}}},
		}
		require.NoError(t, e.Submit(ops...).Applied())
		require.False(t, ops[0].Deferred())
		require.Equal(t, deferred, ops[1].Deferred())
		if deferred {
			require.EqualValues(t, 1, e.Cache.Stats().Databases[0].Keys)
			require.NoError(t, e.Resubmit(ops[1:]).Applied())
		}
		require.EqualValues(t, 2, e.Cache.Stats().Databases[0].Keys)
	}
}
