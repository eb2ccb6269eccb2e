package server

// A parked connection has no goroutine, and so no stack, which would be nine tenths
// of its memory. A connection parks to wait for room among the transfers and, once
// there are more goroutines than memory allows, to wait for input. An interrupt wakes it.

// shouldPark reports whether there are too many goroutines for one more to wait for input.
func (s *Server) shouldPark() bool {
	return s.poller != nil && s.goroutines.Load() > s.goroutineLimit.Load()
}

// park is the last thing that a connection's goroutine does with it.
func (c *Conn) park() {
	c.release()
	forInput, stored := c.Needs == 0, len(c.socket.ahead) > 0
	c.asleep.Store(true)
	c.parked.Store(true)
	switch {
	case c.interrupted.Load(), forInput && stored:
		c.wake()
	case forInput:
		if err := c.server.poller.Watch(c.socket.raw, c.ID); err != nil {
			c.Kill()
		}
	}
}

// wake has a parked connection run again when its turn comes. Any goroutine may call it.
func (c *Conn) wake() {
	if c.parked.Swap(false) {
		c.server.turns.Request(c.lane(), func() {
			c.hasTurn = true
			go c.run()
		})
	}
}

// wakeForInput is the poller's call. The connection may have closed meanwhile.
func (s *Server) wakeForInput(id int64) {
	if c := s.client(id); c != nil && c.parked.Load() {
		s.transfers.Resume(&c.transfer) // waiting for a turn is not the client's fault
		c.wake()
	}
}
