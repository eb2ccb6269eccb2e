package persist

import (
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"feedline/engine/kv"
)

func TestABatchShowsChangesFromBeforeAndAfterItsFirstRead(t *testing.T) {
	s := open(t, vfs.NewMem(), "data")
	defer s.Close()
	fill(t, s, 0, 6)
	has := func(from kv.Reader) (found []int) {
		for i := range 8 {
			_, ok, err := from.Get(key(i), nil)
			require.NoError(t, err)
			if ok {
				found = append(found, i)
			}
		}
		return found
	}
	require.NoError(t, write(s, func(b kv.Batch) {
		require.Equal(t, []int{0, 1, 2, 3, 4, 5}, has(b))
		b.DeleteRange(key(1), key(4))
		b.Set(key(2), nil)
		b.Delete(key(5))
		require.Equal(t, []int{0, 2, 4}, has(b))
		b.Set(key(7), nil)
		require.Equal(t, []int{0, 2, 4, 7}, has(b))
		require.Equal(t, []int{0, 1, 2, 3, 4, 5}, has(s))
	}))
	require.Equal(t, []int{0, 2, 4, 7}, has(s))
}
