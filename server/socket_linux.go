package server

import (
	"cmp"
	"io"
	"unsafe"

	"golang.org/x/sys/unix"
)

// direct is the transport for plain TCP. It takes a buffer only once input has arrived, and
// its system calls never block, so they skip the scheduler. An unpipelined GET takes
// 8% more processor time with the ordinary calls, and 10% more through net.Conn.
type direct struct {
	*socket
	fd uintptr // valid until the connection's goroutine has set killed, taken the lock and closed it
}

func plainTransport(s *socket) (transport, error) {
	d := &direct{socket: s}
	return d, s.raw.Control(func(fd uintptr) { d.fd = fd })
}

func (d *direct) receive(c *Conn) (failure error) {
	defer c.asleep.Store(false)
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
		n, err := d.read(c.space())
		if err != nil && err != unix.EAGAIN && err != unix.EINTR { //nolint:errorlint // bare errnos, on the hot path
			return true, err
		}
		switch {
		case !c.consume(n), c.server.shouldPark():
			return true, nil
		case err == unix.EAGAIN: //nolint:errorlint // as above
			return false, nil
		}
	}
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
