package server

// maxPushBytes bounds the pushes that wait for one client. A client that falls
// further behind is dropped, so that it knows to catch up some other way.
const maxPushBytes = 8 << 20

// pushQueue holds encoded messages that the client did not just ask for.
type pushQueue struct {
	reply
	heldBytes int // charged to the buffer budget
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
		c.server.stats.dropped.Add(1)
		c.server.logger.Warn().Stringer("client", c.socket.RemoteAddr()).Msg("dropped a subscriber that fell behind")
		c.kill()
		return
	}
	queue.resp3 = c.resp3
	render(&queue.reply)
	c.hold(cap(queue.out) - queue.heldBytes)
	queue.heldBytes = cap(queue.out)
	c.interrupt()
}

// deliverPushes moves the queue to the output. No write may be waiting for its reply.
func (c *conn) deliverPushes() { c.out = append(c.out, c.takePushes()...) }

func (c *conn) takePushes() []byte {
	c.lock.Lock()
	defer c.lock.Unlock()
	queue := c.pushes
	c.pushes = pushQueue{}
	c.hold(-queue.heldBytes)
	return queue.out
}
