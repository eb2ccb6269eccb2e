package heap_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/feed/heap"
)

func TestBestKeepsTheFirstFewInOrder(t *testing.T) {
	const most = 8
	for _, offered := range []int{1, most - 1, most, most + 1, 100} {
		best, values := heap.NewBest(most, func(a, b *int) bool { return *a < *b }), rand.New(rand.NewPCG(1, 1)).Perm(offered)
		for _, value := range values {
			best.Offer(value)
		}
		require.Equal(t, offered >= most, best.Last() != nil)
		require.Equal(t, slices.Sorted(slices.Values(values))[:min(most, offered)], best.Sorted())
	}
}
