package persist

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/cockroachdb/pebble/v2/vfs"

	"feedline/engine/kv"
)

// NewSpool makes a file in the data folder that has no name, so that it goes with the process.
func (s *Store) NewSpool() (vfs.File, error) {
	if err := s.Deletable(); err != nil {
		return nil, err
	}
	files, path := s.fs.FS, s.fs.PathJoin(s.dir, "spool-"+rand.Text())
	file, err := files.OpenReadWrite(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return nil, err
	}
	if err := files.Remove(path); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Compact frees the space of what has been deleted in a span. A nearly full disk does that by itself, a table at a time.
func (s *Store) Compact(ctx context.Context, span kv.Span) error {
	defer s.faults.exitOnPanic()
	if s.Writable() != nil {
		return nil
	}
	return nameCorruption(s.db.Compact(ctx, span.Lower, span.Upper, false))
}
