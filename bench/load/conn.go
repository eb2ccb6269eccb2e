package load

import (
	"errors"
	"net/netip"
	"time"

	"golang.org/x/sys/unix"

	"feedline/bench/resp"
)

// conn is a non-blocking socket that Go's own poller does not know about.
type conn struct {
	fd       int
	result   *Result
	out      resp.Buffer
	sent     int // bytes of out that are written
	trips    []roundTrip
	answered int // how many of trips are answered
	skipper  resp.Skipper
	replies  []byte // kept only for an operation with Then
}

// roundTrip is one exchange of an operation.
type roundTrip struct {
	Op
	since   time.Duration
	replies int
}

func dial(addr string) (int, error) {
	to, err := netip.ParseAddrPort(addr)
	if err != nil {
		return 0, err
	}
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
	if err != nil {
		return 0, err
	}
	unix.CloseOnExec(fd)
	err = errors.Join(
		unix.Connect(fd, &unix.SockaddrInet4{Addr: to.Addr().As4(), Port: int(to.Port())}),
		unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1),
		unix.SetNonblock(fd, true),
	)
	if err != nil {
		return 0, errors.Join(err, unix.Close(fd))
	}
	return fd, nil
}

func (c *conn) idle() bool { return len(c.trips) == 0 }

// expect records the commands appended since it was last called, and says whether there were any.
func (c *conn) expect(op Op, since time.Duration) bool {
	if c.out.Commands == 0 {
		return false
	}
	c.trips = append(c.trips, roundTrip{op, since, c.out.Commands})
	c.out.Commands = 0
	return true
}

func (c *conn) flush() error {
	if len(c.out.Data) == 0 {
		return nil
	}
	n, err := unix.Write(c.fd, c.out.Data[c.sent:])
	if err != nil {
		return unlessTransient(err)
	}
	if c.sent += n; c.sent == len(c.out.Data) {
		c.out.Reset()
		c.sent = 0
	}
	return nil
}

func (c *conn) receive(scratch []byte, start time.Time) error {
	n, err := unix.Read(c.fd, scratch)
	if err != nil {
		return unlessTransient(err)
	}
	if n == 0 {
		return errors.New("the server closed a connection")
	}
	now := time.Since(start)
	c.result.ReplyBytes += n
	c.result.Elapsed = now
	for data := scratch[:n]; len(data) > 0; data = data[n:] {
		if n, err = c.consume(data, now); err != nil {
			return err
		}
	}
	return nil
}

// consume takes bytes of the oldest unanswered reply.
func (c *conn) consume(data []byte, now time.Duration) (int, error) {
	n, ended, err := c.skipper.Skip(data)
	if err != nil {
		return 0, err
	}
	if c.idle() {
		return 0, errors.New("the server sent a reply that nothing asked for")
	}
	f := &c.trips[c.answered]
	if f.Then != nil {
		c.replies = append(c.replies, data[:n]...)
	}
	if ended {
		if f.replies--; f.replies == 0 {
			err = c.complete(*f, now)
		}
	}
	return n, err
}

// complete continues or finishes an operation whose replies have all come.
func (c *conn) complete(f roundTrip, now time.Duration) error {
	if c.answered++; c.answered == len(c.trips) {
		c.trips, c.answered = c.trips[:0], 0
	}
	if f.Then != nil {
		replies := resp.Replies(c.replies)
		replies.Skip(f.Ignore)
		next := f.Then(&c.out, replies)
		c.replies, next.Write = c.replies[:0], f.Write
		if c.expect(next, f.since) {
			return nil
		}
	}
	c.result.Ops++
	latency := int64(now - f.since)
	if !f.Write {
		if err := c.result.Reads.RecordValue(latency); err != nil {
			return err
		}
	}
	return c.result.All.RecordValue(latency)
}
