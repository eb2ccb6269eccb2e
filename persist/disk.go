package persist

import (
	"bufio"
	"errors"
	"os"
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"

	"feedline/engine/pace"
)

// Disk is the real file system, used so that neither a compaction nor a sync keeps clients from a processor.
// What it creates is for the owner alone, even in a folder that others can read.
var Disk vfs.FS = disk{vfs.Default}

type disk struct{ vfs.FS }

func (d disk) Unwrap() vfs.FS { return d.FS }

func (d disk) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := d.FS.Create(name, category)
	if err != nil {
		return nil, err
	}
	makePrivate(name)
	if category == flushCategory || category == compactionCategory {
		return &tableWriter{File: syncingAside(file), buffer: bufio.NewWriterSize(file, tableBufferBytes)}, nil
	}
	return syncingAside(file), nil
}

func (d disk) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := d.FS.ReuseForWrite(old, name, category)
	if err != nil {
		return nil, err
	}
	makePrivate(name)
	return syncingAside(file), nil
}

func (d disk) Link(old, name string) error {
	makePrivate(old)
	return d.FS.Link(old, name)
}

func (d disk) MkdirAll(dir string, _ os.FileMode) error { return d.FS.MkdirAll(dir, 0o700) }

// makePrivate ignores a failure, because some file systems have no modes to set.
func makePrivate(name string) { _ = os.Chmod(name, 0o600) }

func (d disk) OpenDir(name string) (vfs.File, error) {
	file, err := d.FS.OpenDir(name)
	if err != nil {
		return nil, err
	}
	return syncingAside(file), nil
}

// Open paces a compaction's input too, since one that drops what it reads writes little.
func (d disk) Open(name string, options ...vfs.OpenOption) (vfs.File, error) {
	file, err := d.FS.Open(name, options...)
	if err == nil && slices.Contains(options, vfs.SequentialReadsOption) {
		return &tableReader{File: file}, nil
	}
	return file, err
}

// What Pebble calls its writes of tables.
const (
	flushCategory      vfs.DiskWriteCategory = "pebble-memtable-flush"
	compactionCategory vfs.DiskWriteCategory = "pebble-compaction"
)

// tableBufferBytes gathers Pebble's writes of one block each, and is still copied within a slice.
const tableBufferBytes = 64 << 10

// tableWriter is the output of a flush or a compaction.
type tableWriter struct {
	vfs.File
	buffer *bufio.Writer
	pacer  pace.Pacer
}

func (t *tableWriter) Write(p []byte) (int, error) {
	t.pacer.Step()
	return t.buffer.Write(p)
}

func (t *tableWriter) Sync() error     { return errors.Join(t.buffer.Flush(), t.File.Sync()) }
func (t *tableWriter) SyncData() error { return errors.Join(t.buffer.Flush(), t.File.SyncData()) }
func (t *tableWriter) Close() error    { return errors.Join(t.buffer.Flush(), t.File.Close()) }

// tableReader is a table that a compaction or a long scan reads through.
type tableReader struct {
	vfs.File
	pacer pace.Pacer
}

func (t *tableReader) ReadAt(p []byte, offset int64) (int, error) {
	t.pacer.Step()
	return t.File.ReadAt(p, offset)
}
