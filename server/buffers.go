package server

import "sync/atomic"

// bufferBudget bounds what clients make the server hold from one command to the next:
// transactions, subscriptions, pushes, and requests sent ahead of a reply that is
// not being read. Each client has limits of its own, but there can be thousands.
type bufferBudget struct{ held, limit atomic.Int64 }

// Hold charges bytes to the connection, or gives them back if negative. Any goroutine may call it.
func (c *Conn) Hold(bytes int) {
	if bytes == 0 {
		return
	}
	c.heldBytes.Add(int64(bytes))
	budget := &c.server.buffers
	if budget.held.Add(int64(bytes)) > budget.limit.Load() && bytes > 0 {
		c.server.dropLargestClient()
	}
}

// dropLargestClient makes the client that holds most pay for an overrun. Its own
// bytes are not counted, so one transaction of the largest size fits any budget.
func (s *Server) dropLargestClient() {
	var largest *Conn
	var most, total int64
	s.lock.Lock()
	for _, c := range s.conns {
		if held := c.heldBytes.Load(); !c.killed.Load() {
			if total += held; held > most {
				largest, most = c, held
			}
		}
	}
	s.lock.Unlock()
	if total-most > s.buffers.limit.Load() {
		largest.Drop("client buffers are over their share of maxmemory; dropped the largest client")
	}
}
