package server

import (
	"bytes"

	"feedline/engine"
	"feedline/engine/refusal"
)

// The replies to a transaction's reads are held until it is over, and count as a transfer.
// A read that finds no memory gives up what it has gathered, and runs again once there is some.

const (
	// maxReplyBytes bounds those replies, however much memory there is.
	maxReplyBytes = 64 << 20
	// maxOverruns is how many reads may pass the bound before no more are run. Each copies its value in vain.
	maxOverruns = 2
)

func (s *Server) replyBytes() int64 { return min(maxReplyBytes, requestPerWriteByte*s.writeBytes()) }

// admitTransaction holds an EXEC back while many wait for memory in the middle of theirs.
func (c *conn) admitTransaction() bool {
	t := &c.server.transfers
	return !t.congested() || c.reserveOrQueue(int(t.limit.Load()/2))
}

// read is engine.Reads.Run.
func (x *execution) read(index int, from engine.Source) int {
	c, s := x.client, &x.steps[x.readSteps[index]]
	size, starved := x.tryRead(s, from)
	switch {
	case !starved:
		return size
	case !from.Last:
		return engine.Unanswered
	}
	// How large the reply will be is not known, so this waits for a large part of the budget.
	held := x.footprint + int(x.replyBytes.Load())
	if c.awaitMemory(held, held+int(c.server.transfers.limit.Load()/2)) {
		x.waited = true
		size, _ = x.tryRead(s, from)
	}
	return size
}

// tryRead reports whether the read stopped for lack of memory, which none does once the transaction has waited.
func (x *execution) tryRead(s *step, from engine.Source) (size int, starved bool) {
	server, limit := x.client.server, x.client.server.replyBytes()
	x.replyBytes.Add(-int64(len(s.reply)))
	if s.reply = nil; x.overruns.Load() >= maxOverruns {
		s.err = repliesTooLarge(limit)
		return 0, false
	}
	stand := x.stand.detached()
	stand.feeds, stand.cache, stand.db = from.Feeds, from.Cache, s.db
	stand.acquire()
	defer stand.release()
	fits := func() bool {
		return x.replyBytes.Load()+int64(len(stand.out)) <= limit && (from.MaxBytes == 0 || len(stand.out) <= from.MaxBytes)
	}
	stand.affords = func(outputBytes int) bool {
		if total := int(x.replyBytes.Load()) + outputBytes; total >= flushBytes && !starved {
			x.reserves.Store(true)
			starved = !server.transfers.reserve(x.client, x.footprint+loadCopies*total, x.waited) && !x.waited
		}
		return !starved && fits()
	}
	s.err = stand.callRead(s.cmd, s.args)
	switch size = len(stand.out); {
	case s.err != nil, from.MaxBytes > 0 && size > from.MaxBytes:
	case stand.affords(size):
		x.replyBytes.Add(int64(size))
		s.reply = bytes.Clone(stand.out)
	case !starved:
		x.overruns.Add(1)
		s.err = repliesTooLarge(limit)
	}
	if stand.out = stand.out[:0]; cap(stand.out) > 2*flushBytes {
		stand.out = nil
	}
	return size, starved
}

func repliesTooLarge(limit int64) error {
	return refusal.Errorf("ERR the reads of a transaction may return at most %d bytes", limit)
}

// settleMemory follows the reads, and keeps reserved only what their replies take.
func (x *execution) settleMemory() {
	if c := x.client; x.reserves.Load() {
		c.transferring, c.pinned = true, int(x.replyBytes.Load())
		c.server.transfers.lower(c, c.footprint()+replyCopies*flushBytes)
	}
}

// sendReply sends a reply that is held already, without copying all of it.
func (c *conn) sendReply(reply []byte) {
	for len(reply) > 0 && c.spill() {
		n := min(len(reply), flushBytes)
		c.out, reply = append(c.out, reply[:n]...), reply[n:]
	}
}
