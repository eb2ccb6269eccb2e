// Package folders makes changes to folders outlast a power loss.
package folders

import (
	"errors"
	"io/fs"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// Make creates a folder and any missing ones above it, for their owner alone.
func Make(files vfs.FS, dir string) error {
	parent := files.PathDir(dir)
	if _, err := files.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return err
	}
	if err := Make(files, parent); err != nil {
		return err
	}
	if err := files.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return Sync(files, parent)
}

// Sync makes a folder's list of names durable.
func Sync(files vfs.FS, dir string) error {
	folder, err := files.OpenDir(dir)
	if err != nil {
		return err
	}
	if err = folder.Sync(); errors.Is(err, syscall.EINVAL) { // some network file systems cannot, and need not
		err = nil
	}
	return errors.Join(err, folder.Close())
}
