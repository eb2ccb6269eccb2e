package persist

import (
	"errors"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

func TestSyncsOfManyFilesAtOnceEachFinish(t *testing.T) {
	var group errgroup.Group
	for _, name := range []string{"a", "b", "c", "d"} {
		file, err := Disk.Create(filepath.Join(t.TempDir(), name), flushCategory)
		require.NoError(t, err)
		defer file.Close()
		group.Go(func() error {
			for size := range int64(20) {
				_, err := file.Write([]byte(name))
				require.NoError(t, errors.Join(err, file.SyncData()))
				info, err := file.Stat()
				require.NoError(t, err)
				require.Equal(t, size+1, info.Size())
			}
			return file.Sync()
		})
	}
	require.NoError(t, group.Wait())
}

func TestASyncThatFailsSaysSo(t *testing.T) {
	file, err := Disk.Create(filepath.Join(t.TempDir(), "log"), vfs.WriteCategoryUnspecified)
	require.NoError(t, err)
	defer file.Close()
	// A file in /proc has a sync that the kernel refuses.
	unsyncable, err := vfs.Default.Open("/proc/self/stat")
	require.NoError(t, err)
	defer unsyncable.Close()
	require.ErrorIs(t, syncingAside(unsyncable).SyncData(), syscall.EINVAL)
	require.NoError(t, file.SyncData())
}
