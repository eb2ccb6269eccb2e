package server

import (
	"cmp"
	"io"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// direct is the transport for plain TCP. It takes a buffer only once input has arrived, and
// its system calls never block, so they skip the scheduler. An unpipelined GET takes
// 8% more processor time with the ordinary calls, and 10% more through net.Conn.
type direct struct {
	*socket
	fd uintptr // valid until the connection's goroutine has set killed, taken the lock and closed it
	// shortReads counts those of the present receive that have left no input behind.
	shortReads int
}

const (
	// busyReads is where a connection has made enough round trips to pay for a deadline.
	busyReads = 16
	// endCheckDelay is how late a busy connection may learn that its client has stopped sending.
	endCheckDelay = 250 * time.Millisecond
)

func plainTransport(s *socket) (transport, error) {
	d := &direct{socket: s}
	return d, s.raw.Control(func(fd uintptr) { d.fd = fd })
}

func (d *direct) receive(c *Conn) (failure error) {
	defer c.asleep.Store(false)
	d.shortReads = 0
	err := d.raw.Read(func(uintptr) (done bool) {
		c.asleep.Store(false)
		done, failure = d.drain(c)
		c.asleep.Store(!done)
		return done
	})
	return cmp.Or(err, failure)
}

// drain serves the input that has arrived, and reports whether to stop receiving.
func (d *direct) drain(c *Conn) (done bool, _ error) {
	for {
		space, stored := c.space(), len(d.ahead) > 0
		n, err := d.read(space)
		if err != nil && err != unix.EAGAIN && err != unix.EINTR { //nolint:errorlint // bare errnos, on the hot path
			return true, err
		}
		switch {
		case !c.consume(n), c.server.shouldPark():
			return true, nil
		case err == unix.EAGAIN: //nolint:errorlint // as above
			return false, nil
		case err == nil && n < len(space) && !stored && len(d.ahead) == 0 && !c.Blocked() && d.mayWait():
			return c.interrupted.Load(), nil // whose deadline mayWait may have replaced
		}
	}
}

// mayWait reports whether to wait for the poller after a short read, without the further read that finds nothing.
// An unpipelined page gains 5%, and a GET 4%.
//
// Later input wakes the poller, but an end that came with the input does not. So a deadline has receive start again.
func (d *direct) mayWait() bool {
	if d.shortReads++; d.shortReads == busyReads {
		_ = d.SetReadDeadline(time.Now().Add(endCheckDelay)) // fails only on a closed socket
	}
	return d.shortReads >= busyReads
}

func (d *direct) read(p []byte) (int, error) {
	if len(d.ahead) > 0 {
		return d.Read(p)
	}
	size, _, errno := unix.RawSyscall6(unix.SYS_RECVFROM, d.fd, uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)), 0, 0, 0)
	switch {
	case errno != 0:
		return 0, errno
	case size == 0:
		return 0, io.EOF
	}
	return int(size), nil
}

func (d *direct) writeNow(p []byte) int {
	size, _, errno := unix.RawSyscall6(unix.SYS_SENDTO, d.fd,
		uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)), unix.MSG_NOSIGNAL, 0, 0)
	if errno != 0 {
		return 0
	}
	return int(size)
}

func (d *direct) Write(p []byte) (int, error) {
	sent := d.writeNow(p)
	if sent == len(p) {
		return sent, nil
	}
	n, err := d.socket.Write(p[sent:])
	return sent + n, err
}
