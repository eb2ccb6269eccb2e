package cluster

import (
	"runtime"
	"testing"

	"github.com/hashicorp/raft"
	"github.com/stretchr/testify/require"
)

func TestALargeEntryIsSharedUntilItLeavesTheLog(t *testing.T) {
	r := newRig(t)
	large := &raft.Log{Index: 2, Term: 1, Data: make([]byte, largeEntryBytes+1)}
	defer runtime.KeepAlive(large)
	var got raft.Log
	store := func() {
		require.NoError(t, r.log.StoreLog(large))
		require.NoError(t, r.log.GetLog(2, &got))
		require.Same(t, &large.Data[0], &got.Data[0])
	}

	store()
	require.NoError(t, r.log.DeleteRange(2, 2))
	require.ErrorIs(t, r.log.GetLog(2, &got), raft.ErrLogNotFound)

	store()
	require.NoError(t, r.log.StoreLog(&raft.Log{Index: 2, Term: 2}))
	require.NoError(t, r.log.GetLog(2, &got))
	require.EqualValues(t, 2, got.Term)

	store()
	require.NoError(t, r.snapshots.accept(raft.SnapshotMeta{Index: 3, Term: 2}, t.TempDir()))
	require.ErrorIs(t, r.log.GetLog(2, &got), raft.ErrLogNotFound)
}

func TestARequestOfLargeEntriesIsSplit(t *testing.T) {
	var entries []*raft.Log
	for i, size := range []int{maxAppendBytes + 1, maxAppendBytes - 1, 1, 1} {
		entries = append(entries, &raft.Log{Index: uint64(11 + i), Term: uint64(2 + i), Data: make([]byte, size)})
	}
	type part struct{ entries, previous, previousTerm, commit uint64 }
	var parts []part
	for _, p := range splitRequest(raft.AppendEntriesRequest{PrevLogEntry: 10, PrevLogTerm: 1, LeaderCommitIndex: 20, Entries: entries}) {
		require.Equal(t, p.PrevLogEntry+1, p.Entries[0].Index)
		parts = append(parts, part{uint64(len(p.Entries)), p.PrevLogEntry, p.PrevLogTerm, p.LeaderCommitIndex})
	}
	require.Equal(t, []part{{1, 10, 1, 11}, {2, 11, 2, 13}, {1, 13, 4, 20}}, parts)
	require.Len(t, splitRequest(raft.AppendEntriesRequest{}), 1, "a heartbeat")
}
