package delta_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/persist/delta"
)

// merge gives operands to the merger as Pebble does, from either end.
func merge(t *testing.T, operands [][]byte, newestFirst, includesBase bool) ([]byte, error) {
	if operands = slices.Clone(operands); newestFirst {
		slices.Reverse(operands)
	}
	m, err := delta.Merger.Merge(nil, operands[0])
	require.NoError(t, err)
	for _, operand := range operands[1:] {
		if newestFirst {
			require.NoError(t, m.MergeOlder(operand))
		} else {
			require.NoError(t, m.MergeNewer(operand))
		}
	}
	value, closer, err := m.Finish(includesBase)
	if err != nil {
		return nil, err
	}
	return bytes.Clone(value), closer.Close()
}

func FuzzDeltasGiveTheLastValueHoweverTheyAreGrouped(f *testing.F) {
	long := bytes.Repeat([]byte("0123456789abcdefghij"), 30)
	f.Add([]byte{}, []byte("a"), []byte{})
	f.Add(long, long, long[1:])
	f.Add(long, bytes.ReplaceAll(long, []byte("5"), []byte("--")), bytes.ToUpper(long))
	f.Fuzz(func(t *testing.T, first, second, last []byte) {
		deltas := [][]byte{delta.Append(nil, first, second), delta.Append(nil, second, last)}
		for _, newestFirst := range []bool{false, true} {
			joined, err := merge(t, deltas, newestFirst, false)
			require.NoError(t, err)
			for _, operands := range [][][]byte{{first, deltas[0], deltas[1]}, {first, joined}} {
				got, err := merge(t, operands, newestFirst, true)
				require.NoError(t, err)
				require.Equal(t, string(last), string(got))
			}
		}
	})
}

func TestADeltaIsLittleMoreThanWhatIsNew(t *testing.T) {
	old, row := make([]byte, 800), []byte("a row of twenty-four ...")
	_, _ = rand.NewChaCha8([32]byte{}).Read(old)
	for name, value := range map[string][]byte{
		"a row is added":           slices.Concat(old, row),
		"so is one in the middle":  slices.Concat(old[:400], row, old[400:]),
		"and the header grows":     slices.Concat(old[:9], []byte{^old[9], 1}, old[10:], row),
		"and another is taken out": slices.Concat(old[:96], old[120:], row),
	} {
		require.LessOrEqual(t, len(delta.Append(nil, old, value)), len(row)+12, name)
	}
}

func TestADeltaThatDoesNotFitIsAnError(t *testing.T) {
	for _, bad := range [][]byte{{1}, {1, 4, 0, 0}, {1, 2, 2, 0}, {1, 0, 0, 2, 'x'}, {2, 0, 0, 0}} {
		_, err := merge(t, [][]byte{[]byte("abc"), bad}, true, true)
		require.Error(t, err, bad)
	}
}
