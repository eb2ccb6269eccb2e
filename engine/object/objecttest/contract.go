package objecttest

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"feedline/engine/object"
)

// Sizes lists a store: each key under prefix, with its size.
func Sizes(t testing.TB, store object.Store, prefix string) map[string]int64 {
	t.Helper()
	sizes := map[string]int64{}
	for info, err := range store.List(t.Context(), prefix) {
		require.NoError(t, err)
		require.False(t, info.Modified.IsZero())
		sizes[info.Key] = info.Bytes
	}
	return sizes
}

// CheckContract holds an empty store to what object.Store promises.
func CheckContract(t *testing.T, store object.Store) {
	ctx := t.Context()
	require.Empty(t, Sizes(t, store, "a/"))
	_, err := store.Get(ctx, "a/b/one")
	require.ErrorIs(t, err, object.ErrNotFound)
	_, err = store.GetRange(ctx, "a/b/one", 0, 1)
	require.ErrorIs(t, err, object.ErrNotFound)

	require.NoError(t, store.Put(ctx, "a/b/one", []byte("old")))
	require.NoError(t, store.Put(ctx, "a/b/one", []byte("0123456789")))
	require.ErrorIs(t, store.PutIfAbsent(ctx, "a/b/one", []byte("late")), object.ErrExists)
	require.NoError(t, store.PutIfAbsent(ctx, "a/empty", nil))
	data, err := store.Get(ctx, "a/b/one")
	require.NoError(t, err)
	require.Equal(t, "0123456789", string(data))
	data, err = store.Get(ctx, "a/empty")
	require.NoError(t, err)
	require.Empty(t, data)

	data, err = store.GetRange(ctx, "a/b/one", 7, 3)
	require.NoError(t, err)
	require.Equal(t, "789", string(data))
	for _, offset := range []int64{8, 10, 20} {
		_, err = store.GetRange(ctx, "a/b/one", offset, 3)
		require.ErrorIs(t, err, object.ErrTruncated, "from %d", offset)
	}

	var winners atomic.Int32
	var racers sync.WaitGroup
	for range 8 {
		racers.Go(func() {
			if err := store.PutIfAbsent(ctx, "ab", []byte("x")); !errors.Is(err, object.ErrExists) && assert.NoError(t, err) {
				winners.Add(1)
			}
		})
	}
	racers.Wait()
	require.EqualValues(t, 1, winners.Load())

	require.Equal(t, map[string]int64{"a/b/one": 10, "a/empty": 0, "ab": 1}, Sizes(t, store, ""))
	require.Equal(t, map[string]int64{"a/b/one": 10, "a/empty": 0}, Sizes(t, store, "a/"))
	require.Equal(t, map[string]int64{"a/empty": 0}, Sizes(t, store, "a/e"))

	ended, end := context.WithCancel(ctx)
	end()
	require.ErrorIs(t, store.Put(ended, "never", []byte("x")), context.Canceled)

	for info, err := range store.List(ctx, "") {
		require.NoError(t, err)
		require.NoError(t, store.Delete(ctx, info.Key))
	}
	require.NoError(t, store.Delete(ctx, "ab"))
	require.Empty(t, Sizes(t, store, ""))
}
