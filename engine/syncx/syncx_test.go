package syncx

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAWriterExcludesTheReadersOfEveryStripe(t *testing.T) {
	lock := make(StripedLock, 3)
	lock.Lock()
	for hint := range uint32(6) {
		require.False(t, lock.Stripe(hint).TryRLock())
	}
	lock.Unlock()
	for hint := range uint32(6) {
		require.True(t, lock.Stripe(hint).TryRLock())
		lock.Stripe(hint).Hits.Add(2)
		lock.Stripe(hint).Misses.Add(1)
	}
	hits, misses := lock.Counts()
	require.Equal(t, [2]int64{12, 6}, [2]int64{hits, misses})
}

func TestAFlagStaysSetUntilItIsCleared(t *testing.T) {
	var flag Flag
	flag.Set()
	flag.Set()
	require.True(t, flag.Swap(false))
	require.False(t, flag.Load())
}
