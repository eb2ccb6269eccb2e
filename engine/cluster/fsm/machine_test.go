package fsm

import (
	"io"
	"path/filepath"
	"testing"
	"time"

	"github.com/hashicorp/raft"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"feedline/engine"
	"feedline/engine/cluster/storage"
	"feedline/engine/feed"
	"feedline/engine/keyspace"
	"feedline/engine/keyspace/counter"
	"feedline/engine/kv"
	"feedline/engine/oplog"
	"feedline/persist"
	"feedline/persist/raftlog"
)

// rig is a node's storage and state machine, with the test in Raft's place.
type rig struct {
	*Machine
	t         *testing.T
	dir       string
	store     *persist.Store
	log       storage.Log
	snapshots storage.Snapshots
	engine    *engine.Engine
}

const ownOrigin, tarBlock = 99999, 512

func (r *rig) open() {
	var err error
	logger := zerolog.New(zerolog.NewTestWriter(r.t)).Level(zerolog.WarnLevel)
	r.store, err = persist.Open(persist.Options{Dir: r.dir, Logger: logger, MemoryBytes: 8 << 20})
	require.NoError(r.t, err)
	r.log, err = raftlog.Folder{Dir: r.dir, Store: r.store, Logger: logger, MemoryBytes: 8 << 20}.OpenLog()
	require.NoError(r.t, err)
	r.snapshots, err = r.log.OpenSnapshots()
	require.NoError(r.t, err)
	r.engine, err = engine.Open(r.store, engine.Config{
		Now: time.Now, Logger: logger, MemoryBytes: 16 << 20, Feeds: feed.Config{InboxSize: 16, ActiveWindow: time.Hour},
	})
	require.NoError(r.t, err)
	r.Machine, err = New(Config{
		Engine: r.engine, Store: r.store, Log: r.log, Snapshots: r.snapshots, Origin: ownOrigin, BeforeRestore: func() {}, Logger: logger,
	})
	require.NoError(r.t, err)
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, dir: t.TempDir()}
	r.open()
	t.Cleanup(r.close)
	return r
}

func (r *rig) close() {
	require.NoError(r.t, r.log.Close())
	require.NoError(r.t, r.store.Close())
}

func (r *rig) restart() {
	r.close()
	r.open()
}

func add(amount int64) (*counter.Add, []*engine.Proposal) {
	op := &counter.Add{Counter: counter.Counter{Name: keyspace.Name{Key: []byte("count")}}, Step: amount}
	return op, []*engine.Proposal{{Now: 1, Ops: []engine.Op{{Cache: op}}}}
}

// increment is an entry that adds 1 to the count.
func increment(index uint64, t Tag) *raft.Log {
	_, proposals := add(1)
	w := NewEntry(t, oplog.First)
	w.Proposal(proposals[0])
	data, _ := w.Bytes()
	return &raft.Log{Index: index, Term: 1, Data: data}
}

func (r *rig) count() int64 {
	op, proposals := add(0)
	_, err := r.engine.Apply(proposals, nil)
	require.NoError(r.t, err)
	result, err := op.Result()
	require.NoError(r.t, err)
	return result.Count
}

func TestRepeatedAndOvertakenEntriesAreSkipped(t *testing.T) {
	r := newRig(t)
	r.ApplyBatch([]*raft.Log{increment(1, Tag{1, 1}), increment(2, Tag{1, 1}), increment(3, Tag{2, 1}), increment(4, Tag{1, 3})})
	require.EqualValues(t, 3, r.count())
	r.restart()
	r.ApplyBatch([]*raft.Log{increment(4, Tag{1, 3}), increment(5, Tag{1, 2}), increment(6, Tag{2, 1}), increment(7, Tag{2, 2})})
	require.EqualValues(t, 4, r.count())
	require.EqualValues(t, 7, r.applied.Load())
}

func TestOnlyTheLongestSilentOriginIsForgotten(t *testing.T) {
	r := newRig(t)
	for origin := uint64(1); origin <= maxOrigins+1; origin++ {
		r.Apply(increment(origin, Tag{origin, 1}))
	}
	r.restart()
	require.Len(t, r.origins, maxOrigins)
	require.NotContains(t, r.origins, uint64(1))
}

func TestAnOriginLendsItsProposalsOnlyUntilItGivesUp(t *testing.T) {
	r := newRig(t)
	for index, givenUp := range []bool{false, true} {
		op, proposals := add(1)
		o := &Original{Tag{ownOrigin, uint64(index + 1)}, proposals, func(Position) {}}
		r.Lend(o)
		if givenUp {
			require.Same(t, o, r.Reclaim(o.Tag))
		}
		r.Apply(increment(o.Tag.Number, o.Tag))
		result, _ := op.Result()
		require.Equal(t, givenUp, result.Count == 0)
	}
	require.EqualValues(t, 2, r.count())
}

