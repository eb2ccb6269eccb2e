package persist

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"feedline/engine/kv"
	"feedline/persist/crashfs"
)

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, time.Minute, 5*time.Millisecond)
}

// failing fails one kind of operation on files with a suffix, while on is set.
func failing(files vfs.FS, on *atomic.Bool, suffix string, kind errorfs.OpKind) vfs.FS {
	return crashfs.Inject(files, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if on.Load() && op.Kind == kind && strings.HasSuffix(op.Path, suffix) {
			return syscall.EIO
		}
		return nil
	}))
}

func TestFailingFlushRefusesWritesUntilItSucceeds(t *testing.T) {
	var broken atomic.Bool
	s := open(t, failing(vfs.NewMem(), &broken, ".sst", errorfs.OpFileWrite), "data")
	fill(t, s, 0, 100)
	broken.Store(true)
	_, err := s.db.AsyncFlush()
	require.NoError(t, err)
	eventually(t, func() bool { return s.Writable() != nil })
	require.ErrorContains(t, s.Writable(), "input/output error")
	require.Error(t, s.Deletable())
	requireHolds(t, s, 0, 100)

	broken.Store(false)
	eventually(t, func() bool { return s.Writable() == nil })
	require.NoError(t, s.Close())
}

var logFaults = map[string]errorfs.OpKind{
	"write": errorfs.OpFileWrite, "sync": errorfs.OpFileSyncData, "create": errorfs.OpCreate,
}

func TestFailedLogWriteEndsTheProcessUnacknowledged(t *testing.T) {
	if fault := os.Getenv("PERSIST_TEST_FAULT"); fault != "" {
		writeUntilFault(t, os.Getenv("PERSIST_TEST_DIR"), logFaults[fault])
		return
	}
	for fault := range logFaults {
		dir := t.TempDir()
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "PERSIST_TEST_FAULT="+fault, "PERSIST_TEST_DIR="+dir)
		output, _ := child.CombinedOutput()
		require.Equal(t, 1, child.ProcessState.ExitCode(), "%s: %s", fault, output)
		require.Contains(t, string(output), "storage failed")
		require.NotContains(t, string(output), "recovered")

		acknowledged := bytes.Count(output, []byte("acknowledged\n"))
		if fault == "write" || fault == "sync" {
			require.Equal(t, 1, acknowledged)
		}
		s := open(t, nil, dir)
		requireHolds(t, s, 0, acknowledged*100)
		require.NoError(t, s.Close())
	}
}

// writeUntilFault recovers from panics as a connection does.
func writeUntilFault(t *testing.T, dir string, kind errorfs.OpKind) {
	defer func() { fmt.Println("recovered", recover()) }()
	var broken atomic.Bool
	s, err := Open(Options{
		Dir: dir, FS: failing(vfs.Default, &broken, ".log", kind), Logger: zerolog.New(os.Stdout), MemoryBytes: testMemoryBytes,
	})
	require.NoError(t, err)
	for i := range 1000 {
		fill(t, s, i*100, i*100+100)
		fmt.Println("acknowledged")
		broken.Store(true)
	}
}

// damage flips a byte of the largest file that matches, and returns the file's name.
func damage(t *testing.T, dir, pattern string, at func(size int) int) string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, pattern))
	require.NoError(t, err)
	var path string
	var data []byte
	for _, candidate := range paths {
		if content := readFile(vfs.Default, candidate); len(content) > len(data) {
			path, data = candidate, content
		}
	}
	data[at(len(data))] ^= 0x55
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return filepath.Base(path)
}

func middle(size int) int { return size / 2 }

func TestCorruptTableIsNamedAndNeverServed(t *testing.T) {
	dir := t.TempDir()
	s := open(t, nil, dir)
	fill(t, s, 0, 500)
	require.NoError(t, s.Close())
	name := damage(t, dir, "*.sst", middle)

	s = open(t, nil, dir)
	failed := 0
	for i := range 500 {
		if _, _, err := s.Get(key(i), nil); err != nil {
			require.ErrorContains(t, err, name+" is corrupt")
			failed++
		} else {
			requireHolds(t, s, i, i+1)
		}
	}
	require.NotZero(t, failed)

	it, err := s.Scan(key(0), kv.End([]byte("k")))
	require.NoError(t, err)
	for i, more := 0, it.First(); more; i, more = i+1, it.Next() {
		require.Equal(t, key(i), it.Key())
	}
	require.ErrorContains(t, it.Close(), name+" is corrupt")
	require.NoError(t, s.Close())
}

func TestCorruptLogIsNamed(t *testing.T) {
	s := open(t, nil, t.TempDir())
	fill(t, s, 0, 500)
	dir := filepath.Join(t.TempDir(), "copy")
	require.NoError(t, s.Checkpoint(dir))
	require.NoError(t, s.Close())
	requireRefused(t, dir, damage(t, dir, "*.log", func(int) int { return 1000 })+" is corrupt")
}

func TestCorruptManifestIsNamed(t *testing.T) {
	dir := t.TempDir()
	s := open(t, nil, dir)
	for i := range 4 {
		fill(t, s, i, i+1)
		require.NoError(t, s.db.Flush())
	}
	require.NoError(t, s.Close())
	requireRefused(t, dir, damage(t, dir, "MANIFEST-*", middle)+" is corrupt")
}

func TestMissingTableIsNamed(t *testing.T) {
	dir := t.TempDir()
	s := open(t, nil, dir)
	fill(t, s, 0, 10)
	require.NoError(t, s.Close())
	tables, err := filepath.Glob(filepath.Join(dir, "*.sst"))
	require.NoError(t, err)
	require.NoError(t, os.Remove(tables[0]))
	requireRefused(t, dir, filepath.Base(tables[0]))
}
