package persist

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var backupTime = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

func openUntilEnd(t *testing.T, dir string) *Store {
	s := open(t, nil, dir)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

// save keeps one backup. Its clock stands still, so every store asks for the same name.
func save(t *testing.T, s *Store, dir string) string {
	t.Helper()
	path, err := s.Backups(dir, 1).Save(t.Context(), backupTime)
	require.NoError(t, err)
	return path
}

func requireFolderHolds(t *testing.T, dir string, paths ...string) {
	t.Helper()
	found, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(t, err)
	require.ElementsMatch(t, paths, found)
}

func TestAStorePrunesItsBackupsAfterARestartAndAMove(t *testing.T) {
	data, moved, dir := t.TempDir(), filepath.Join(t.TempDir(), "moved"), t.TempDir()
	s := open(t, nil, data)
	save(t, s, dir)
	require.NoError(t, os.Mkdir(s.Backups(dir, 1).partial(), 0o700)) // as a crash leaves it
	require.NoError(t, s.Close())
	require.NoError(t, os.Rename(data, moved))
	requireFolderHolds(t, dir, save(t, openUntilEnd(t, moved), dir))
}

func TestStoresThatShareAFolderPruneOnlyTheirOwn(t *testing.T) {
	data, restored, copied, dir := t.TempDir(), t.TempDir(), t.TempDir(), t.TempDir()
	s := open(t, nil, data)
	latest := []string{save(t, s, dir)}
	require.NoError(t, s.Close())
	require.NoError(t, os.CopyFS(restored, os.DirFS(latest[0])))
	require.NoError(t, os.CopyFS(copied, os.DirFS(data)))
	require.NoError(t, os.RemoveAll(data))

	for _, folder := range []string{data, restored, copied} {
		other := openUntilEnd(t, folder)
		at, err := other.Backups(dir, 1).Latest()
		require.NoError(t, err)
		require.Zero(t, at)
		save(t, other, dir)
		latest = append(latest, save(t, other, dir))
		requireFolderHolds(t, dir, latest...)
	}
}

func TestABackupThatWasServedIsNeverPruned(t *testing.T) {
	dir := t.TempDir()
	maker := openUntilEnd(t, t.TempDir())
	served := save(t, maker, dir)
	s := open(t, nil, served)
	fill(t, s, 0, 10)
	save(t, s, dir)
	own := save(t, s, dir)
	requireFolderHolds(t, dir, served, own, save(t, maker, dir))
	require.NoError(t, s.Close())
	requireFolderHolds(t, dir, served, own, save(t, maker, dir))
	requireHolds(t, openUntilEnd(t, served), 0, 10)
}

func TestPruningLeavesWhatOthersPutInTheFolder(t *testing.T) {
	dir, elsewhere := t.TempDir(), filepath.Join(t.TempDir(), "moved")
	s := openUntilEnd(t, t.TempDir())
	unmarked, partial := filepath.Join(dir, "20200101T000000.000Z"), filepath.Join(dir, "20200102T000000.000Z.partial")
	require.NoError(t, s.Checkpoint(unmarked))
	require.NoError(t, os.Mkdir(partial, 0o700))

	linked, copied := save(t, s, dir), filepath.Join(dir, "20200103T000000.000Z")
	require.NoError(t, os.CopyFS(copied, os.DirFS(linked)))
	require.NoError(t, os.Rename(linked, elsewhere))
	require.NoError(t, os.Symlink(elsewhere, linked))

	addedTo := save(t, s, dir)
	require.NoError(t, os.Mkdir(filepath.Join(addedTo, "mine"), 0o700))
	save(t, s, dir)
	requireFolderHolds(t, dir, unmarked, partial, linked, copied, addedTo, save(t, s, dir))
}

func TestBackupsArePrivateInAFolderThatIsNot(t *testing.T) {
	data, dir := t.TempDir(), t.TempDir()
	s := openUntilEnd(t, data)
	fill(t, s, 0, 10)
	require.NoError(t, s.db.Flush())
	tables, err := s.list(".sst")
	require.NoError(t, err)
	require.NoError(t, os.Chmod(filepath.Join(data, tables[0]), 0o644))
	require.NoError(t, os.Chmod(dir, 0o755))
	require.NoError(t, filepath.Walk(save(t, s, dir), func(path string, info fs.FileInfo, err error) error {
		require.NoError(t, err)
		require.Zero(t, info.Mode().Perm()&0o077, path)
		return nil
	}))
}
