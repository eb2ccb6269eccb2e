package persist

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"feedline/engine/kv"
	"feedline/persist/crashfs"
)

func requireValues(t *testing.T, r kv.Reader, want map[string]string) {
	t.Helper()
	it, err := r.Scan([]byte("k"), []byte("l"))
	require.NoError(t, err)
	for _, way := range [][2]func() bool{{it.First, it.Next}, {it.Last, it.Prev}} {
		scanned := map[string]string{}
		for more := way[0](); more; more = way[1]() {
			value, err := it.ValueAndErr()
			require.NoError(t, err)
			scanned[string(it.Key())] = string(value)
		}
		require.Equal(t, want, scanned)
	}
	require.NoError(t, it.Close())
	for key, value := range want {
		got, _, err := r.Get([]byte(key), nil)
		require.NoError(t, err)
		require.Equal(t, value, string(got))
	}
}

func TestEditedValuesReadTheSameFromEveryLevelAndAfterACrash(t *testing.T) {
	disk, random, want := crashfs.New(), rand.New(rand.NewPCG(1, 1)), map[string]string{}
	s := open(t, disk, "data")
	snapshot, frozen := s.Snapshot(), maps.Clone(want)
	for step := range 300 {
		var journal kv.Journal
		require.NoError(t, write(s, func(b kv.Batch) {
			journal = b.Journal()
			for range 1 + random.IntN(6) {
				k := string(key(random.IntN(8)))
				switch old, stored := want[k]; {
				case !stored:
					want[k] = string(value(step))
					b.Set([]byte(k), value(step))
				case random.IntN(30) == 0:
					delete(want, k)
					b.Delete([]byte(k))
				default:
					at := random.IntN(len(old) - 4)
					want[k] = string(slices.Replace([]byte(old), at, at+random.IntN(4), value(step)[:random.IntN(6)]...))
					b.(kv.Editor).Edit([]byte(k), []byte(old), []byte(want[k]))
				}
			}
			if journal.Seek(journal.Mark()); step%2 == 0 {
				requireValues(t, b, want)
			}
		}))
		requireValues(t, journal, want)
		require.NoError(t, journal.Close())
		requireValues(t, snapshot, frozen)
		switch random.IntN(20) {
		case 0, 1:
			require.NoError(t, s.db.Flush())
		case 2:
			require.NoError(t, s.db.Compact(t.Context(), []byte("k"), []byte("l"), false))
		case 3:
			require.NoError(t, snapshot.Close())
			if step%2 == 0 {
				disk = disk.CrashClone(vfs.CrashCloneCfg{})
				require.NoError(t, s.Close())
				s = open(t, disk, "data")
			}
			snapshot, frozen = s.Snapshot(), maps.Clone(want)
		}
		requireValues(t, s, want)
	}
	require.NoError(t, snapshot.Close())
	require.NoError(t, s.Close())
}

// The first release has no merger for deltas. It opens a folder of another Pebble format only for reading.
func TestAFolderIsNotAtTheFirstReleasesPebbleFormat(t *testing.T) {
	disk := vfs.NewMem()
	require.NoError(t, open(t, disk, "data").Close())
	found, err := pebble.Peek("data", disk)
	require.NoError(t, err)
	require.Greater(t, found.FormatMajorVersion, pebble.FormatTableFormatV6)
}
