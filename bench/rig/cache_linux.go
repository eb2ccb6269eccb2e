package rig

import (
	"os"

	"golang.org/x/sys/unix"
)

func dropCache(file *os.File) error { return unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED) }
