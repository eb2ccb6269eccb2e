package nodetest

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// EachSeed runs a test as one subtest for each seed of FEEDLINE_SEEDS, which is
// one number or a range such as 1-50, or else for seed 1.
func EachSeed(t *testing.T, test func(t *testing.T, seed uint64)) {
	parse := func(text string) uint64 {
		seed, err := strconv.ParseUint(text, 10, 64)
		require.NoError(t, err, "FEEDLINE_SEEDS")
		return seed
	}
	first, last, _ := strings.Cut(cmp.Or(os.Getenv("FEEDLINE_SEEDS"), "1"), "-")
	for seed := parse(first); seed <= parse(cmp.Or(last, first)); seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) { test(t, seed) })
	}
}
