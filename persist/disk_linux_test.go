package persist

import (
	"errors"
	"os"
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

func TestASyncThatTheKernelRefusesFails(t *testing.T) {
	unsyncable, err := vfs.Default.Open("/proc/self/stat")
	require.NoError(t, err)
	defer unsyncable.Close()
	require.ErrorIs(t, syncingAside(unsyncable).SyncData(), syscall.EINVAL)
}

// No sync can be made to fail without a failing disk. A read into no buffer is also taken, and fails later.
func TestARequestThatFailsAfterItWasTakenFails(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte("text"), 0o600))
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	s := syncers.take()
	if s == nil {
		t.Skip("this kernel has no asynchronous I/O")
	}
	const aioRead = 0
	s.request.length = 1
	defer func() { s.request.length = 0 }()
	taken, err := s.run(aioRead, file.Fd())
	require.True(t, taken)
	require.ErrorIs(t, err, syscall.EFAULT)
}
