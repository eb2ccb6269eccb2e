package persist

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"feedline/persist/folders"
)

// restoreFolder, in a data folder, holds a restore until it is whole. Open refuses a folder that has one.
const restoreFolder = "restore" + partialSuffix

// lockFile is the name that Pebble locks.
const lockFile = "LOCK"

// CheckVacant refuses a folder that holds anything but what a new file system, or a killed restore, leaves.
func CheckVacant(dir string) error {
	names, err := Disk.List(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == lockFile || name == restoreFolder || name == "lost+found" })
	if len(names) > 0 {
		return fmt.Errorf("%s is not empty: it holds %s; restore into a new or empty folder", dir, slices.Min(names))
	}
	return err
}

// Restore makes a data folder in a vacant dir, of the files that fill writes and syncs in the folder it is given.
// That one lies inside dir, which may be a mount point and so cannot be renamed into place.
func Restore(dir string, fill func(folder string) error) error {
	if err := CheckVacant(dir); err != nil {
		return err
	}
	_, absent := os.Lstat(dir)
	if err := folders.Make(Disk, dir); err != nil {
		return err
	}
	lock, err := lockFolder(Disk, dir)
	if err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	defer lock.Close()
	if err := CheckVacant(dir); err != nil { // a server may have come and gone before the lock
		return err
	}
	partial := filepath.Join(dir, restoreFolder)
	if err = errors.Join(os.RemoveAll(partial), folders.Make(Disk, partial)); err == nil {
		err = fill(partial)
	}
	if err == nil {
		return moveUp(partial, dir)
	}
	err = errors.Join(err, os.RemoveAll(partial), os.Remove(filepath.Join(dir, lockFile)))
	if absent != nil {
		err = errors.Join(err, os.Remove(dir))
	}
	return err
}

// moveUp removes the inner folder last, so that no server starts on some of its files.
func moveUp(inner, dir string) error {
	names, err := Disk.List(inner)
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := os.Rename(filepath.Join(inner, name), filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	if err := folders.Sync(Disk, dir); err != nil {
		return err
	}
	return errors.Join(os.Remove(inner), folders.Sync(Disk, dir))
}
