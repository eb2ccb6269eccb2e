//go:build !linux

package persist

import "github.com/cockroachdb/pebble/v2/vfs"

func syncingAside(file vfs.File) vfs.File { return file }
