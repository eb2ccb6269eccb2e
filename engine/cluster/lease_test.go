package cluster

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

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
