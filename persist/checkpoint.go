package persist

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/cockroachdb/pebble/v2"

	"feedline/persist/folders"
)

// partialSuffix marks a checkpoint that is being written. Open refuses such a folder.
const partialSuffix = ".partial"

// Checkpoint writes a data folder that holds every earlier commit to dir, which
// must not exist. The folder appears whole or not at all. On the store's own
// file system its tables are hard links, which take no time or space.
func (s *Store) Checkpoint(dir string) error {
	if _, err := s.fs.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return errors.Join(fmt.Errorf("cannot write a checkpoint to %s, which must not exist", dir), err)
	}
	partial := dir + partialSuffix
	if err := folders.Make(s.fs, s.fs.PathDir(dir)); err != nil {
		return err
	}
	if err := s.copyTo(partial); err != nil {
		return err
	}
	if err := s.fs.Rename(partial, dir); err != nil {
		return errors.Join(err, s.fs.RemoveAll(partial))
	}
	return folders.Sync(s.fs, s.fs.PathDir(dir))
}

// copyTo fails if dir exists, and removes what it wrote after any other failure.
func (s *Store) copyTo(dir string) error {
	defer s.faults.exitOnPanic()
	s.copying.RLock()
	defer s.copying.RUnlock()
	return s.db.Checkpoint(dir, pebble.WithFlushedWAL())
}
