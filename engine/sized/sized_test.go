package sized_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/sized"
)

func TestAPairIsCutOnlyIfItIsWhole(t *testing.T) {
	long := strings.Repeat("x", 200)
	pair := sized.AppendPair(nil, nil, []byte(long))
	for end := range pair {
		_, _, _, ok := sized.CutPair(pair[:end])
		require.False(t, ok, end)
	}
	first, second, rest, ok := sized.CutPair(append(pair, '!'))
	require.True(t, ok)
	require.Equal(t, []string{"", long, "!"}, []string{string(first), string(second), string(rest)})
}
