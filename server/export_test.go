package server

import "time"

// MaxRunOps is a limit that the wire tests go up to and past.
const MaxRunOps = maxRunOps

// forever is a patience that no test outlasts.
const forever = 24 * time.Hour

// KeepPatience has no stalled client dropped until LosePatience.
func (s *Server) KeepPatience() {
	s.transfers.lock.Lock()
	defer s.transfers.lock.Unlock()
	s.transfers.fullTimeout, s.transfers.timeout = forever, forever
}

// LosePatience moves the transfers' clock to where the longest stalled client's time is up.
func (s *Server) LosePatience() {
	t := &s.transfers
	t.lock.Lock()
	var end time.Time
	if oldest := t.stalled.Front(); oldest != nil {
		end = oldest.Value.(*Conn).transfer.since.Add(forever)
	}
	t.moved, t.timeout = end.Add(-forever), forever
	t.lock.Unlock()
	t.clearStalled(end)
}

// HasStalledClient reports whether a transfer is waiting for its client.
func (s *Server) HasStalledClient() bool {
	s.transfers.lock.Lock()
	defer s.transfers.lock.Unlock()
	return s.transfers.stalled.Len() > 0
}
