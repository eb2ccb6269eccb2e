package server

// maxPushBytes bounds the pushes that wait for one client. A client that falls
// further behind is dropped, so that it knows to catch up some other way.
const maxPushBytes = 8 << 20

// pushQueue holds encoded messages that the client did not just ask for.
type pushQueue struct {
	reply
	heldBytes int      // charged to the buffer budget
	short     [96]byte // holds a feed event, so that sending one makes no garbage
}

// push queues what render writes, in the connection's protocol. Any goroutine may
// call it, and it never waits for the client. The message follows the reply to
// whichever command is running, so an invalidation cannot overtake the value it cancels.
func (c *conn) push(render func(r *reply)) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.killed.Load() {
		return
	}
	queue := &c.pushes
	if len(queue.out) >= maxPushBytes {
		c.drop("dropped a subscriber that fell behind")
		return
	}
	queue.resp3 = c.resp3
	render(&queue.reply)
	if budget := &c.server.buffers; len(queue.out) > len(queue.short) && budget.held.Load() > budget.limit.Load()*7/8 {
		// Copies of a message for many subscribers must not pile up faster than the couriers send them.
		c.pushed.Store(true)
		sent := c.sendQueued()
		c.server.stats.shards[0].bytesOut.Add(int64(sent))
		if len(queue.out) == 0 {
			return
		}
	}
	if size := cap(queue.out); size > len(queue.short) {
		c.hold(size - queue.heldBytes)
		queue.heldBytes = size
	}
	switch {
	case c.pushed.Swap(true): // they are being seen to
	case c.asleep.Load():
		c.server.callCourier(c)
	default:
		c.interrupt()
	}
}

// sendPushesAsleep sends the queue on the connection's behalf, and returns how many bytes left.
//
// A connection that wakes meanwhile finds pushed set, and so waits for the lock before it writes.
func (c *conn) sendPushesAsleep() (sent int) {
	c.lock.Lock()
	defer c.lock.Unlock()
	return c.sendQueued()
}

func (c *conn) sendQueued() (sent int) {
	queue := &c.pushes
	if len(queue.out) > 0 && c.asleep.Load() && !c.killed.Load() {
		sent = c.transport.writeNow(queue.out)
	}
	if sent == len(queue.out) {
		c.emptyPushes()
	} else {
		queue.out = queue.out[sent:]
		c.interrupt()
	}
	return sent
}

// deliverPushes moves the queue to the output. No write may be waiting for its reply.
func (c *conn) deliverPushes() {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.out = append(c.out, c.pushes.out...)
	c.emptyPushes()
}

func (c *conn) emptyPushes() {
	c.hold(-c.pushes.heldBytes)
	c.pushes.out, c.pushes.heldBytes = c.pushes.short[:0], 0
	c.pushed.Store(false)
}
