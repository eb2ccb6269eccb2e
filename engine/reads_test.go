package engine_test

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"feedline/engine"
	"feedline/engine/feed"
	"feedline/engine/feed/query"
	"feedline/engine/feed/timeline"
	"feedline/engine/feed/write"
	"feedline/engine/keyspace"
	"feedline/engine/keyspace/stringtype"
	"feedline/persist"
)

func startOnDisk(t *testing.T) *engine.Engine {
	store, err := persist.Open(persist.Options{Dir: t.TempDir(), Logger: zerolog.Nop(), MemoryBytes: 32 << 20})
	require.NoError(t, err)
	e, err := engine.Open(store, engine.Config{
		Now: time.Now, Logger: zerolog.Nop(), MemoryBytes: 256 << 20,
		Feeds: feed.Config{InboxSize: 100, QueueThreshold: 10, CelebrityThreshold: 100, ActiveWindow: time.Hour},
	})
	require.NoError(t, err)
	log, err := engine.NewLocalLog(e, engine.SyncEverySecond)
	require.NoError(t, err)
	e.Start(log)
	t.Cleanup(func() {
		assert.NoError(t, e.Close())
		assert.NoError(t, store.Close())
	})
	return e
}

func publish() engine.Op {
	return engine.Op{Feed: &write.Publish{Author: []byte("a")}}
}

func see(user string) engine.Op { return engine.Op{Feed: &write.See{User: []byte(user)}} }

func set(key string) engine.Op {
	return engine.Op{Cache: &stringtype.Set{Name: keyspace.Name{Key: []byte(key)}}}
}

func transact(t *testing.T, e *engine.Engine, ops []engine.Op, reads *engine.Reads) {
	ran, err := e.Transact(&engine.Multi{Ops: ops}, reads, func(op engine.Op) error { return e.Submit(op).Applied() })
	require.NoError(t, err)
	require.True(t, ran)
}

func TestReadsOfFeedsUseOrdinaryMemoryWhereTheAnswerIsTheSame(t *testing.T) {
	e := startOnDisk(t)
	timeline := write.Scope{Aspects: write.Posts | write.Sources, User: []byte("u")}
	unread := write.Scope{Aspects: timeline.Aspects | write.SeenMark, User: []byte("u")}
	for name, test := range map[string]struct {
		before, after []engine.Op
		scope         write.Scope
		ordinary      bool
	}{
		"after a write":                {[]engine.Op{publish()}, nil, timeline, true},
		"before a write":               {nil, []engine.Op{publish()}, timeline, true},
		"before a key":                 {[]engine.Op{publish()}, []engine.Op{set("k")}, timeline, true},
		"between marks":                {[]engine.Op{see("u")}, []engine.Op{see("u")}, timeline, true},
		"a badge before another's":     {[]engine.Op{see("u")}, []engine.Op{see("v")}, unread, true},
		"a badge between its own":      {[]engine.Op{see("u")}, []engine.Op{see("u")}, unread, false},
		"a timeline between two posts": {[]engine.Op{publish()}, []engine.Op{publish()}, timeline, false},
	} {
		// On a busy machine the commit may stop waiting before a read starts, so one use in many is asked for.
		ordinary := false
		for range 20 {
			transact(t, e, append(test.before, test.after...), &engine.Reads{
				List: []engine.Read{{Follows: len(test.before), Feeds: test.scope}},
				Run: func(_ int, from engine.Source) int {
					ordinary = ordinary || from.Feeds.State == nil
					return 0
				},
			})
		}
		require.Equal(t, test.ordinary, ordinary, name)
	}
}

// Each read waits for another client's write, which would never end if reads held the writer.
func TestASlowReadHoldsUpNoWriteAndSeesNone(t *testing.T) {
	everything := write.Scope{Aspects: write.AllAspects}
	for name, test := range map[string]struct{ writes, follows int }{
		"alone": {0, 0}, "before": {2, 0}, "between": {2, 1}, "after": {2, 2},
	} {
		t.Run(name, func(t *testing.T) {
			e := startOnDisk(t)
			var ops []engine.Op
			for i := range test.writes {
				ops = append(ops, publish(), set(string(rune('a'+i))))
			}
			var posts, keys int64
			var others sync.Mutex
			transact(t, e, ops, &engine.Reads{
				List: []engine.Read{{Follows: 2 * test.follows, Feeds: everything}, {Follows: 2 * test.follows}},
				Run: func(index int, from engine.Source) int {
					others.Lock()
					defer others.Unlock()
					assert.NoError(t, e.Submit(publish(), set("other")).Applied())
					var err error
					if index == 0 {
						var stats query.AccountStats
						stats, err = query.Account(new(timeline.Session).Begin(from.Feeds, e.Now()), []byte("a"))
						posts = stats.Posts
					} else {
						keys, err = from.Cache.Size(0)
					}
					assert.NoError(t, err)
					return 0
				},
			})
			require.EqualValues(t, test.follows, posts)
			require.EqualValues(t, test.follows, keys)
		})
	}
}

// In a cluster, a transaction shares its commit with other clients' writes.
func TestReadsInASharedCommitSeeOnlyWhatCameBefore(t *testing.T) {
	for name, test := range map[string]struct{ earlier, later int }{
		"first": {0, 1}, "between": {1, 1}, "last": {1, 0},
	} {
		e := startOnDisk(t)
		var posts [2]int64
		everything := write.Scope{Aspects: write.AllAspects}
		reads := &engine.Reads{
			List: []engine.Read{{Follows: 0, Feeds: everything}, {Follows: 1, Feeds: everything}},
			Run: func(index int, from engine.Source) int {
				stats, err := query.Account(new(timeline.Session).Begin(from.Feeds, e.Now()), []byte("a"))
				assert.NoError(t, err)
				posts[index] = stats.Posts
				return 0
			},
		}
		others := func(count int) *engine.Proposal {
			return &engine.Proposal{Now: e.Now(), Ops: slices.Repeat([]engine.Op{publish()}, count)}
		}
		_, err := e.Transact(&engine.Multi{Ops: []engine.Op{publish()}}, reads, func(op engine.Op) error {
			own := &engine.Proposal{Now: e.Now(), Ops: []engine.Op{op}}
			require.Positive(t, own.Turn(), "a read follows a write that matters to it")
			_, err := e.Apply([]*engine.Proposal{others(test.earlier), own, others(test.later)}, nil)
			return err
		})
		require.NoError(t, err)
		require.Equal(t, [2]int64{int64(test.earlier), int64(test.earlier + 1)}, posts, name)
	}
}
