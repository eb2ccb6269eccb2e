package persist

import (
	"cmp"
	"os"
	"sync"
	"syscall"
	"unsafe"

	"github.com/cockroachdb/pebble/v2/vfs"
	"golang.org/x/sys/unix"
)

// syncingAside has the kernel sync a file in the background, while the goroutine
// waits in the network poller. In an ordinary system call a busy runtime keeps the
// processor for up to 20 ms, and on one core every read would wait for the disk.
// On one core it gains 10% on a mix of pages and publishes, and 7% on publishes.
func syncingAside(file vfs.File) vfs.File { return asideFile{file} }

type asideFile struct{ vfs.File }

// From linux/aio_abi.h.
const (
	aioFsync, aioFdatasync = 2, 3
	aioSignalEventFD       = 1
)

type aioRequest struct {
	_       [2]uint64
	opcode  uint16
	_       int16
	fd      uint32
	_       uint64
	length  uint64 // 0 for a sync
	_       [2]uint64
	flags   uint32
	eventFD uint32
}

type aioEvent struct {
	_      [2]uint64
	result int64
	_      int64
}

func (f asideFile) Sync() error     { return f.sync(aioFsync, f.File.Sync) }
func (f asideFile) SyncData() error { return f.sync(aioFdatasync, f.File.SyncData) }

// sync makes the ordinary call if the kernel or a sandbox does not take the request.
func (f asideFile) sync(opcode uint16, ordinary func() error) error {
	s := syncers.take()
	if s == nil {
		return ordinary()
	}
	taken, err := s.run(opcode, f.Fd())
	if !taken {
		return ordinary()
	}
	return err
}

// syncer runs one sync at a time.
type syncer struct {
	context uintptr
	done    syscall.RawConn // an event counter, which wakes the poller each time that it grows
	request aioRequest
}

// run reports whether the kernel took the request, and what came of it. It gives up the syncer.
func (s *syncer) run(opcode uint16, fd uintptr) (taken bool, _ error) {
	s.request.opcode, s.request.fd = opcode, uint32(fd)
	request := &s.request
	var event aioEvent
	var noWait unix.Timespec
	var lost error // then the request may still be in flight, and the syncer is never used again
	err := s.done.Read(func(uintptr) (finished bool) {
		if !taken {
			n, _, _ := unix.RawSyscall(unix.SYS_IO_SUBMIT, s.context, 1, uintptr(unsafe.Pointer(&request)))
			taken = n == 1
			return !taken
		}
		n, _, errno := unix.RawSyscall6(unix.SYS_IO_GETEVENTS, s.context, 0, 1,
			uintptr(unsafe.Pointer(&event)), uintptr(unsafe.Pointer(&noWait)), 0)
		if errno != 0 && errno != unix.EINTR { // that one comes only while there is no event
			lost = errno
		}
		return n == 1 || lost != nil
	})
	if err != nil || lost != nil {
		return taken, cmp.Or(err, lost)
	}
	if syncers.give(s); event.result < 0 {
		return taken, syscall.Errno(-event.result)
	}
	return taken, nil
}

// syncers keeps as many as have been in use at once, since ending one takes the kernel milliseconds.
var syncers syncerPool

type syncerPool struct {
	lock sync.Mutex
	idle []*syncer
}

func (p *syncerPool) give(s *syncer) {
	p.lock.Lock()
	defer p.lock.Unlock()
	p.idle = append(p.idle, s)
}

// take returns nil if none can be made.
func (p *syncerPool) take() (s *syncer) {
	p.lock.Lock()
	defer p.lock.Unlock()
	if n := len(p.idle); n > 0 {
		s, p.idle = p.idle[n-1], p.idle[:n-1]
		return s
	}
	fd, err := unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	if err != nil {
		return nil
	}
	counter := os.NewFile(uintptr(fd), "syncs")
	s = &syncer{request: aioRequest{flags: aioSignalEventFD, eventFD: uint32(fd)}}
	if s.done, err = counter.SyscallConn(); err == nil {
		if _, _, errno := unix.Syscall(unix.SYS_IO_SETUP, 1, uintptr(unsafe.Pointer(&s.context)), 0); errno == 0 {
			return s
		}
	}
	_ = counter.Close() // nothing was written to it
	return nil
}
