package persist

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"feedline/engine/kv"
)

// replaceTableBytes is where ReplaceWith starts another table, which bounds the
// index and filter that the writer holds in memory.
const replaceTableBytes = 16 << 20

// ReplaceWith makes a span hold exactly what source has in it. Readers and a
// crash see all of the change or none, and it is durable on return. It builds
// tables in scratch, an empty folder on the store's file system.
func (s *Store) ReplaceWith(source kv.Reader, span kv.Span, scratch string) (err error) {
	if err := os.MkdirAll(scratch, 0o700); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	it, err := source.Scan(span.Lower, span.Upper)
	if err != nil {
		return err
	}
	var paths []string
	for rest := span; err == nil && !bytes.Equal(rest.Lower, rest.Upper); {
		paths = append(paths, filepath.Join(scratch, fmt.Sprintf("%d.sst", len(paths))))
		rest.Lower, err = s.writeTable(paths[len(paths)-1], it, rest)
	}
	if err := errors.Join(err, it.Close()); err != nil {
		return err
	}
	return s.db.Ingest(context.Background(), paths)
}

// writeTable replaces the start of a span, and returns where it stopped. A
// table's range deletion hides older tables' keys but not its own.
func (s *Store) writeTable(path string, it kv.Iterator, span kv.Span) (end []byte, err error) {
	file, err := Disk.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return nil, err
	}
	options := &pebble.Options{}
	options.Levels[0].FilterPolicy = keyFilter
	options.EnsureDefaults()
	w := sstable.NewWriter(objstorageprovider.NewFileWritable(file), options.MakeWriterOptions(0, s.db.TableFormat()))
	defer func() { err = errors.Join(err, w.Close()) }()

	end = span.Upper
	for size, more := 0, it.SeekGE(span.Lower); more; more = it.Next() {
		if size >= replaceTableBytes {
			end = bytes.Clone(it.Key())
			break
		}
		value, err := it.ValueAndErr()
		if err != nil {
			return nil, err
		}
		if err := w.Set(it.Key(), value); err != nil {
			return nil, err
		}
		size += len(it.Key()) + len(value)
	}
	return end, errors.Join(it.Error(), w.DeleteRange(span.Lower, end))
}

// DiskBytes estimates the size of the tables that hold a span.
func (s *Store) DiskBytes(span kv.Span) (uint64, error) {
	return s.db.EstimateDiskUsage(span.Lower, span.Upper)
}
