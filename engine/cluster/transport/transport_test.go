package transport

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/raft"
	"github.com/stretchr/testify/require"

	"feedline/engine/cluster/storage"
	"feedline/engine/wait"
)

// idleLog is a log to which nothing is written.
type idleLog struct {
	storage.Log
	progress wait.Cond
	stuck    bool
}

func (l *idleLog) Progress() *wait.Cond { return &l.progress }
func (l *idleLog) Stuck() bool          { return l.stuck }

func TestAVotePassesEntriesThatWaitForTheMachine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var applied atomic.Uint64
		paced := &Transport{ctx: t.Context(), log: &idleLog{}, applied: applied.Load, requests: make(chan raft.RPC)}
		incoming, start := make(chan raft.RPC), time.Now()
		go paced.pace(incoming, func() uint64 { return maxUnapplied + 1 })
		incoming <- raft.RPC{Command: &raft.AppendEntriesRequest{}}
		incoming <- raft.RPC{Command: &raft.RequestVoteRequest{}}
		require.IsType(t, &raft.RequestVoteRequest{}, (<-paced.requests).Command)
		applied.Store(1)
		paced.log.Progress().Broadcast()
		require.IsType(t, &raft.AppendEntriesRequest{}, (<-paced.requests).Command)
		require.Zero(t, time.Since(start), "on the simulated clock")
	})
}

func TestALeaderWhoseLogHangsSendsNoHeartbeats(t *testing.T) {
	hung := &Transport{log: &idleLog{stuck: true}}
	require.ErrorIs(t, hung.AppendEntries("b", "", &raft.AppendEntriesRequest{}, nil), errStuck)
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

func TestALeaderIsConfirmedOnlyByVotersAnswersToNewRequests(t *testing.T) {
	servers := []raft.Server{{ID: "a"}, {ID: "b"}, {ID: "c"}, {ID: "replica", Suffrage: raft.Nonvoter}}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	var q Quorum
	since := time.Now()
	q.note("b", answer{2, since.Add(-time.Second)}) // found waiting after a pause
	q.note("c", answer{1, since.Add(time.Second)})
	q.note("replica", answer{2, since.Add(time.Second)})
	require.False(t, q.Await(ended, "a", servers, 2, since))
	q.note("b", answer{2, since.Add(time.Second)})
	require.True(t, q.Await(ended, "a", servers, 2, since))
}
