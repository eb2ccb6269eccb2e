package server

import (
	"cmp"
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// pollEvents is how many connections one look wakes.
const pollEvents = 256

// poller watches parked connections for input. Go's own can wake only a
// goroutine, so this is a second epoll instance, which one goroutine waits on.
type poller struct {
	file *os.File
	raw  syscall.RawConn
}

func newPoller() (*poller, error) {
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, err
	}
	if err := unix.SetNonblock(fd, true); err != nil { // so that Go's poller takes it
		return nil, errors.Join(err, unix.Close(fd))
	}
	p := &poller{file: os.NewFile(uintptr(fd), "epoll")}
	p.raw, err = p.file.SyscallConn()
	return p, err
}

// watch has c reported once, when it has input or has ended. Closing its socket ends the watch.
func (p *poller) watch(c *Conn) (failure error) {
	event := unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLRDHUP | unix.EPOLLONESHOT, Fd: int32(c.ID), Pad: int32(c.ID >> 32)}
	var closed error
	err := p.raw.Control(func(epoll uintptr) {
		closed = c.socket.raw.Control(func(fd uintptr) {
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

// run reports connections by their ids until the poller is closed.
func (p *poller) run(report func(id int64)) {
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

func (p *poller) close() { _ = p.file.Close() } // fails only when it is closed already
