// Package load sends work to a server on loopback and times it.
//
// One thread drives every connection through poll(2) and never sleeps. A client
// that sleeps has to be woken by the server's write, which charges the server
// for something that a client on another machine would not cost it.
package load

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
	"golang.org/x/sys/unix"

	"feedline/bench/resp"
)

const (
	// patience ends a run whose server has stopped answering.
	patience = 2 * time.Minute
	// readBytes takes a pipeline of 16 pages in one system call and still fits the CPU's cache.
	readBytes = 256 << 10
)

// Source appends the commands of the next operation. It appends none when it has run out.
type Source func(b *resp.Buffer) Op

// Op says how to treat the replies of one operation.
type Op struct {
	// Write keeps the operation out of Result.Reads.
	Write bool
	// Then, if set, is given the replies and may append a further round trip.
	Then func(b *resp.Buffer, replies resp.Replies) Op
	// Ignore is how many replies at the start are not for Then.
	Ignore int
}

// Stream is one kind of client.
type Stream struct {
	Addr        string
	Source      Source
	Connections int
	// Pipeline is how many operations a connection sends before it waits for them all; 0 means 1.
	Pipeline int
	// Rate, if set, starts this many operations a second, each on a free connection. Latency
	// then counts from when an operation was due, so a stall is charged to all that it delayed.
	Rate float64
}

// Result is what one stream did.
type Result struct {
	Ops, ReplyBytes int
	Elapsed         time.Duration
	// All and Reads hold latencies in nanoseconds.
	All, Reads *hdrhistogram.Histogram
}

// NewResult gives an empty result.
func NewResult() Result {
	return Result{All: hdrhistogram.New(100, int64(time.Hour), 3), Reads: hdrhistogram.New(100, int64(time.Hour), 3)}
}

// Add includes another result.
func (r *Result) Add(other Result) {
	r.Ops += other.Ops
	r.ReplyBytes += other.ReplyBytes
	r.Elapsed += other.Elapsed
	r.All.Merge(other.All)
	r.Reads.Merge(other.Reads)
}

// Rate is in operations per second of wall-clock time.
func (r Result) Rate() float64 { return float64(r.Ops) / r.Elapsed.Seconds() }

// Run drives the streams together until the limit has passed, stop is closed or any source runs out,
// and then collects the replies that are owed. Any error reply fails the run.
func Run(ctx context.Context, limit time.Duration, stop <-chan struct{}, streams ...Stream) ([]Result, error) {
	l := loop{limit: limit, scratch: make([]byte, readBytes)}
	defer l.close()
	results := make([]Result, len(streams))
	for i, s := range streams {
		results[i] = NewResult()
		if err := l.connect(s, &results[i]); err != nil {
			return nil, err
		}
	}
	l.start = time.Now()
	for {
		now := time.Since(l.start)
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-stop:
			l.limit = min(l.limit, now)
		default:
		}
		if busy := l.issue(now); !busy && now >= l.limit {
			return results, nil
		}
		if err := l.exchange(now); err != nil {
			return nil, err
		}
	}
}

type loop struct {
	start    time.Time
	limit    time.Duration
	progress time.Duration // when a socket was last ready
	pools    []*pool
	conns    []*conn
	polls    []unix.PollFd // parallel to conns
	scratch  []byte
}

// pool is a stream's connections.
type pool struct {
	Stream
	result *Result
	conns  []*conn
	turn   int // where the search for a free connection starts, so that all are used
	issued int
	dry    bool
}

func (l *loop) connect(s Stream, result *Result) error {
	p := &pool{Stream: s, result: result}
	l.pools = append(l.pools, p)
	for range s.Connections {
		fd, err := dial(s.Addr)
		if err != nil {
			return fmt.Errorf("connect to %s: %w", s.Addr, err)
		}
		c := &conn{fd: fd, result: result}
		p.conns, l.conns = append(p.conns, c), append(l.conns, c)
		l.polls = append(l.polls, unix.PollFd{Fd: int32(fd), Events: unix.POLLIN})
	}
	return nil
}

func (l *loop) close() {
	for _, c := range l.conns {
		_ = unix.Close(c.fd) // nothing is left to lose on a finished connection
	}
}

// issue gives work to free connections, and says whether any has work.
func (l *loop) issue(now time.Duration) (busy bool) {
	for _, p := range l.pools {
		first := p.turn
		for i := range p.conns {
			at := (first + i) % len(p.conns)
			c := p.conns[at]
			if c.idle() && p.fill(c, now, l.limit) {
				p.turn = at + 1
			}
			busy = busy || !c.idle()
		}
		if p.dry {
			l.limit = min(l.limit, now)
		}
	}
	return busy
}

// fill starts a pipeline on c if one is due before the limit.
func (p *pool) fill(c *conn, now, limit time.Duration) bool {
	due := now
	if p.Rate > 0 {
		due = time.Duration(float64(p.issued) / p.Rate * float64(time.Second))
	}
	if p.dry || due > now || due >= limit {
		return false
	}
	for range max(p.Pipeline, 1) {
		if p.dry = !c.expect(p.Source(&c.out), due); p.dry {
			break
		}
		p.issued++
	}
	return true
}

// exchange writes what is waiting and reads what has arrived.
func (l *loop) exchange(now time.Duration) error {
	for _, c := range l.conns {
		if err := c.flush(); err != nil {
			return err
		}
	}
	ready, err := unix.Poll(l.polls, 0)
	if ready <= 0 {
		if now-l.progress > patience {
			return fmt.Errorf("no reply for %v", patience)
		}
		return unlessTransient(err)
	}
	l.progress = now
	for i, c := range l.conns {
		if l.polls[i].Revents == 0 {
			continue
		}
		if err := c.receive(l.scratch, l.start); err != nil {
			return err
		}
	}
	return nil
}

func unlessTransient(err error) error {
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR) {
		return nil
	}
	return err
}
