package engine_test

import (
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"feedline/engine"
	"feedline/engine/feed"
	"feedline/engine/feed/query"
	"feedline/engine/feed/timeline"
	"feedline/engine/feed/write"
	"feedline/persist"
)

const replicaNow = 1_800_000_000_000

// replica is an engine with no log and no background work, so that a test orders every operation.
type replica struct {
	*engine.Engine
	t       *testing.T
	store   *persist.Store
	session timeline.Session
}

func newReplica(t *testing.T) *replica {
	store, err := persist.Open(persist.Options{Dir: "data", FS: vfs.NewMem(), Logger: zerolog.Nop(), MemoryBytes: 32 << 20})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	e, err := engine.Open(store, engine.Config{
		Now: func() time.Time { return time.UnixMilli(replicaNow) }, Logger: zerolog.Nop(), MemoryBytes: 64 << 20,
		Feeds: feed.Config{InboxSize: 32, QueueThreshold: 500, CelebrityThreshold: 5000, ActiveWindow: time.Hour},
	})
	require.NoError(t, err)
	return &replica{Engine: e, t: t, store: store}
}

func (r *replica) commit(ops ...write.Op) {
	proposal := &engine.Proposal{Now: replicaNow}
	for _, op := range ops {
		proposal.Ops = append(proposal.Ops, engine.Op{Feed: op})
	}
	_, err := r.Apply([]*engine.Proposal{proposal}, nil)
	require.NoError(r.t, err)
}

func (r *replica) read(user []byte) {
	page, err := query.Timeline(r.session.Begin(r.Feeds.Present(), replicaNow), user, &query.Page{Count: 1})
	require.NoError(r.t, err)
	page.Release()
}

func (r *replica) stored() map[string]string {
	it, err := r.store.Scan([]byte("A"), []byte("Z"))
	require.NoError(r.t, err)
	all := map[string]string{}
	for valid := it.First(); valid; valid = it.Next() {
		value, err := it.ValueAndErr()
		require.NoError(r.t, err)
		all[string(it.Key())] = string(value)
	}
	require.NoError(r.t, it.Close())
	return all
}

func names(prefix string, from, to int) (all [][]byte) {
	for i := from; i < to; i++ {
		all = append(all, []byte(prefix+strconv.Itoa(i)))
	}
	return all
}

const erasable = 3

var user = []byte("user")

// pair is two replicas, on one of which the user reads.
type pair struct{ warm, cold *replica }

// newPair has the user follow 510 feeds. The first few have so many followers that their erasure needs a sweep.
func newPair(t *testing.T) pair {
	p := pair{newReplica(t), newReplica(t)}
	for _, fan := range names("fan", 0, 70) {
		p.commit(&write.Follow{User: fan, Feeds: names("f", 0, erasable)})
	}
	p.commit(&write.Follow{User: user, Feeds: names("f", 0, 510)})
	return p
}

func (p pair) commit(ops ...write.Op) {
	p.warm.commit(ops...)
	p.cold.commit(ops...)
}

// Deciding never looks at a reader in memory, so reads must change nothing stored. The histories
// keep the follows near 512, where their chunk is split.
func TestWhatFollowsStoreDoesNotDependOnWhoHasRead(t *testing.T) {
	for seed := range uint64(40) {
		p, random := newPair(t), rand.New(rand.NewPCG(seed, 0))
		for range 40 {
			var ops []write.Op
			for range 1 + random.IntN(2) {
				from := []int{0, 250, 505, 510, 512, 520}[random.IntN(6)]
				some := names("f", from, from+1+random.IntN(4))
				ops = append(ops, []write.Op{
					&write.Follow{User: user, Feeds: some}, &write.Follow{User: user, Feeds: some}, &write.Unfollow{User: user, Feeds: some},
					&write.Erase{User: names("f", 0, erasable)[random.IntN(erasable)]}, &write.Sweep{},
				}[random.IntN(5)])
			}
			if p.commit(ops...); random.IntN(3) > 0 {
				p.warm.read(user)
			}
		}
		require.Equal(t, p.cold.stored(), p.warm.stored(), "seed %d", seed)
	}
}

// The warm reader has dropped the erased feed and counts 512, while the store still counts 513.
func TestFollowsThatAreSplitDuringAnErasureStaySplit(t *testing.T) {
	p := newPair(t)
	p.warm.read(user)
	p.commit(&write.Erase{User: []byte("f0")})
	p.warm.read(user)
	p.commit(&write.Follow{User: user, Feeds: names("f", 510, 513)})
	p.commit(&write.Sweep{}, &write.Sweep{})
	require.Zero(t, p.warm.Feeds.Sweeps(p.warm.Now()))
	p.commit(&write.Unfollow{User: user, Feeds: names("f", 100, 101)})
	require.Equal(t, p.cold.stored(), p.warm.stored())
}
