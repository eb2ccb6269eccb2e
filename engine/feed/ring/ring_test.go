package ring

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/feed/idset"
	"feedline/engine/feed/schema"
)

func TestARingKeepsItsLatestPostsAndTellsOfAnOverflow(t *testing.T) {
	const size = 6
	rings, reader := NewSet[int](size), 7
	var followers idset.Set
	slot := rings.Take(&reader)
	followers.Add(slot)
	for count := range 3 * size {
		want := []schema.Handle{}
		for post := range schema.Handle(count) {
			rings.Push(&followers, 0, math.MaxInt, post)
			want = append(want, post)
		}
		got, overflowed := rings.Drain(slot, []schema.Handle{})
		require.Equal(t, want[max(count-size, 0):], got)
		require.Equal(t, count > size, overflowed)
	}

	rings.Push(&followers, 0, math.MaxInt, 1)
	rings.Release(slot)
	require.Nil(t, rings.Turn())
	require.Equal(t, slot, rings.Take(&reader))
	got, _ := rings.Drain(slot, nil)
	require.Empty(t, got, "a new reader gets nothing of the last one's")
}

func TestAPushInStepsReachesEachFollowerOnce(t *testing.T) {
	rings := NewSet[int](2 * MaxSize)
	require.Equal(t, MaxSize, rings.Size())
	var followers idset.Set
	for reader := range 2*ringsPerSlab + 1 {
		if slot := rings.Take(&reader); reader%2 == 0 {
			followers.Add(slot)
		}
	}
	for next, left := uint32(0), -1; left < 0; {
		next, left = rings.Push(&followers, next, 100, 9)
	}
	for slot := range uint32(rings.Slots()) {
		got, _ := rings.Drain(slot, nil)
		require.Len(t, got, 1-*rings.Reader(slot)%2)
	}
}
