package delta_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/delta"
)

func TestADeltaIsLittleMoreThanWhatIsNew(t *testing.T) {
	old, row := make([]byte, 800), []byte("a row of twenty-four ...")
	_, _ = rand.NewChaCha8([32]byte{}).Read(old)
	for name, value := range map[string][]byte{
		"a row is added":           slices.Concat(old, row),
		"so is one in the middle":  slices.Concat(old[:400], row, old[400:]),
		"and the header grows":     slices.Concat(old[:9], []byte{^old[9], 1}, old[10:], row),
		"and another is taken out": slices.Concat(old[:96], old[120:], row),
	} {
		difference := delta.Append(nil, old, value)
		require.LessOrEqual(t, len(difference), len(row)+12, name)
		patched, err := new(delta.Patcher).Patch(old, difference)
		require.NoError(t, err)
		require.Equal(t, value, patched, name)
	}
}
