package persist_test

import (
	"strings"
	"testing"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"feedline/engine/kv"
	"feedline/persist"
)

func TestAJournalShowsABatchAtItsMarks(t *testing.T) {
	store, err := persist.Open(persist.Options{Dir: t.TempDir(), Logger: zerolog.Nop(), MemoryBytes: 32 << 20})
	require.NoError(t, err)
	defer func() { require.NoError(t, store.Close()) }()
	commit := func(change func(kv.Batch)) {
		b := store.NewBatch()
		defer b.Close()
		change(b)
		require.NoError(t, b.Commit())
	}
	set := func(b kv.Batch, keys ...string) {
		for _, key := range keys {
			b.Set([]byte(key[:1]), []byte(key[1:]))
		}
	}
	commit(func(b kv.Batch) { set(b, "a0", "b0", "c0") })

	var journal kv.Journal
	var marks []kv.Mark
	commit(func(b kv.Batch) {
		journal = b.Journal()
		marks = append(marks, journal.Mark())
		set(b, "a1", "d1")
		marks = append(marks, journal.Mark())
		_, _, err := b.Get([]byte("a"), nil) // from here the batch is an indexed one
		require.NoError(t, err)
		b.Delete([]byte("b"))
		marks = append(marks, journal.Mark(), journal.Mark())
		b.DeleteRange([]byte("a"), []byte("d"))
		set(b, "b2")
		marks = append(marks, journal.Mark())
		b.Set([]byte("e"), make([]byte, 8<<20)) // Pebble takes over the memory of a large batch
	})
	commit(func(b kv.Batch) { set(b, "a9", "b9", "c9", "f9") })

	for i, want := range []string{"a0 b0 c0", "a1 b0 c0 d1", "a1 c0 d1", "a1 c0 d1", "b2 d1"} {
		journal.Seek(marks[i])
		var scanned, got []string
		it, err := journal.Scan([]byte("a"), []byte("z"))
		require.NoError(t, err)
		for ok := it.First(); ok; ok = it.Next() {
			value, err := it.ValueAndErr()
			require.NoError(t, err)
			scanned = append(scanned, string(it.Key())+string(value))
		}
		require.NoError(t, it.Close())
		for _, key := range strings.Fields("f e d c b a") {
			value, found, err := journal.Get([]byte(key), []byte(key))
			if require.NoError(t, err); found {
				got = append(got, string(value))
			}
		}
		require.Equal(t, strings.Fields(want), scanned)
		require.ElementsMatch(t, scanned, got)
	}
	require.NoError(t, journal.Close())
}
