package raftlog

import (
	"errors"
	"runtime"
	"testing"
	"time"

	"github.com/hashicorp/raft"
	"github.com/stretchr/testify/require"

	"feedline/engine/cluster/storage"
	"feedline/persist"
)

func openLog(t *testing.T) *logStore {
	f := Folder{Dir: t.TempDir(), MemoryBytes: 8 << 20}
	var err error
	f.Store, err = persist.Open(persist.Options{Dir: f.Dir, MemoryBytes: f.MemoryBytes})
	require.NoError(t, err)
	require.NoError(t, f.CheckSingle())
	log, err := f.OpenLog()
	require.NoError(t, err)
	require.Error(t, f.CheckSingle())
	t.Cleanup(func() { require.NoError(t, errors.Join(log.Close(), f.Store.Close())) })
	return log.(*logStore)
}

func TestALargeEntryIsSharedUntilItLeavesTheLog(t *testing.T) {
	log := openLog(t)
	snapshots, err := log.OpenSnapshots()
	require.NoError(t, err)
	large := &raft.Log{Index: 2, Term: 1, Data: make([]byte, storage.LargeEntryBytes+1)}
	defer runtime.KeepAlive(large)
	var got raft.Log
	store := func() {
		require.NoError(t, log.StoreLog(large))
		require.NoError(t, log.GetLog(2, &got))
		require.Same(t, &large.Data[0], &got.Data[0])
	}

	store()
	require.NoError(t, log.DeleteRange(2, 2))
	require.ErrorIs(t, log.GetLog(2, &got), raft.ErrLogNotFound)

	store()
	require.NoError(t, log.StoreLog(&raft.Log{Index: 2, Term: 2}))
	require.NoError(t, log.GetLog(2, &got))
	require.EqualValues(t, 2, got.Term)

	store()
	require.NoError(t, snapshots.(*snapshotStore).accept(raft.SnapshotMeta{Index: 3, Term: 2}, t.TempDir()))
	require.ErrorIs(t, log.GetLog(2, &got), raft.ErrLogNotFound)
}

func TestALogIsStuckOnlyWhileAWriteIsOverdue(t *testing.T) {
	log := openLog(t)
	log.stuckAt.Store(new(time.Now().Add(-time.Second)))
	require.True(t, log.Stuck())
	require.NoError(t, log.StoreLog(&raft.Log{Index: 1, Term: 1}))
	require.False(t, log.Stuck())
}

func TestAStoreThatIsBehindItsSnapshotIsRefused(t *testing.T) {
	log := openLog(t)
	snapshots, err := log.OpenSnapshots()
	require.NoError(t, err)
	require.NoError(t, snapshots.Record(raft.SnapshotMeta{Index: 3, Term: 1}))
	_, err = log.OpenSnapshots()
	require.ErrorContains(t, err, "older than its log")
}
