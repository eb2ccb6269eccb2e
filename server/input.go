package server

import "feedline/engine/feed"

const (
	// firstInputBytes holds an ordinary request or a short pipeline.
	firstInputBytes = 16 << 10
	// busyInputBytes is how far the input grows for a long pipeline, whose
	// writes are synced once for each buffer. Only a single request grows it further.
	busyInputBytes = 256 << 10
	// flushBytes is how much output gathers before it is sent, even in mid-reply.
	flushBytes = 256 << 10
	// keptArguments is the longest argument list whose memory is used again.
	keptArguments = 4096
)

// workspace is the memory that a connection needs only while it has input.
// Connections borrow one from a pool, so that idle clients hold none and busy
// ones find it in the processor's cache.
type workspace struct {
	session feed.Session
	in, out []byte
	args    [][]byte
	ahead   aheadKeys
	writes  writeBuffers
	stats   *statsShard
}

func newWorkspace(stats *statsShard) *workspace {
	return &workspace{in: make([]byte, 0, firstInputBytes), stats: stats}
}

func (c *conn) acquire() {
	if c.work == nil {
		c.work = c.server.workspaces.Get().(*workspace)
		c.out = c.work.out
	}
}

// release gives the workspace back, unless it holds part of a request.
func (c *conn) release() {
	if len(c.work.in) == 0 {
		c.work.out, c.out = c.out, nil
		c.server.workspaces.Put(c.work)
		c.work = nil
	}
}

// space returns where the transport puts the next input. consume must follow.
func (c *conn) space() []byte {
	c.acquire()
	in := c.work.in
	return in[len(in):cap(in)]
}

// consume runs the commands that n more bytes complete, and sends their replies.
// It reports whether the transport should carry on.
func (c *conn) consume(n int) bool {
	if n > 0 {
		work := c.work
		work.in = work.in[:len(work.in)+n]
		work.stats.bytesIn.Add(int64(n))
		if c.pushed.Load() {
			c.deliverPushes() // they came before these commands did
		}
		rest := c.executeAll(work.in)
		c.flush()
		c.keep(rest)
	}
	c.release()
	return !c.closing && !c.attention.Load()
}

// executeAll runs each whole request of input and returns what is left.
func (c *conn) executeAll(input []byte) []byte {
	c.readClocks()
	c.lastActive.Store(int64(c.clock))
	var last *command
	for seen := 0; len(input) > 0 && !c.closing; seen-- {
		if seen <= 0 && last != nil && last.preload != nil && c.authenticated {
			seen = c.lookAhead(last, input)
		}
		args, size, err := c.guard.next(input, c.work.args, c.limits())
		if err != nil {
			c.hangUp(err)
		}
		if size == 0 {
			break
		}
		input = input[size:]
		if len(args) > 0 {
			last = c.execute(args)
			c.spill()
		}
		if cap(args) <= keptArguments {
			c.work.args = args
		}
	}
	if last != c.lastCommand.Load() {
		c.lastCommand.Store(last)
	}
	return input
}

func (c *conn) readClocks() {
	c.now, c.clock = c.server.engine.Now(), c.server.uptime()
}

func (c *conn) limits() requestLimits {
	if c.authenticated {
		return clientLimits
	}
	return strangerLimits
}

// keep moves an unfinished request to the front of the input, and leaves room after it.
// The buffer grows with what has arrived, never with what a request announces.
func (c *conn) keep(rest []byte) {
	in := c.work.in
	size := cap(in)
	switch {
	case c.closing:
		rest, size = nil, min(size, busyInputBytes)
	case len(rest) == size, len(in) == size && size < busyInputBytes:
		size *= 2
	case len(rest) < busyInputBytes:
		size = min(size, busyInputBytes)
	}
	if size != cap(in) {
		c.hold(max(size, busyInputBytes) - max(cap(in), busyInputBytes))
		c.work.in = append(make([]byte, 0, size), rest...)
		c.work.args = nil // they point into the old buffer
	} else if len(rest) < len(in) {
		c.work.in = in[:copy(in, rest)]
	}
}
