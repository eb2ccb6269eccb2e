package server

import (
	"feedline/server/pubsub"
	"feedline/server/resp"
)

// pushQueue holds encoded messages that the client did not just ask for.
type pushQueue struct {
	resp.Writer
	heldBytes int      // charged to the buffer budget
	short     [96]byte // holds a feed event, so that sending one makes no garbage
}

// Deliver queues a push, in the connection's protocol. Any goroutine may
// call it, and it never waits for the client. The message follows the reply to
// whichever command is running, so an invalidation cannot overtake the value it cancels.
func (c *Conn) Deliver(push pubsub.Push) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.killed.Load() {
		return
	}
	queue := &c.pushes
	if len(queue.Out) >= pubsub.MaxQueuedBytes {
		c.Drop("dropped a subscriber that fell behind")
		return
	}
	queue.RESP3 = c.profile.RESP3
	push.Encode(&queue.Writer)
	if budget := &c.server.buffers; len(queue.Out) > len(queue.short) && budget.held.Load() > budget.limit.Load()*7/8 {
		// Copies of a message for many subscribers must not pile up faster than the senders send them.
		c.pushed.Store(true)
		sent := c.sendQueuedLocked()
		c.server.Counters.NextShard().BytesOut.Add(int64(sent))
		if len(queue.Out) == 0 {
			return
		}
	}
	if size := cap(queue.Out); size > len(queue.short) {
		c.Hold(size - queue.heldBytes)
		queue.heldBytes = size
	}
	switch {
	case c.pushed.Swap(true): // they are being seen to
	case c.asleep.Load():
		c.server.schedulePushes(c)
	default:
		c.Interrupt()
	}
}

// sendPushesAsleep sends the queue on the connection's behalf, and returns how many bytes left.
//
// A connection that wakes meanwhile finds pushed set, and so waits for the lock before it writes.
func (c *Conn) sendPushesAsleep() (sent int) {
	c.lock.Lock()
	defer c.lock.Unlock()
	return c.sendQueuedLocked()
}

func (c *Conn) sendQueuedLocked() (sent int) {
	queue := &c.pushes
	if len(queue.Out) > 0 && c.asleep.Load() && !c.killed.Load() {
		sent = c.transport.writeNow(queue.Out)
	}
	if sent == len(queue.Out) {
		c.emptyPushesLocked()
	} else {
		queue.Out = queue.Out[sent:]
		c.Interrupt()
	}
	return sent
}

// WritePushes moves the queue to the output. No write may be waiting for its reply.
func (c *Conn) WritePushes() {
	if m := c.muting; m.on { // pushes are no replies, and are sent all the same
		c.setMuting(muting{})
		defer c.setMuting(m)
	}
	c.lock.Lock()
	defer c.lock.Unlock()
	c.Out = append(c.Out, c.pushes.Out...)
	c.emptyPushesLocked()
}

func (c *Conn) emptyPushesLocked() {
	c.Hold(-c.pushes.heldBytes)
	c.pushes.Out, c.pushes.heldBytes = c.pushes.short[:0], 0
	c.pushed.Store(false)
}
