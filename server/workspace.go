package server

import (
	"bytes"

	"feedline/engine/feed/timeline"
)

const (
	// firstInputBytes holds an ordinary request or a short pipeline.
	firstInputBytes = 16 << 10
	// busyInputBytes is how far the input grows for a long pipeline, whose writes are synced once for each read.
	busyInputBytes = 256 << 10
	// leastInputBytes is what one read takes when transfers are over their budget, since the rest may have to be kept.
	leastInputBytes = 1 << 10
	// flushBytes is how much output gathers before it is sent, even in mid-reply.
	flushBytes = 64 << 10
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
	stats   *statsShard
}

func newWorkspace(stats *statsShard) *workspace {
	return &workspace{in: make([]byte, 0, firstInputBytes), stats: stats}
}

// acquire waits for a turn, and borrows a workspace for it.
func (c *conn) acquire() {
	if c.work != nil {
		return
	}
	if c.transferring {
		c.server.transfers.resume(c)
	}
	c.takeTurn()
	work := c.server.workspaces.Get().(*workspace)
	c.work, c.out = work, work.out
	if !c.ownsInput {
		if len(c.in)+leastInputBytes > cap(work.in) {
			work.in = make([]byte, 0, len(c.in)+firstInputBytes)
		}
		c.in = append(work.in, c.in...)
	}
}

// release ends the turn. Input that has not run yet stays with the connection, as a transfer.
func (c *conn) release() {
	work := c.work
	if work == nil {
		return
	}
	if len(c.in) == 0 {
		c.in, c.ownsInput = nil, false
	} else if !c.ownsInput {
		c.in = bytes.Clone(c.in)
	}
	if cap(work.in) > firstInputBytes && c.server.turns.crowded() {
		work.in, work.writes = make([]byte, 0, firstInputBytes), writeBuffers{}
	}
	work.out, c.out, c.work = c.out, nil, nil
	c.server.workspaces.Put(work)
	c.giveTurn()

	switch transfers := &c.server.transfers; {
	case c.needs > 0:
		c.transferring = true
		transfers.await(c, c.inputBytes(), c.needs)
	case c.in != nil:
		c.transferring = true
		transfers.stall(c, c.inputBytes(), true)
	case c.transferring:
		c.transferring = false
		transfers.finish(c)
	}
}

// takeTurn does nothing for a detached connection, which runs within its client's turn.
func (c *conn) takeTurn() {
	if !c.hasTurn && !c.isDetached() {
		c.server.turns.take(c.lane())
		c.hasTurn = true
	}
}

func (c *conn) giveTurn() {
	if c.hasTurn {
		c.hasTurn = false
		c.server.turns.give()
	}
}

// inputBytes is what the input counts for as a transfer.
func (c *conn) inputBytes() int {
	if c.ownsInput {
		return largeRequestCopies * cap(c.in)
	}
	return cap(c.in)
}

// footprint is about what the connection holds in mid-reply, beside its output.
func (c *conn) footprint() int { return stalledBytes + c.inputBytes() + c.pinned }

// reserve reports whether a large transfer may hold this many bytes in all.
// Whatever the connection has just waited for may.
func (c *conn) reserve(bytes int) bool {
	c.transferring = true
	return c.server.transfers.reserve(c, bytes, c.ownsInput || c.admitted) || c.admitted
}

// awaitMemory is for a command that cannot run again. It waits, without a turn, until
// the connection may hold wanted bytes, and reports false if it is killed first.
func (c *conn) awaitMemory(held, wanted int) bool {
	roused, transfers := make(chan struct{}, 1), &c.server.transfers
	c.roused.Store(&roused)
	defer c.roused.Store(nil)
	c.transferring = true
	c.giveTurn()
	defer c.takeTurn()
	for transfers.await(c, held, wanted); !c.killed.Load() && !transfers.granted(c); {
		<-roused
	}
	return !c.killed.Load()
}

// stall ends the turn when the client is slow to take output, and keeps the workspace as a transfer.
func (c *conn) stall(outputBytes int) {
	c.transferring = true
	c.giveTurn()
	c.server.transfers.stall(c, c.footprint()+outputBytes, false)
}
