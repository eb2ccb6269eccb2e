package persist

import (
	"syscall"
	_ "unsafe" // for go:linkname

	"github.com/cockroachdb/pebble/v2/vfs"
)

// syncingAside has a file's syncs give up the processor first. In an ordinary
// system call a busy runtime keeps it for up to 20 ms, and on one core every
// read would wait for the disk.
func syncingAside(file vfs.File) vfs.File { return asideFile{file, file.Fd()} }

type asideFile struct {
	vfs.File
	fd uintptr
}

func (f asideFile) Sync() error     { return f.call(syscall.SYS_FSYNC) }
func (f asideFile) SyncData() error { return f.call(syscall.SYS_FDATASYNC) }

func (f asideFile) call(trap uintptr) error {
	errno := syscall.EINTR
	for errno == syscall.EINTR {
		errno = blockingCall(trap, f.fd)
	}
	if errno != 0 {
		return errno
	}
	return nil
}

// blockingCall runs without a processor, so it may neither grow its stack nor be instrumented.
//
//go:nosplit
//go:norace
func blockingCall(trap, fd uintptr) syscall.Errno {
	entersyscallblock()
	_, _, errno := syscall.RawSyscall6(trap, fd, 0, 0, 0, 0, 0)
	exitsyscall()
	return errno
}

// The runtime has promised to keep these two: https://go.dev/issue/67401.

//go:linkname entersyscallblock runtime.entersyscallblock
func entersyscallblock()

//go:linkname exitsyscall runtime.exitsyscall
func exitsyscall()
