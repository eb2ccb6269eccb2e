package heap_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/feed/heap"
)

func less(a, b *int) bool { return *a < *b }

func randomHeap(random *rand.Rand, size int) []int {
	h := make([]int, size)
	for i := range h {
		h[i] = random.IntN(20) // so that some are equal
	}
	heap.Init(h, less)
	return h
}

func TestPoppingEverythingLeavesTheSliceSortedBackwards(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for size := range 70 {
		all := randomHeap(random, size)
		want := slices.Clone(all)
		slices.Sort(want)
		for h := all; len(h) > 0; {
			h = heap.Pop(h, less)
		}
		slices.Reverse(all)
		require.Equal(t, want, all)
	}
}

// A merge advances its first stream in place, and then fixes the heap.
func TestFixKeepsTheLeastFirst(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	for size := 1; size < 20; size++ {
		h := randomHeap(random, size)
		for range 100 {
			h[0] += random.IntN(10)
			want := slices.Clone(h)
			heap.Fix(h, 0, less)
			require.Equal(t, slices.Min(want), h[0])
			require.ElementsMatch(t, want, h)
		}
	}
}
