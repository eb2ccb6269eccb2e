package server

import (
	"bytes"

	"feedline/engine/feed/timeline"
	"feedline/server/command"
	"feedline/server/stats"
	"feedline/server/turns"
)

const (
	// firstInputBytes holds an ordinary request or a short pipeline.
	firstInputBytes = 16 << 10
	// busyInputBytes is how far the input grows for a long pipeline, whose writes are synced once for each read.
	busyInputBytes = 256 << 10
	// leastInputBytes is what one read takes when transfers are over their budget, since the rest may have to be kept.
	leastInputBytes = 1 << 10
	// keptArguments is the longest argument list whose memory is used again.
	keptArguments = 4096
)

// workspace is the memory that a connection needs only during its turn.
// Connections borrow one from a pool, so that idle clients hold none and busy
// ones find it in the processor's cache.
type workspace struct {
	session timeline.Session
	in, out []byte
	batch   batch
	writes  writeBuffers
	stats   *stats.Shard
}

// acquire waits for a turn, and borrows a workspace for it.
func (c *Conn) acquire() {
	if c.work != nil {
		return
	}
	if c.transferring {
		c.server.transfers.Resume(&c.transfer)
	}
	c.takeTurn()
	work := c.server.workspaces.Get().(*workspace)
	c.work, c.Out, c.Session = work, work.out, &work.session
	c.setSlack()
	if !c.ownsInput {
		if len(c.in)+leastInputBytes > cap(work.in) {
			work.in = make([]byte, 0, len(c.in)+firstInputBytes)
		}
		c.in = append(work.in, c.in...)
	}
}

// release ends the turn. Input that has not run yet stays with the connection, as a transfer.
func (c *Conn) release() {
	work := c.work
	if work == nil {
		return
	}
	if len(c.in) == 0 {
		c.in, c.ownsInput = nil, false
	} else if !c.ownsInput {
		c.in = bytes.Clone(c.in)
	}
	if cap(work.in) > firstInputBytes && c.server.turns.Crowded() {
		work.in, work.writes = make([]byte, 0, firstInputBytes), writeBuffers{}
	}
	work.out, c.Out, c.work, c.Session = c.Out, nil, nil, nil
	c.server.workspaces.Put(work)
	c.giveTurn()

	switch transfers := &c.server.transfers; {
	case c.Needs > 0:
		c.transferring = true
		transfers.Await(&c.transfer, c.inputBytes(), c.Needs)
	case c.in != nil:
		c.transferring = true
		transfers.Stall(&c.transfer, c.inputBytes(), true)
	case c.transferring:
		c.transferring = false
		transfers.Finish(&c.transfer)
	}
}

// lane goes by the connection's last command. Any goroutine may call it.
func (c *Conn) lane() turns.Lane {
	if last := c.lastCommand.Load(); last != nil && (last.Write != nil || last.Has(command.ReadsKeys)) {
		return turns.Express
	}
	return turns.Crowd
}

func (c *Conn) takeTurn() {
	if !c.hasTurn {
		c.server.turns.Take(c.lane())
		c.hasTurn = true
	}
}

func (c *Conn) giveTurn() {
	if c.hasTurn {
		c.hasTurn = false
		c.server.turns.Give()
	}
}

// inputBytes is what the input counts for as a transfer.
func (c *Conn) inputBytes() int {
	if c.ownsInput {
		return largeRequestCopies * cap(c.in)
	}
	return cap(c.in)
}

// footprint is about what the connection holds in mid-reply, beside its output.
func (c *Conn) footprint() int { return stalledBytes + c.inputBytes() + c.Pinned }

// reserve reports whether a large transfer may hold this many bytes in all.
// Whatever the connection has just waited for may.
func (c *Conn) reserve(bytes int) bool {
	c.transferring = true
	return c.server.transfers.Reserve(&c.transfer, bytes, c.ownsInput || c.admitted) || c.admitted
}

// stall ends the turn when the client is slow to take output, and keeps the workspace as a transfer.
func (c *Conn) stall(outputBytes int) {
	if b := c.blocked.Load(); b != nil {
		b.waiter.LetOthersPass()
	}
	c.transferring = true
	c.giveTurn()
	c.server.transfers.Stall(&c.transfer, c.footprint()+outputBytes, false)
}
