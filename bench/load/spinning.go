package load

import (
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/sys/unix"
)

// Spinning is a connection whose reads wait without sleeping, as the rest of the load does.
type Spinning struct{ fd int }

// DialSpinning connects and sends one short request.
func DialSpinning(addr string, request []byte) (Spinning, error) {
	fd, err := dial(addr)
	if err != nil {
		return Spinning{}, err
	}
	if _, err := unix.Write(fd, request); err != nil {
		return Spinning{}, errors.Join(err, unix.Close(fd))
	}
	return Spinning{fd}, nil
}

func (s Spinning) Read(p []byte) (int, error) {
	polls := []unix.PollFd{{Fd: int32(s.fd), Events: unix.POLLIN}}
	for start := time.Now(); time.Since(start) < patience; {
		// Polling takes no lock of the socket, which the server's write needs.
		if ready, _ := unix.Poll(polls, 0); ready <= 0 {
			continue
		}
		n, err := unix.Read(s.fd, p)
		if n == 0 {
			err = io.EOF
		}
		return max(n, 0), err
	}
	return 0, fmt.Errorf("no reply for %v", patience)
}

// Close closes the connection.
func (s Spinning) Close() error { return unix.Close(s.fd) }
