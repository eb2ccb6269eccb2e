package persist

import (
	"bytes"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/kv"
)

func TestReplaceWithSwapsASpanLargerThanOneTable(t *testing.T) {
	holding := func(value []byte, keys ...byte) *Store {
		s, err := Open(Options{Dir: t.TempDir(), MemoryBytes: 64 << 20})
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, s.Close()) })
		b := s.NewBatch()
		defer b.Close()
		for _, key := range keys {
			b.Set([]byte{key}, value)
		}
		require.NoError(t, b.Commit())
		return s
	}
	old, large := []byte("old"), make([]byte, replaceTableBytes/2)
	target, source := holding(old, []byte("abcdefgz")...), holding(large, []byte("acegz")...)
	before := target.Snapshot()
	defer before.Close()
	require.NoError(t, target.ReplaceWith(source, kv.Span{Lower: []byte("b"), Upper: []byte("z")}, filepath.Join(t.TempDir(), "scratch")))

	for key, want := range map[byte][]byte{'a': old, 'b': nil, 'c': large, 'd': nil, 'e': large, 'f': nil, 'g': large, 'z': old} {
		got, _, err := target.Get([]byte{key}, nil)
		require.NoError(t, err)
		require.True(t, bytes.Equal(want, got), "key %c", key)
		got, _, err = before.Get([]byte{key}, nil)
		require.NoError(t, err)
		require.True(t, bytes.Equal(old, got), "key %c in an earlier snapshot", key)
	}
}
