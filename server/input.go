package server

import (
	"cmp"
	"errors"

	"feedline/engine/refusal"
	"feedline/server/resp"
)

const (
	// largeRequestCopies is how many times a large request is charged, since running it copies it.
	largeRequestCopies = 2
	// maxRequestArguments take 24 MiB to list.
	maxRequestArguments = 1 << 20

	errLimitRaised = refusal.Error("OOM the request was too large for the maxmemory in force when it began; send it again")
)

// unauthenticatedLimits leave room for HELLO with a long password and a name.
var unauthenticatedLimits = resp.Limits{Bytes: 16 << 10, Arguments: 10, When: " before AUTH"}

func (c *Conn) limits() *resp.Limits {
	if c.authenticated {
		return &c.server.clientLimits
	}
	return &unauthenticatedLimits
}

// space returns where the transport puts the next input, at least leastInputBytes. consume must follow.
func (c *Conn) space() []byte {
	c.acquire()
	free, s := c.in[len(c.in):cap(c.in)], c.server
	switch {
	case c.ownsInput:
	case s.transfers.Used() > s.transfers.Limit():
		return free[:leastInputBytes]
	case len(free) > firstInputBytes && s.turns.Crowded():
		return free[:firstInputBytes]
	}
	return free
}

// consume runs the commands that n more bytes complete, sends their replies and
// ends the turn. It reports whether the transport should carry on.
func (c *Conn) consume(n int) bool {
	if n > 0 {
		c.in = c.in[:len(c.in)+n]
		c.work.stats.BytesIn.Add(int64(n))
		if c.pushed.Load() {
			c.WritePushes() // they came before these commands did
		}
		c.serveInput()
	}
	c.release()
	return !c.Closing && c.Needs == 0 && !c.interrupted.Load()
}

func (c *Conn) serveInput() {
	rest := c.executeAll(c.in)
	if c.Blocked() && int64(len(rest)) > c.server.aheadBytes() {
		c.Drop("dropped a blocked client that sent too much")
	}
	c.flush()
	c.keep(rest)
	c.admitted = false
}

// executeAll runs each whole request of input, up to one that blocks or has to wait for memory, and returns what is left.
func (c *Conn) executeAll(input []byte) []byte {
	c.readClocks()
	c.lastActive.Store(int64(c.clock))
	b, last := &c.work.batch, c.lastCommand.Load()
	for len(input) > 0 && c.Needs == 0 && !c.Closing && !c.Blocked() && c.parseBatch(input) {
		for i := 0; i < b.count && !c.Closing; i++ {
			r := &b.requests[i]
			if c.executeParsed(r); c.Needs > 0 {
				c.parser = resp.Parser{} // it may have gone on to a later request
				break
			}
			if input = input[r.size:]; r.cmd != nil {
				last = r.cmd
			}
		}
	}
	if b.reset(); last != c.lastCommand.Load() {
		c.lastCommand.Store(last)
	}
	return input
}

func (c *Conn) executeParsed(r *request) {
	if len(r.args) > 0 {
		c.execute(r)
	} else if skipped, ok := errors.AsType[*resp.SkippedError](r.err); ok {
		c.reject(nil, cmp.Or(c.CheckOutline(skipped.Outline), error(errLimitRaised)))
		c.endRequest(nil)
	} else if r.err != nil {
		c.hangUp(r.err)
	}
	c.admitted = false
	c.Spill()
}

func (c *Conn) readClocks() {
	c.Now, c.clock = c.Engine.Now(), c.server.Uptime()
}

// keep makes rest, which has not run yet, the whole of the input. A request that
// takes many reads gets a buffer of its own, once there is room for what it has announced.
func (c *Conn) keep(rest []byte) {
	work, unmoved := c.work, len(rest) == len(c.in)
	if len(c.in) == cap(work.in) && cap(work.in) < busyInputBytes && !c.server.turns.Crowded() {
		work.in = make([]byte, 0, 2*cap(work.in))
	}
	switch size := max(c.parser.Announced(), len(rest)) + leastInputBytes; {
	case c.Closing:
		c.in, c.ownsInput, c.Needs = nil, false, 0
	case !unmoved:
		c.in, c.ownsInput = append(work.in[:0], rest...), false //nolint:gocritic // the rest moves to the front of the workspace
	case c.Needs > 0, size <= firstInputBytes && !c.ownsInput, size <= cap(c.in) && c.ownsInput:
	default:
		if c.ownsInput {
			size = max(size, 2*cap(c.in)) // a request of many arguments announces itself in small steps
		}
		if c.reserve(largeRequestCopies * size) {
			c.in, c.ownsInput = append(make([]byte, 0, size), rest...), true
		} else {
			c.Needs = largeRequestCopies * size
		}
	}
}
