package server

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTurnsAreLimitedAndAlternateBetweenLanes(t *testing.T) {
	var all turns
	all.setLimit(2)
	var served string
	for _, name := range "abcdeXY" {
		in := crowdLane
		if name < 'a' {
			in = expressLane
		}
		all.request(in, func() { served += string(name) })
	}
	require.Equal(t, "ab", served)
	for range 5 {
		all.give()
	}
	require.Equal(t, "abXcYde", served)
}

func TestALongQueueGoesOnAfterEachPause(t *testing.T) {
	const queued = 3*grantsPerPoll + 1
	var all turns
	served := make(chan int, queued)
	for i := range queued {
		all.request(crowdLane, func() { served <- i })
	}
	all.setLimit(queued)
	for i := range queued {
		require.Equal(t, i, <-served)
	}
}

func TestOutputHasSlackOnlyWhileMemoryIsPlentiful(t *testing.T) {
	const limit = 8 << 20
	for _, load := range []struct {
		turns, transfers int64
		slack            int
	}{{2, limit / 8, slackBytes}, {3, 0, 0}, {1, limit/8 + 1, 0}} {
		c := Conn{server: &Server{}}
		c.server.turns.setLimit(minTurns)
		c.server.turns.taken.Store(load.turns)
		c.server.transfers.limit.Store(limit)
		c.server.transfers.used.Store(load.transfers)
		c.Slack = 1
		c.setSlack()
		require.Equal(t, load.slack, c.Slack, "%+v", load)
	}
}
