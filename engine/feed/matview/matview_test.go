package matview

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/feed/hot"
)

func TestASetKeepsToItsShareAndGivesItAllBack(t *testing.T) {
	memory := hot.New(1, nil)
	memory.Budget.Store(2 * 10_000)
	s := NewSet[string, string](memory, 2, 3)
	holds := func(views ...string) { require.Equal(t, views, slices.Collect(s.All())) }
	for _, name := range []string{"a", "b", "c"} {
		s.Add(name, name, 0)
	}
	s.Read("a", 1)
	s.Add("d", "d", 1)
	holds("d", "a", "c")

	s.Resize("a", "a", 10_000-3*heldBytes)
	holds("d", "a", "c")
	require.EqualValues(t, 10_000, memory.Lent.Load())
	s.Resize("d", "d", 1)
	holds("d", "a")
	s.Resize("d", "d", 10_000)
	holds("a")

	s.Expire(1 + idleMs)
	require.True(t, s.Active())
	s.Expire(2 + idleMs)
	require.False(t, s.Active())
	require.Zero(t, memory.Lent.Load())
}

func TestAnAllowanceRefillsWithTime(t *testing.T) {
	var a Allowance
	require.True(t, a.Covers(burstKeys, 0))
	require.False(t, a.Covers(burstKeys+1, 0))
	a.Spend(burstKeys)
	require.False(t, a.Covers(keysPerMs+1, 1))
	require.True(t, a.Covers(keysPerMs, 1))
}
