package slab

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTableEqualsAMapAndGivesBackItsSlabs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var got Table[int]
	want := map[uint32]int{}
	for step := range 20_000 {
		id := random.Uint32N(2000)
		if value, found := want[id]; !found {
			require.Nil(t, got.Get(id))
			added := got.Add(id)
			require.Zero(t, *added)
			*added, want[id] = step, step
		} else if require.Equal(t, value, *got.Get(id)); random.IntN(2) == 0 {
			got.Remove(id)
			delete(want, id)
		}
	}
	for len(want) > 0 {
		got.Turn(64, func(id uint32, value *int) {
			require.Equal(t, want[id], *value)
			got.Remove(id)
			delete(want, id)
		})
	}
	require.Empty(t, got.places)
	require.Len(t, got.slabs, 1)
}
