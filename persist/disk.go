package persist

import (
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"

	"feedline/engine/pace"
)

// Disk is the real file system, used so that neither a compaction nor a sync keeps clients from a processor.
var Disk vfs.FS = disk{vfs.Default}

type disk struct{ vfs.FS }

func (d disk) Unwrap() vfs.FS { return d.FS }

func (d disk) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := d.FS.Create(name, category)
	if err != nil {
		return nil, err
	}
	if category == flushCategory || category == compactionCategory {
		return &pacedFile{File: syncingAside(file)}, nil
	}
	return syncingAside(file), nil
}

func (d disk) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := d.FS.ReuseForWrite(old, name, category)
	if err != nil {
		return nil, err
	}
	return syncingAside(file), nil
}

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
		return &pacedFile{File: file}, nil
	}
	return file, err
}

// What Pebble calls its writes of tables.
const (
	flushCategory      vfs.DiskWriteCategory = "pebble-memtable-flush"
	compactionCategory vfs.DiskWriteCategory = "pebble-compaction"
)

// pacedFile is a table that one goroutine goes through a block at a time.
type pacedFile struct {
	vfs.File
	pacer pace.Pacer
}

func (f *pacedFile) Write(p []byte) (int, error) {
	f.pacer.Step()
	return f.File.Write(p)
}

func (f *pacedFile) ReadAt(p []byte, offset int64) (int, error) {
	f.pacer.Step()
	return f.File.ReadAt(p, offset)
}
