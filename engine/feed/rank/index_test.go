package rank

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnIndexFindsWhatASearchDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var x index[uint32]
	for _, size := range []int{maxIndexed + 1, 1, 2, 100, maxIndexed, 3 * maxIndexed} {
		keys := make([]uint32, size)
		for i, key := 0, uint32(0); i < size; i++ {
			key += 1 + random.Uint32N(50)
			keys[i] = key
		}
		x.load(keys)
		for key := range keys[size-1] + 50 {
			want, has := slices.BinarySearch(keys, key)
			if place, found := x.find(key); found != bit(has) || has && place != want {
				require.Fail(t, "wrong answer", "key %d among %d", key, size)
			}
		}
	}
}
