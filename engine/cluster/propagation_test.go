package cluster

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/engine/cluster/fsm"
	"feedline/engine/wait"
)

// timeWrites has a member take each of the delays to apply one write, on a simulated clock, and returns how long each write waited.
func timeWrites(t *testing.T, between time.Duration, delays ...time.Duration) (waits []time.Duration) {
	synctest.Test(t, func(t *testing.T) {
		o := newNotifier()
		go o.run(t.Context(), func(p fsm.Position) error {
			wait.Sleep(t.Context(), delays[p.Index-1])
			return nil
		})
		for i := range delays {
			start := time.Now()
			ctx, cancel := context.WithTimeout(t.Context(), applyPatience)
			o.notify(fsm.Position{Index: uint64(i + 1)}, false)
			o.await(ctx, uint64(i+1))
			cancel()
			waits = append(waits, time.Since(start))
			time.Sleep(between)
		}
	})
	return waits
}

func TestASlowMemberIsWaitedForOnlyBriefly(t *testing.T) {
	const ms, slow, silent = time.Millisecond, promptAnswer + 1, 3 * applyPatience
	type times = []time.Duration
	require.Equal(t, times{ms, applyPatience, 0, 0}, timeWrites(t, ms, ms, silent, silent, silent))
	require.Equal(t, times{applyPatience, 0, ms}, timeWrites(t, 2*slowRest, silent, ms, ms), "it is waited for again")
	require.Equal(t, times{slow, slow, slow, ms, slow}, timeWrites(t, ms, slow, slow, slow, ms, slow))
	require.Equal(t, times{slow, slow, slow, slow, 0}, timeWrites(t, ms, slow, slow, slow, slow, slow))
}
