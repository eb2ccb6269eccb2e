package persist

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/delta"
)

// mergeAll gives operands to the merger as Pebble does, from either end.
func mergeAll(t *testing.T, operands [][]byte, newestFirst, includesBase bool) ([]byte, error) {
	if operands = slices.Clone(operands); newestFirst {
		slices.Reverse(operands)
	}
	m, err := merger.Merge(nil, operands[0])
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
			joined, err := mergeAll(t, deltas, newestFirst, false)
			require.NoError(t, err)
			for _, operands := range [][][]byte{{first, deltas[0], deltas[1]}, {first, joined}} {
				got, err := mergeAll(t, operands, newestFirst, true)
				require.NoError(t, err)
				require.Equal(t, string(last), string(got))
			}
		}
	})
}

func TestADeltaThatDoesNotFitIsAnError(t *testing.T) {
	for _, bad := range [][]byte{{1}, {1, 4, 0, 0}, {1, 2, 2, 0}, {1, 0, 0, 2, 'x'}, {2, 0, 0, 0}} {
		_, err := mergeAll(t, [][]byte{[]byte("abc"), bad}, true, true)
		require.Error(t, err, bad)
	}
}
