package cluster

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/raft"
	"github.com/stretchr/testify/require"
)

func TestAVotePassesEntriesThatWaitForTheMachine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := &machine{progress: &beacon{}}
		paced := &transport{peers: &peers{ctx: t.Context()}, machine: m, requests: make(chan raft.RPC)}
		incoming, start := make(chan raft.RPC), time.Now()
		go paced.pace(incoming, func() uint64 { return maxUnapplied + 1 })
		incoming <- raft.RPC{Command: &raft.AppendEntriesRequest{}}
		incoming <- raft.RPC{Command: &raft.RequestVoteRequest{}}
		require.IsType(t, &raft.RequestVoteRequest{}, (<-paced.requests).Command)
		m.applied.Store(1)
		m.progress.broadcast()
		require.IsType(t, &raft.AppendEntriesRequest{}, (<-paced.requests).Command)
		require.Zero(t, time.Since(start), "on the simulated clock")
	})
}

func TestALeaderWhoseLogHangsSendsNoHeartbeats(t *testing.T) {
	hung := &transport{peers: &peers{log: &logStore{}}}
	hung.peers.log.stuckAt.Store(1)
	require.ErrorIs(t, hung.AppendEntries("b", "", &raft.AppendEntriesRequest{}, nil), errStuck)
}
