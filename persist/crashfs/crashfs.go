// Package crashfs is a disk in memory for tests, which can be copied as a power cut would leave it,
// also while a store writes to it.
package crashfs

import (
	"io"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// FS is Pebble's crashable MemFS without its deadlock. There, Link, Lock and ReuseForWrite take
// a read lock twice, so a CrashClone that arrives between the two stops both for good.
type FS struct {
	*vfs.MemFS
	cloning sync.RWMutex
}

// New returns an empty disk.
func New() *FS { return &FS{MemFS: vfs.NewCrashableMem()} }

// CrashClone copies what was synced, and the given share of the rest.
func (f *FS) CrashClone(unsynced vfs.CrashCloneCfg) *FS {
	f.cloning.Lock()
	defer f.cloning.Unlock()
	return &FS{MemFS: f.MemFS.CrashClone(unsynced)}
}

func (f *FS) Link(old, name string) error {
	f.cloning.RLock()
	defer f.cloning.RUnlock()
	return f.MemFS.Link(old, name)
}

func (f *FS) Lock(name string) (io.Closer, error) {
	f.cloning.RLock()
	defer f.cloning.RUnlock()
	return f.MemFS.Lock(name)
}

func (f *FS) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	f.cloning.RLock()
	defer f.cloning.RUnlock()
	return f.MemFS.ReuseForWrite(old, name, category)
}
