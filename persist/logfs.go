package persist

import (
	"errors"
	"io/fs"
	"strings"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"

	"feedline/persist/folders"
)

// logCategory is what Pebble calls the writes to its log.
const logCategory vfs.DiskWriteCategory = "pebble-wal"

// logFS watches Pebble's log files, and lets a purge take them out of recycling.
// Between purges they are recycled as usual, which spares each sync a metadata write.
// It also keeps compactions from the space that the log needs.
type logFS struct {
	vfs.FS
	faults *faults
	space  *space
	lock   sync.Mutex
	paused bool
}

func (f *logFS) Unwrap() vfs.FS { return f.FS }

func (f *logFS) setRecycling(on bool) {
	f.lock.Lock()
	defer f.lock.Unlock()
	f.paused = !on
}

// ReuseForWrite may, by its contract, create a new file in place of the old one.
func (f *logFS) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	f.lock.Lock()
	defer f.lock.Unlock()
	if _, err := f.Stat(old); err == nil && !f.paused {
		return f.watch(f.FS.ReuseForWrite(old, name, category))
	}
	if err := f.removeIfThere(old); err != nil {
		return f.watch(nil, err)
	}
	return f.Create(name, category)
}

func (f *logFS) removeIfThere(name string) error {
	if err := f.Remove(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (f *logFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if category == compactionCategory {
		if err := f.space.admitCompaction(); err != nil {
			return nil, err
		}
	}
	file, err := f.FS.Create(name, category)
	if category == logCategory {
		return f.watch(file, err)
	}
	// Pebble syncs the folder once for a new manifest and the marker that names it.
	// A power cut before that could keep the marker alone, and the store would not open.
	if err == nil && strings.HasPrefix(f.PathBase(name), "MANIFEST-") {
		if err := folders.Sync(f.FS, f.PathDir(name)); err != nil {
			return nil, errors.Join(err, file.Close())
		}
	}
	return file, err
}

func (f *logFS) watch(file vfs.File, err error) (vfs.File, error) {
	return logFile{file, f.faults}, f.faults.exitOn(err)
}

// logFile ends the process, with the reason, at its first failure. Pebble would
// go on until a later call, and may then crash in a way that hides the cause.
type logFile struct {
	vfs.File
	faults *faults
}

func (l logFile) Sync() error     { return l.faults.exitOn(l.File.Sync()) }
func (l logFile) SyncData() error { return l.faults.exitOn(l.File.SyncData()) }
func (l logFile) Close() error    { return l.faults.exitOn(l.File.Close()) }

func (l logFile) Write(p []byte) (int, error) {
	n, err := l.File.Write(p)
	return n, l.faults.exitOn(err)
}
