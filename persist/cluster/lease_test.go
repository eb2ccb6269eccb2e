package cluster

import (
	"context"
	"testing"
	"time"

	"github.com/hashicorp/raft"
	"github.com/stretchr/testify/require"
)

func TestALeaderIsConfirmedOnlyByVotersAnswersToNewRequests(t *testing.T) {
	servers := []raft.Server{{ID: "a"}, {ID: "b"}, {ID: "c"}, {ID: "replica", Suffrage: raft.Nonvoter}}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	var q quorum
	since := time.Now()
	q.note("b", answer{2, since.Add(-time.Second)}) // found waiting after a pause
	q.note("c", answer{1, since.Add(time.Second)})
	q.note("replica", answer{2, since.Add(time.Second)})
	require.False(t, q.await(ended, "a", servers, 2, since))
	q.note("b", answer{2, since.Add(time.Second)})
	require.True(t, q.await(ended, "a", servers, 2, since))
}

func TestANodeServesOnlyWithWhatItWasExcused(t *testing.T) {
	var l lease
	until := time.Since(epoch) + time.Hour
	require.True(t, l.excuse(7))
	l.grant(until, func(index uint64) bool {
		require.EqualValues(t, 7, index)
		require.False(t, l.excuse(8))
		return false
	})
	require.False(t, l.holds())
	l.grant(until, func(uint64) bool { return true })
	require.True(t, l.holds())
	require.False(t, l.excuse(9))
}
