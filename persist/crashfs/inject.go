package crashfs

import (
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

// Inject is errorfs.Wrap that also shows the injector the writes to a recycled log, which that leaves out.
func Inject(files vfs.FS, injector errorfs.Injector) vfs.FS {
	return injected{errorfs.Wrap(files, injector), injector}
}

type injected struct {
	*errorfs.FS
	injector errorfs.Injector
}

func (f injected) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := f.FS.ReuseForWrite(old, name, category)
	if err != nil {
		return nil, err
	}
	return errorfs.WrapFile(file, f.injector), nil
}
