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
