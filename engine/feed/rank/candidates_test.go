package rank

import (
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"feedline/engine/feed/timeline"
)

func TestLargeRankingsTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		orders := NewOrders(nil)
		large := &Query{Window: timeline.MaxWindow + 1}
		var admitted atomic.Int64
		for range cap(orders.large) + 1 {
			go func() { admitted.Add(int64(bit(orders.admit(large)))) }()
		}
		synctest.Wait()
		require.EqualValues(t, cap(orders.large), admitted.Load())
		require.False(t, orders.admit(&Query{Window: timeline.MaxWindow}))
		require.False(t, orders.admit(&Query{Window: large.Window, Once: true}))
		orders.leave()
		synctest.Wait()
		require.EqualValues(t, cap(orders.large)+1, admitted.Load())
	})
}
