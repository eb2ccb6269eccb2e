package persist

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"feedline/engine/kv"
	"feedline/persist/crashfs"
)

const testMemoryBytes = 8 << 20

func open(t *testing.T, files vfs.FS, dir string) *Store {
	t.Helper()
	s, err := Open(Options{Dir: dir, FS: files, MemoryBytes: testMemoryBytes})
	require.NoError(t, err)
	return s
}

func key(i int) []byte { return fmt.Appendf(nil, "k%06d", i) }

// value does not compress, so that it can be searched for in files.
func value(i int) []byte {
	v := make([]byte, 200)
	_, _ = rand.NewChaCha8([32]byte{byte(i), byte(i >> 8), byte(i >> 16)}).Read(v)
	return v
}

func write(s *Store, change func(kv.Batch)) error {
	b := s.NewBatch()
	defer b.Close()
	change(b)
	if err := b.Commit(); err != nil {
		return err
	}
	return s.Sync()
}

func fill(t *testing.T, s *Store, from, to int) {
	t.Helper()
	for ; from < to; from += 100 {
		require.NoError(t, write(s, func(b kv.Batch) {
			for i := from; i < min(from+100, to); i++ {
				b.Set(key(i), value(i))
			}
		}))
	}
}

func requireHolds(t *testing.T, r kv.Reader, from, to int) {
	t.Helper()
	for i := from; i < to; i++ {
		got, _, err := r.Get(key(i), nil)
		require.NoError(t, err)
		require.True(t, bytes.Equal(value(i), got), "key %d", i)
	}
}

func readFile(files vfs.FS, path string) []byte {
	file, err := files.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(file)
	return data
}

func requireRefused(t *testing.T, dir, reason string) {
	t.Helper()
	_, err := Open(Options{Dir: dir, MemoryBytes: testMemoryBytes})
	require.ErrorContains(t, err, dir)
	require.ErrorContains(t, err, reason)
	require.NotContains(t, err.Error(), "\n")
}

func TestLockedFolderIsRefused(t *testing.T) {
	dir := t.TempDir()
	s := open(t, nil, dir)
	requireRefused(t, dir, "locked by another process")
	require.NoError(t, s.Close())
	require.NoError(t, open(t, nil, dir).Close())
}

func TestUnknownFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	s := open(t, nil, dir)
	require.NoError(t, write(s, func(b kv.Batch) { b.Set(formatKey, []byte("99")) }))
	require.NoError(t, s.Close())
	requireRefused(t, dir, `storage format "99" is unknown`)
}

func TestAnotherProgramsDatabaseIsRefusedAndNotUpgraded(t *testing.T) {
	for _, format := range []pebble.FormatMajorVersion{pebble.FormatMinSupported, firstPebbleFormat, pebbleFormat} {
		dir := t.TempDir()
		db, err := pebble.Open(dir, &pebble.Options{FormatMajorVersion: format})
		require.NoError(t, err)
		require.NoError(t, db.Set([]byte("theirs"), nil, pebble.Sync))
		require.NoError(t, db.Close())

		requireRefused(t, dir, "no Feedline format version")
		found, err := pebble.Peek(dir, vfs.Default)
		require.NoError(t, err)
		require.Equal(t, format, found.FormatMajorVersion)
	}
}

func TestAFolderOfBackupsOrAMixOfThemIsRefused(t *testing.T) {
	s, backups, mixed := open(t, nil, t.TempDir()), t.TempDir(), t.TempDir()
	latest, err := s.Backups(backups, 1).Save(t.Context(), time.Now())
	require.NoError(t, errors.Join(err, s.Close()))
	requireRefused(t, backups, "copy "+latest+" to a new folder")

	require.NoError(t, os.CopyFS(mixed, os.DirFS(latest)))
	require.NoError(t, os.WriteFile(filepath.Join(mixed, "marker.manifest.000001.MANIFEST-000099"), nil, 0o600))
	requireRefused(t, mixed, "several backups")
	require.NoError(t, open(t, nil, latest).Close())
}

func TestCheckpointHoldsUnsyncedCommitsAndNothingLater(t *testing.T) {
	files := crashfs.New()
	s := open(t, files, "deep/data")
	fill(t, s, 0, 5000)
	b := s.NewBatch()
	b.Set(key(5000), value(5000))
	require.NoError(t, b.Commit())
	b.Close()
	require.NoError(t, s.Checkpoint("copies/one"))
	require.ErrorContains(t, s.Checkpoint("copies/one"), "must not exist")
	fill(t, s, 5001, 5002)
	afterPowerLoss := files.CrashClone(vfs.CrashCloneCfg{})
	require.NoError(t, s.Close())

	for dir, later := range map[string]bool{"copies/one": false, "deep/data": true} {
		s = open(t, afterPowerLoss, dir)
		requireHolds(t, s, 0, 5001)
		_, found, err := s.Get(key(5001), nil)
		require.NoError(t, err)
		require.Equal(t, later, found)
		require.NoError(t, s.Close())
	}
}

func TestFilesThatPebbleWouldDeleteAreRefused(t *testing.T) {
	for _, name := range []string{"20260101.log", "000007.sst"} {
		path := filepath.Join(t.TempDir(), name)
		require.NoError(t, os.WriteFile(path, []byte("theirs"), 0o600))
		requireRefused(t, filepath.Dir(path), name)
		require.FileExists(t, path)
	}
}

func TestPurgeLeavesOtherFilesInTheFolderAlone(t *testing.T) {
	dir, names := t.TempDir(), []string{"server.log", "notes.sst"}
	for _, name := range names {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("theirs"), 0o600))
	}
	s := open(t, nil, dir)
	fill(t, s, 0, 10)
	require.NoError(t, errors.Join(s.Purge([]kv.Span{{Lower: key(0), Upper: key(10)}}), s.Close()))
	for _, name := range names {
		require.FileExists(t, filepath.Join(dir, name))
	}
}

func TestUnfinishedCheckpointIsRefused(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "copy"+partialSuffix)
	require.NoError(t, os.Mkdir(dir, 0o700))
	requireRefused(t, dir, "unfinished backup")
}
