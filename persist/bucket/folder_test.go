//go:build unix

package bucket

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// A named pipe with no writer blocks whoever opens it, as a dead mount does.
func TestReadsOfAFolderThatHangsEndWithTheirContextAndRecover(t *testing.T) {
	root := t.TempDir()
	store, err := Open(t.Context(), "file://"+root)
	require.NoError(t, err)
	require.NoError(t, store.Put(t.Context(), "sound", []byte("text")))
	require.NoError(t, syscall.Mkfifo(filepath.Join(root, "stuck"), 0o600))
	reads := store.(folder).reads
	require.True(t, reads.TryAcquire(maxFolderReads-1))

	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for reads.TryAcquire(1) { // until the read has the last place
			reads.Release(1)
			runtime.Gosched()
		}
		cancel()
	}()
	_, err = store.Get(ctx, "stuck")
	require.ErrorIs(t, err, context.Canceled)
	_, err = store.Get(ctx, "sound")
	require.ErrorIs(t, err, context.Canceled)

	writer, err := os.OpenFile(filepath.Join(root, "stuck"), os.O_RDWR, 0)
	require.NoError(t, err)
	defer writer.Close()
	data, err := store.Get(t.Context(), "sound")
	require.NoError(t, err)
	require.Equal(t, "text", string(data))
}
