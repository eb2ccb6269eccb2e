package server

import (
	"bytes"

	"feedline/engine"
)

const (
	// replyCopies is how many times gathered output is charged, since its source is often still held.
	replyCopies = 2
	// loadCopies is the same for a value on its way from the store: a block, the value and the output.
	loadCopies = 3
	// maxLargeBuffers bounds the large parts that are being produced at once, each a megabyte at most.
	maxLargeBuffers = 4
	// probeBytes is what a stalled client keeps of a large part, to see when it reads again.
	probeBytes = 2 << 10
	// slackBytes lets a pipeline's replies leave in fewer writes, which gains 12% for pages at pipeline 16.
	slackBytes = 192 << 10
)

// setSlack lets more output gather while few turns are taken and little is held for slow clients.
func (c *Conn) setSlack() {
	if c.Slack = 0; !c.server.turns.Crowded() && c.server.transfers.Roomy() {
		c.Slack = slackBytes
	}
}

// Overflow sends the output, unless earlier writes wait for their replies.
func (c *Conn) Overflow() bool {
	if c.pipeline.waiting() {
		return true
	}
	if !c.admitReply(replyCopies * len(c.Out)) {
		return false
	}
	c.sendPart(c.sendDurable)
	return !c.killed.Load()
}

// admitReply reserves memory for a large reply before its first byte leaves. If there is
// none and the command can be repeated, it reports false, and the connection queues for it.
func (c *Conn) admitReply(outputBytes int) bool {
	if !c.repeatable {
		return true
	}
	if bytes := c.footprint() + outputBytes; c.reserveOrQueue(bytes) {
		c.server.transfers.Lower(&c.transfer, bytes) // from what Reserve guessed
		c.giveTurn()                                 // the reservation covers it now, and small commands need not wait behind it
	}
	c.repeatable = false
	return c.Needs == 0
}

// Reserve queues for the memory, if the command can be repeated.
func (c *Conn) Reserve(bytes int) bool {
	if !c.repeatable {
		return true
	}
	// A command that learns its size as it goes may outgrow what it has waited for. Doubling keeps its waits few.
	if bytes = c.footprint() + loadCopies*bytes; c.admitted && !c.server.transfers.Reserve(&c.transfer, bytes, true) {
		c.Needs = 2 * bytes
		return false
	}
	return c.reserveOrQueue(bytes)
}

// reserveOrQueue reports false if the current request, which must have had no effect, is to run again later.
func (c *Conn) reserveOrQueue(bytes int) bool {
	if !c.reserve(bytes) {
		c.Needs = bytes
	}
	return c.Needs == 0
}

// sendPart runs send in mid-reply. Waiting for the client is no part of a command's time.
func (c *Conn) sendPart(send func()) {
	ran := c.server.Uptime() - c.clock
	send()
	c.readClocks()
	c.replyStart, c.clock = replySent, c.clock-ran
}

// SendLarge sends a part of a reply that render can produce again, of about this size.
//
// It is produced in one of a few shared buffers. When memory is short, a slow client
// keeps none of it, and it is produced again each time that the client takes more.
func (c *Conn) SendLarge(size int, render func(dst []byte) ([]byte, error)) (more bool, err error) {
	if c.muting.on {
		return true, nil
	}
	_, keepsRest := c.transport.(*stream) // which cannot write without waiting
	if !keepsRest {
		size = 0
	}
	if !c.admitReply(replyCopies * (len(c.Out) + size)) {
		return false, nil
	}
	c.sendPart(c.sendDurable)
	for sent, whole := 0, false; !whole && err == nil && !c.killed.Load(); {
		buffer := <-c.server.largeBuffers
		if buffer, err = render(buffer[:0]); err == nil {
			n := c.transport.writeNow(buffer[sent:])
			c.work.stats.BytesOut.Add(int64(n))
			rest := buffer[sent+n:]
			if !keepsRest && len(rest) > probeBytes && (!c.server.transfers.Roomy() || !c.reserve(c.footprint()+len(rest))) {
				rest = rest[:probeBytes]
			}
			if sent += n + len(rest); len(rest) > 0 {
				c.Out = bytes.Clone(rest)
			}
			whole = sent == len(buffer)
		}
		c.server.largeBuffers <- buffer
		c.sendPart(c.send)
	}
	return err == nil && !c.killed.Load(), err
}

// flush sends the output, once every write so far is durable. With no read
// behind them it waits only for that, so that the log can commit the writes
// of all connections together.
func (c *Conn) flush() {
	if c.pipeline.waiting() {
		c.answer(engine.Future.Durable)
	}
	c.sendDurable()
}

// SendAfter holds the output back until a proposal is durable.
func (c *Conn) SendAfter(future engine.Future) {
	c.work.writes.unsynced = append(c.work.writes.unsynced, future)
}

// sendDurable sends the output, once the writes that it answers are durable.
func (c *Conn) sendDurable() {
	if writes := &c.work.writes; len(writes.unsynced) > 0 {
		for _, future := range writes.unsynced {
			if err := future.Durable(); err != nil && !c.killed.Load() {
				c.Logger.Warn().Err(err).Msg("dropped a client whose writes did not become durable")
				c.abandon()
			}
		}
		writes.unsynced = emptied(writes.unsynced)
	}
	c.send()
}

func (c *Conn) send() {
	if c.killed.Load() {
		c.abandon()
	}
	var err error
	if len(c.Out) > 0 && !c.muting.on {
		var n int
		n, err = c.transport.Write(c.Out)
		c.work.stats.BytesOut.Add(int64(n))
	}
	c.setSlack()
	if c.EmptyOut(); err != nil {
		c.abandon()
	}
}

// abandon ends the connection without sending anything more.
func (c *Conn) abandon() {
	c.killed.Store(true)
	c.Out, c.Closing = c.Out[:0], true
}
