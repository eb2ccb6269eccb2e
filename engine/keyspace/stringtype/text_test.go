package stringtype

import (
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/keyspacetest"
)

var key = keyspace.Name{Key: []byte("key")}

func TestSplicesReadBackAcrossChunks(t *testing.T) {
	n := keyspacetest.New(t, keyspacetest.NewStore(t), Type)
	var want []byte
	for _, offset := range []int{3, chunkBytes - 4, chunkBytes - 3, 5 * chunkBytes, 0} {
		want = append(want, make([]byte, max(offset+4-len(want), 0))...)
		copy(want[offset:], "text")
		result, err := n.Do(&Splice{Name: key, Text: []byte("text"), Offset: int64(offset)})
		require.NoError(t, err)
		require.EqualValues(t, len(want), result.Count)
		require.NoError(t, Read(n.Reader(), 0, key.Key, 0, func(text Text) error {
			got, err := text.Bytes()
			require.Equal(t, want, got)
			require.Equal(t, len(want) > chunkBytes, text.value.HasRows())
			return err
		}))
	}
	_, err := n.Do(&Splice{Name: key, Text: []byte("x"), Offset: keyspace.MaxStringBytes})
	require.ErrorIs(t, err, errTooLong)
}

func TestAStoredLengthPastTheLimitIsMalformed(t *testing.T) {
	types := keyspace.Types{Type}
	require.NoError(t, types.Check(Type.LargeValue(0, keyspace.Rows{ID: 1, Bytes: keyspace.MaxStringBytes})))
	require.Error(t, types.Check(Type.LargeValue(0, keyspace.Rows{ID: 1, Bytes: keyspace.MaxStringBytes + 1})))
}
