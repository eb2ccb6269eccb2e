package server

import (
	"errors"
	"net"
	"os"
	"syscall"
	"time"
)

const (
	// maxAheadBytes is how far a client can send ahead of the replies that it has read.
	maxAheadBytes = 64 << 20
	// aheadPerWriteByte lowers that to a quarter of a small maxmemory.
	aheadPerWriteByte = 8
	// aheadChunkBytes is the unit in which such input is stored.
	aheadChunkBytes = 64 << 10
	// A blocked write looks up this often, less so while nothing happens.
	firstWriteWait, lastWriteWait = 2 * time.Millisecond, 250 * time.Millisecond
	// A closing connection discards input until it pauses, within a limit.
	lingerPause, lingerLimit = 20 * time.Millisecond, 2 * time.Second
)

// transport moves one connection's bytes.
type transport interface {
	// receive reads into c.space and calls c.consume, until that returns false, reading fails or c should park.
	receive(c *Conn) error
	// Write sends all of p or fails.
	Write(p []byte) (int, error)
	// writeNow sends as much of p as it can without waiting. An error is left for Write to find.
	writeNow(p []byte) int
}

// stream is the transport over any net.Conn.
type stream struct {
	net.Conn
	socket *socket
	idle   [leastInputBytes]byte // so that waiting ties up no workspace
}

// writeNow sends nothing, since a net.Conn cannot be asked not to wait.
func (*stream) writeNow([]byte) int { return 0 }

func (s *stream) receive(c *Conn) error {
	for c.release(); ; {
		n, err := s.Read(s.idle[:])
		space := c.space()
		if copy(space, s.idle[:n]); n == len(s.idle) && err == nil {
			n += s.readArrived(space[n:])
		}
		if !c.consume(n) || err != nil {
			return err
		}
	}
}

// readArrived fills p as far as it can without waiting. An error is left for the next read to find.
func (s *stream) readArrived(p []byte) (filled int) {
	s.socket.nonblocking = true
	for err := error(nil); err == nil && filled < len(p); {
		var n int
		n, err = s.Read(p[filled:])
		filled += n
	}
	s.socket.nonblocking = false
	return filled
}

// socket is a TCP connection whose writes cannot deadlock with a client that
// sends a whole pipeline before it reads. While a write is blocked, the socket
// stores the client's requests, which are smaller than their replies would be.
// It lies below TLS, which would not survive a write's timeout.
type socket struct {
	*net.TCPConn
	owner       *Conn
	raw         syscall.RawConn
	ahead       [][]byte
	nonblocking bool // a read that would wait times out at once, which TLS survives
}

// Read returns stored input first.
func (s *socket) Read(p []byte) (int, error) {
	if len(s.ahead) == 0 && s.nonblocking {
		if n := s.readNow(p); n > 0 {
			return n, nil
		}
		return 0, os.ErrDeadlineExceeded
	}
	if len(s.ahead) == 0 {
		return s.TCPConn.Read(p)
	}
	n := copy(p, s.ahead[0])
	if s.ahead[0] = s.ahead[0][n:]; len(s.ahead[0]) == 0 {
		s.ahead[0], s.ahead = nil, s.ahead[1:]
		s.owner.Hold(-aheadChunkBytes)
	}
	return n, nil
}

// Write waits for as long as the client keeps taking bytes.
func (s *socket) Write(p []byte) (int, error) {
	written, err := s.writeWithin(p, firstWriteWait)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return written, err
	}
	c := s.owner
	held := max(cap(p), cap(c.Out))
	c.stall(held)
	defer c.server.transfers.Resume(&c.transfer)
	wait, progressed := firstWriteWait, time.Now()
	for errors.Is(err, os.ErrDeadlineExceeded) && !c.killed.Load() {
		var n int
		n, err = s.writeWithin(p[written:], wait)
		switch written += n; {
		case n > 0 || err == nil:
			progressed = time.Now()
			c.stall(held)
		case time.Since(progressed) > c.server.Config.WriteTimeout:
			c.Drop("dropped a client that does not read its replies")
			return written, err
		case c.authenticated && s.readAhead():
			wait = firstWriteWait
		default:
			wait = min(2*wait, lastWriteWait)
		}
	}
	return written, err
}

func (s *socket) writeWithin(p []byte, wait time.Duration) (int, error) {
	if err := s.SetWriteDeadline(time.Now().Add(wait)); err != nil {
		return 0, err
	}
	return s.TCPConn.Write(p)
}

func (s *Server) aheadBytes() int64 { return min(maxAheadBytes, aheadPerWriteByte*s.WriteBytes()) }

// hungUp reports whether the client has closed its end. It stores any input that comes before that.
func (s *socket) hungUp() (gone bool) {
	s.readAhead()
	err := s.raw.Control(func(fd uintptr) {
		n, _, err := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK)
		gone = n <= 0 && !errors.Is(err, syscall.EAGAIN) && !errors.Is(err, syscall.EINTR)
	})
	return gone || err != nil
}

// readAhead stores the input that has arrived, and reports whether there was any.
func (s *socket) readAhead() (found bool) {
	for {
		last := len(s.ahead) - 1
		if last < 0 || len(s.ahead[last]) == cap(s.ahead[last]) {
			if int64(len(s.ahead)) >= s.owner.server.aheadBytes()/aheadChunkBytes {
				return found
			}
			var first [1]byte // a chunk is never empty
			if s.readNow(first[:]) == 0 {
				return found
			}
			s.owner.Hold(aheadChunkBytes)
			s.ahead = append(s.ahead, append(make([]byte, 0, aheadChunkBytes), first[0]))
			last, found = last+1, true
		}
		chunk := s.ahead[last]
		n := s.readNow(chunk[len(chunk):cap(chunk)])
		if n == 0 {
			return found
		}
		s.ahead[last], found = chunk[:len(chunk)+n], true
	}
}

// readNow reads what has arrived, even from inside RawConn.Read. An error is
// left for the next read or write to find.
func (s *socket) readNow(p []byte) (n int) {
	_ = s.raw.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), p) })
	return max(n, 0)
}

// linger lets the last replies arrive: closing a socket that has unread input
// resets it, and the client then loses what it had not read.
func (s *socket) linger() {
	discard := make([]byte, leastInputBytes)
	err := s.CloseWrite()
	for start := time.Now(); err == nil && time.Since(start) < lingerLimit; {
		if err = s.SetReadDeadline(time.Now().Add(lingerPause)); err == nil {
			_, err = s.TCPConn.Read(discard)
		}
	}
}
