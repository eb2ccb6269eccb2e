package idset

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSetEqualsAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func() uint32 { return []uint32{0, 1 << 16, 7 << 16, 1<<32 - 40}[random.IntN(4)] + random.Uint32N(40) }
	var set Set
	want := map[uint32]bool{}
	for step := range 5000 {
		id := pick()
		if random.IntN(1000) > step%1000 {
			require.Equal(t, !want[id], set.Add(id))
			want[id] = true
		} else {
			require.Equal(t, want[id], set.Remove(id))
			delete(want, id)
		}
		sorted := slices.Sorted(maps.Keys(want))
		built, probe := Of(sorted), pick()
		from, _ := slices.BinarySearch(sorted, probe)
		for _, s := range []Set{set, built} {
			require.Equal(t, len(want), s.Len())
			require.Equal(t, want[probe], s.Has(probe))
			var rest []uint32
			for high, lows := range s.Runs(probe) {
				for _, low := range lows {
					rest = append(rest, high|uint32(low))
				}
			}
			require.True(t, slices.Equal(sorted[from:], rest))
		}
	}
}

func TestAFullGroup(t *testing.T) {
	var set Set
	for id := range uint32(1<<16 + 1) {
		set.Add(id)
	}
	require.Len(t, slices.Collect(set.All()), 1<<16+1)
	require.True(t, set.Remove(1<<16-1))
	require.True(t, set.Has(1<<16))
	require.False(t, set.Has(1<<16-1))
}

func TestRotatedStartsAtARankAndWrapsAround(t *testing.T) {
	ids := []uint32{1, 2, 70_000, 70_001, 200_000}
	set := Of(ids)
	for rank := range ids {
		require.Equal(t, slices.Concat(ids[rank:], ids[:rank]), slices.Collect(set.Rotated(rank)))
	}
}
