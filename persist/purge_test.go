package persist

import (
	"bytes"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/require"

	"feedline/engine/kv"
	"feedline/persist/crashfs"
)

var erased = kv.Span{Lower: key(4000), Upper: key(4100)}

func erase(t *testing.T, s *Store) {
	t.Helper()
	require.NoError(t, write(s, func(b kv.Batch) {
		b.Set(key(4000), []byte("overwritten"))
		for i := 4001; i < 4100; i++ {
			b.Delete(key(i))
		}
	}))
}

// traces returns the files that hold an erased value.
func traces(t *testing.T, s *Store) (found []string) {
	t.Helper()
	names, err := s.list("")
	require.NoError(t, err)
	for _, name := range names {
		data := readFile(s.fs, s.fs.PathJoin(s.dir, name))
		for i := 4000; i < 4100; i += 9 {
			if bytes.Contains(data, value(i)[50:80]) {
				found = append(found, name)
				break
			}
		}
	}
	return found
}

func TestPurgeLeavesNoTraceInLogsOrTables(t *testing.T) {
	// The later writes leave the values in the current log, in recycled ones, and only in tables.
	for _, end := range []int{4100, 8000, 12_000, 16_000, 40_000} {
		var recycled atomic.Int64
		files := crashfs.Inject(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
			if op.Kind == errorfs.OpReuseForWrite {
				recycled.Add(1)
			}
			return nil
		}))
		s := open(t, files, "data")
		fill(t, s, 0, end)
		erase(t, s)
		require.NotEmpty(t, traces(t, s))
		require.NoError(t, s.Purge([]kv.Span{erased, {Lower: key(2), Upper: key(2)}, {Lower: []byte("z")}}))
		require.Empty(t, traces(t, s))

		recycled.Store(0)
		fill(t, s, end, end+20_000)
		require.NotZero(t, recycled.Load(), "logs are recycled again")
		require.NoError(t, s.Close())
		s = open(t, files, "data")
		requireHolds(t, s, 3900, 4000)
		requireHolds(t, s, 4100, end+100)
		require.NoError(t, s.Close())
	}
}

func startPurge(s *Store) <-chan error {
	done := make(chan error, 1)
	go func() { done <- s.Purge([]kv.Span{erased}) }()
	return done
}

func requireWaiting(t *testing.T, purge <-chan error) {
	t.Helper()
	select {
	case err := <-purge:
		require.Fail(t, "the purge did not wait", "%v", err)
	case <-time.After(100 * time.Millisecond):
	}
}

func TestPurgeWaitsForOlderReaders(t *testing.T) {
	s := open(t, vfs.NewMem(), "data")
	fill(t, s, 0, 8000)
	snapshot := s.Snapshot()
	erase(t, s)
	// Both versions now sit in one table of the last level.
	require.NoError(t, s.db.Compact(t.Context(), key(0), key(8000), false))
	it, err := s.Scan(key(0), key(8000))
	require.NoError(t, err)

	purge := startPurge(s)
	requireWaiting(t, purge)
	requireHolds(t, snapshot, 4000, 4100)
	require.NoError(t, snapshot.Close())
	requireWaiting(t, purge)
	require.NoError(t, it.Close())
	require.NoError(t, <-purge)
	require.Empty(t, traces(t, s))
	require.NoError(t, s.Close())
}

func TestCloseEndsAPurge(t *testing.T) {
	s := open(t, vfs.NewMem(), "data")
	s.snapshots.add() // a reader that never finishes
	purge := startPurge(s)
	requireWaiting(t, purge)
	require.NoError(t, s.Close())
	require.ErrorContains(t, <-purge, "closing")
	require.ErrorContains(t, <-startPurge(s), "closing")
}

func TestPurgeBesideWritesAndCheckpoints(t *testing.T) {
	files := crashfs.New()
	s := open(t, files, "data")
	fill(t, s, 0, 5000)
	var others sync.WaitGroup
	others.Go(func() { fill(t, s, 5000, 30_000) })
	others.Go(func() {
		for i := range 5 {
			require.NoError(t, s.Checkpoint(fmt.Sprint("copy", i)))
		}
	})
	for range 5 {
		fill(t, s, 4000, 4100)
		erase(t, s)
		require.NoError(t, <-startPurge(s))
		require.Empty(t, traces(t, s))
	}
	others.Wait()
	afterPowerLoss := files.CrashClone(vfs.CrashCloneCfg{})
	require.NoError(t, s.Close())

	for dir, end := range map[string]int{"data": 30_000, "copy0": 5000, "copy2": 5000, "copy4": 5000} {
		s = open(t, afterPowerLoss, dir)
		requireHolds(t, s, 4100, end)
		require.NoError(t, s.Close())
	}
}