func TestAVersionThatThisBuildDoesNotKnowIsNeitherAppliedNorLoaded(t *testing.T) {
	r := newRig(t)
	tooOld := oplog.TooOldError{Cluster: oplog.Known() + 1, Known: oplog.Known()}
	data, _ := NewEntry(Tag{}, tooOld.Cluster).Bytes()
	require.ErrorIs(t, r.applyLocked(&raft.Log{Index: 1, Data: data}), tooOld)
	require.Zero(t, r.Applied())

	_, err := r.engine.Apply(nil, func(b kv.Batch) { putNumber(b, versionKey, uint64(tooOld.Cluster)) })
	require.NoError(t, err)
	_, err = New(r.config)
	require.ErrorIs(t, err, tooOld)
}

func TestAnOriginAppliesAheadOnlyTheEntryThatWasCommitted(t *testing.T) {
	r := newRig(t)
	logs := []*raft.Log{increment(1, Tag{1, 1}), increment(2, Tag{1, 2}), increment(3, Tag{1, 3})}
	require.NoError(t, r.log.StoreLogs(logs))
	r.applyThrough(Position{Index: 2, Term: 2})
	r.applyThrough(Position{Index: 4, Term: 1})
	require.Zero(t, r.count())
	r.applyThrough(Position{Index: 2, Term: 1})
	require.EqualValues(t, 2, r.count())
	r.ApplyBatch(logs)
	require.EqualValues(t, 3, r.count())
}

// receive sends r up to limit bytes of the leader's snapshot.
func (r *rig) receive(leader *rig, limit int64) raft.SnapshotSink {
	meta, stream, err := leader.snapshots.Open("")
	require.NoError(r.t, err)
	sink, err := r.snapshots.Create(meta.Version, meta.Index, meta.Term, meta.Configuration, meta.ConfigurationIndex, nil)
	require.NoError(r.t, err)
	n, err := io.Copy(sink, io.LimitReader(stream, limit))
	require.NoError(r.t, err)
	require.Equal(r.t, min(meta.Size, limit), n)
	require.NoError(r.t, stream.Close())
	return sink
}

func TestARestoreSurvivesAStopAtEachStep(t *testing.T) {
	leader := newRig(t)
	logs := []*raft.Log{increment(1, Tag{1, 1}), increment(2, Tag{1, 2}), increment(3, Tag{1, 3}), increment(4, Tag{1, 4})}
	leader.ApplyBatch(logs[:2])
	require.NoError(t, leader.snapshots.Record(raft.SnapshotMeta{Version: 1, Index: 2, Term: 1}))
	leader.Apply(logs[2]) // what is sent is newer than the snapshot's index

	for _, restarts := range []bool{false, true} {
		r := newRig(t)
		require.NoError(t, r.log.StoreLog(logs[0]))
		r.Apply(logs[0])
		require.Error(t, r.receive(leader, tarBlock+1).Close())
		r.restart()
		require.EqualValues(t, 1, r.count(), "part of a snapshot changes nothing")

		require.NoError(t, r.receive(leader, 1<<40).Close())
		if restarts {
			r.restart()
		} else {
			require.NoError(t, r.Restore(nil))
		}
		require.EqualValues(t, 3, r.count())
		require.ErrorIs(t, r.log.GetLog(1, &raft.Log{}), raft.ErrLogNotFound)
		require.NoDirExists(t, filepath.Join(r.dir, "raft", "received"))
		r.ApplyBatch(logs[2:])
		require.EqualValues(t, 4, r.count())
	}
	require.False(t, leader.snapshots.Sending())
}

func TestAnOriginDoesNotTakeASnapshotsStandInForItsEntry(t *testing.T) {
	leader, r := newRig(t), newRig(t)
	leader.Apply(increment(1, Tag{1, 1}))
	require.NoError(t, leader.snapshots.Record(raft.SnapshotMeta{Version: 1, Index: 1, Term: 1}))
	require.NoError(t, r.receive(leader, 1<<40).Close())
	r.applyThrough(Position{Index: 1, Term: 1})
	r.restart()
	require.EqualValues(t, 1, r.count())
}

func TestTheLineageIsTheFirstOriginForGood(t *testing.T) {
	r := newRig(t)
	r.Apply(&raft.Log{Index: 1, Term: 1})
	require.Zero(t, r.Lineage())
	r.ApplyBatch([]*raft.Log{increment(2, Tag{7, 1}), increment(3, Tag{5, 1})})
	r.restart()
	r.Apply(increment(4, Tag{9, 1}))
	require.EqualValues(t, 7, r.Lineage())
}
