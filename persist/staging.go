package persist

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// stagingFolder, in the data folder, holds a checkpoint while it is uploaded. Open removes what a crash left of it.
const stagingFolder = "upload" + partialSuffix

// Staged is a checkpoint to copy elsewhere. A store has one at a time.
type Staged struct {
	// Files make a data folder. A table never changes, and keeps its name, size and time from one checkpoint to the next.
	Files []StagedFile

	fs  vfs.FS
	dir string
}

// StagedFile describes a file of a checkpoint.
type StagedFile struct {
	Name     string `json:"name"`
	Bytes    int64  `json:"bytes"`
	Modified int64  `json:"modified"` // in Unix nanoseconds
}

// IsTable reports whether the file is one that never changes.
func (f StagedFile) IsTable() bool { return strings.HasSuffix(f.Name, ".sst") }

// Stage freezes every earlier commit. It flushes them to tables and leaves out
// the log, which is recycled and so is large however little was written.
func (s *Store) Stage(ctx context.Context) (_ *Staged, err error) {
	staged := &Staged{fs: s.fs, dir: s.fs.PathJoin(s.dir, stagingFolder)}
	if err := errors.Join(staged.Close(), s.flush(ctx)); err != nil {
		return nil, err
	}
	if err := s.copyTo(staged.dir); err != nil {
		return nil, err
	}
	if err := staged.describe(); err != nil {
		return nil, errors.Join(err, staged.Close())
	}
	return staged, nil
}

func (s *Staged) describe() error {
	names, err := s.fs.List(s.dir)
	if err != nil {
		return err
	}
	slices.Sort(names)
	for _, name := range names {
		var info fs.FileInfo
		if strings.HasSuffix(name, ".log") {
			err = s.Release(name)
		} else if info, err = s.fs.Stat(s.fs.PathJoin(s.dir, name)); err == nil {
			s.Files = append(s.Files, StagedFile{name, info.Size(), info.ModTime().UnixNano()})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// StagedReader gives way to clients between reads.
type StagedReader interface {
	io.ReaderAt
	io.Closer
}

// Open reads one of the files.
func (s *Staged) Open(name string) (StagedReader, error) {
	return s.fs.Open(s.fs.PathJoin(s.dir, name), vfs.SequentialReadsOption)
}

// Release drops a file that has been copied, which frees its space if a compaction has replaced it.
func (s *Staged) Release(name string) error { return s.fs.Remove(s.fs.PathJoin(s.dir, name)) }

// Close drops all the files.
func (s *Staged) Close() error { return s.fs.RemoveAll(s.dir) }
