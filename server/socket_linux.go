package server

import (
	"cmp"
	"io"
	"unsafe"

	"golang.org/x/sys/unix"
)

// direct is the transport for plain TCP. It makes two system calls for a round
// trip where net.Conn makes three, by leaving out the read that finds nothing.
//
// That is safe only inside one RawConn.Read, because entering it forgets that
// the poller saw input. The calls never block, so they skip the scheduler too.
type direct struct {
	*socket
	fd      uintptr // valid until the connection's goroutine has set killed, taken the lock and closed it
	replied bool    // a write has succeeded since the last read

	message unix.Msghdr
	vector  unix.Iovec
	// TCP_INQ has each read report the bytes left, and counts a FIN as one.
	control struct {
		unix.Cmsghdr
		unread int32
		_      int32
	}
}

func plainTransport(s *socket) (transport, error) {
	d := &direct{socket: s}
	d.message.Iov, d.message.Iovlen = &d.vector, 1
	d.message.Control = (*byte)(unsafe.Pointer(&d.control))
	return d, s.raw.Control(func(fd uintptr) {
		d.fd = fd
		_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_INQ, 1) // without it, every read reports more
	})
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
		n, more, err := d.read(c.space())
		d.replied = false
		if err != nil && err != unix.EAGAIN && err != unix.EINTR { //nolint:errorlint // bare errnos, on the hot path
			return true, err
		}
		switch {
		case !c.consume(n), c.server.shouldPark():
			return true, nil
		case err == unix.EAGAIN: //nolint:errorlint // as above
			return false, nil
		case !more && d.replied && len(d.ahead) == 0:
			// The reply shows that no reset came with the input, so whatever comes next wakes the poller.
			return false, nil
		}
	}
}

// read reports whether the socket may have more to give.
func (d *direct) read(p []byte) (n int, more bool, err error) {
	if len(d.ahead) > 0 {
		n, err = d.Read(p)
		return n, true, err
	}
	d.vector.Base = &p[0]
	d.vector.SetLen(len(p))
	d.message.SetControllen(int(unsafe.Sizeof(d.control)))
	d.control.unread = 1
	size, _, errno := unix.RawSyscall(unix.SYS_RECVMSG, d.fd, uintptr(unsafe.Pointer(&d.message)), 0)
	d.vector.Base = nil
	switch {
	case errno != 0:
		return 0, true, errno
	case size == 0:
		return 0, false, io.EOF
	}
	return int(size), d.control.unread != 0, nil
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
	if d.replied = sent == len(p); d.replied {
		return sent, nil
	}
	n, err := d.socket.Write(p[sent:])
	return sent + n, err
}
