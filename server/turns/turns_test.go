package turns

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTurnsAreLimitedAndAlternateBetweenLanes(t *testing.T) {
	var all Semaphore
	all.SetLimit(2)
	var served string
	for _, name := range "abcdeXY" {
		in := Crowd
		if name < 'a' {
			in = Express
		}
		all.Request(in, func() { served += string(name) })
	}
	require.Equal(t, "ab", served)
	for range 5 {
		all.Give()
	}
	require.Equal(t, "abXcYde", served)
}

func TestALongQueueGoesOnAfterEachPause(t *testing.T) {
	const queued = 3*grantsPerPoll + 1
	var all Semaphore
	served := make(chan int, queued)
	for i := range queued {
		all.Request(Crowd, func() { served <- i })
	}
	all.SetLimit(queued)
	for i := range queued {
		require.Equal(t, i, <-served)
	}
}
