package wait

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestEachWaitEndsWithItsEventOrItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		var c Cond
		var done atomic.Bool
		time.AfterFunc(time.Second, func() {
			done.Store(true)
			c.Broadcast()
		})
		require.True(t, c.Await(ctx, done.Load))
		require.True(t, Sleep(ctx, time.Second))

		_, err := Abandonable(ctx, func() (bool, error) { return Sleep(t.Context(), time.Hour), nil })
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.False(t, c.Await(ctx, func() bool { return false }))
		require.False(t, Sleep(ctx, time.Second))
	})
}
