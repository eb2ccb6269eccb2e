package poller

import (
	"cmp"
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// pollEvents is how many connections one look wakes.
const pollEvents = 256

// Poller is an epoll instance, which one goroutine waits on.
type Poller struct {
	file *os.File
	raw  syscall.RawConn
}

// New returns a poller that watches nothing.
func New() (*Poller, error) {
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, err
	}
	if err := unix.SetNonblock(fd, true); err != nil { // so that Go's poller takes it
		return nil, errors.Join(err, unix.Close(fd))
	}
	p := &Poller{file: os.NewFile(uintptr(fd), "epoll")}
	p.raw, err = p.file.SyscallConn()
	return p, err
}

// Watch has a socket reported once, when it has input or has ended. Closing it ends the watch.
func (p *Poller) Watch(socket syscall.RawConn, id int64) (failure error) {
	event := unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLRDHUP | unix.EPOLLONESHOT, Fd: int32(id), Pad: int32(id >> 32)}
	var closed error
	err := p.raw.Control(func(epoll uintptr) {
		closed = socket.Control(func(fd uintptr) {
			if failure = unix.EpollCtl(int(epoll), unix.EPOLL_CTL_MOD, int(fd), &event); errors.Is(failure, unix.ENOENT) {
				failure = unix.EpollCtl(int(epoll), unix.EPOLL_CTL_ADD, int(fd), &event)
			}
		})
	})
	if errors.Is(failure, unix.EEXIST) { // it has woken and parked again meanwhile
		return nil
	}
	return cmp.Or(err, closed, failure)
}

// Run reports connections by their ids until the poller is closed.
func (p *Poller) Run(report func(id int64)) {
	var events [pollEvents]unix.EpollEvent
	_ = p.raw.Read(func(epoll uintptr) (done bool) { // fails only by being closed
		for {
			n, err := unix.EpollWait(int(epoll), events[:], 0)
			if n <= 0 && !errors.Is(err, unix.EINTR) {
				return false
			}
			for _, event := range events[:max(n, 0)] {
				report(int64(event.Pad)<<32 | int64(uint32(event.Fd)))
			}
		}
	})
}

// Close ends Run.
func (p *Poller) Close() { _ = p.file.Close() } // fails only when it is closed already
