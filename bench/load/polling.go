package load

import (
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/sys/unix"
)

// pollPause leaves the core to a server that shares it, and adds at most this to a time that is measured.
const pollPause = 200 * time.Microsecond

// Polling is a connection whose reads look for input now and then, so that no server is charged for waking them.
type Polling struct{ fd int }

// DialPolling connects and sends one short request.
func DialPolling(addr string, request []byte) (Polling, error) {
	fd, err := dial(addr)
	if err != nil {
		return Polling{}, err
	}
	if _, err := unix.Write(fd, request); err != nil {
		return Polling{}, errors.Join(err, unix.Close(fd))
	}
	return Polling{fd}, nil
}

func (s Polling) Read(p []byte) (int, error) {
	polls := []unix.PollFd{{Fd: int32(s.fd), Events: unix.POLLIN}}
	for start := time.Now(); time.Since(start) < patience; {
		// Polling takes no lock of the socket, which the server's write needs.
		if ready, _ := unix.Poll(polls, 0); ready <= 0 {
			pause := unix.NsecToTimespec(int64(pollPause))
			_ = unix.Nanosleep(&pause, nil) // Go's own sleep takes a millisecond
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
func (s Polling) Close() error { return unix.Close(s.fd) }
