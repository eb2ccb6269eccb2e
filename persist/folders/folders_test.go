package folders

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"
)

func TestMadeFoldersAndSyncedNamesOutlastAPowerLoss(t *testing.T) {
	disk := vfs.NewCrashableMem()
	survivors := func() []string {
		names, err := disk.CrashClone(vfs.CrashCloneCfg{}).List("/a/b/c")
		require.NoError(t, err)
		return names
	}
	require.NoError(t, Make(disk, "/a/b/c"))
	require.NoError(t, disk.MkdirAll("/a/b/c/d", 0o700))
	require.Empty(t, survivors())
	require.NoError(t, Sync(disk, "/a/b/c"))
	require.Equal(t, []string{"d"}, survivors())
}

func TestNewFoldersAreTheirOwnersAloneAndOldOnesStayAsTheyAre(t *testing.T) {
	root := t.TempDir()
	require.NoError(t, os.Chmod(root, 0o755))
	require.NoError(t, Make(vfs.Default, root))
	require.NoError(t, Make(vfs.Default, filepath.Join(root, "a", "b")))
	for dir, want := range map[string]fs.FileMode{".": 0o755, "a": 0o700, "a/b": 0o700} {
		info, err := os.Stat(filepath.Join(root, dir))
		require.NoError(t, err)
		require.Equal(t, want, info.Mode().Perm(), dir)
	}
}

func TestAFolderCannotBeMadeUnderAFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	require.ErrorIs(t, Make(vfs.Default, filepath.Join(file, "a")), syscall.ENOTDIR)
}

// unsyncable is a disk on which syncing a folder fails.
type unsyncable struct {
	vfs.FS
	err error
}

func (u unsyncable) OpenDir(name string) (vfs.File, error) {
	folder, err := u.FS.OpenDir(name)
	return unsyncableFolder{folder, u.err}, err
}

type unsyncableFolder struct {
	vfs.File
	err error
}

func (u unsyncableFolder) Sync() error { return u.err }

func TestAFailedSyncIsAnErrorUnlessTheFileSystemHasNone(t *testing.T) {
	require.NoError(t, Make(unsyncable{vfs.NewMem(), &fs.PathError{Op: "sync", Err: syscall.EINVAL}}, "/a"))
	require.ErrorIs(t, Make(unsyncable{vfs.NewMem(), syscall.EIO}, "/a"), syscall.EIO)
	require.ErrorIs(t, Sync(vfs.NewMem(), "/missing"), fs.ErrNotExist)
}
