package server

import "time"

// forever is a patience that no test outlasts.
const forever = 24 * time.Hour

// KeepPatience has no stalled client dropped until LosePatience.
func (s *Server) KeepPatience() {
	s.transfers.lock.Lock()
	defer s.transfers.lock.Unlock()
	s.transfers.fullPatience, s.transfers.patience = forever, forever
}

// LosePatience moves the transfers' clock to where the longest stalled client's time is up.
func (s *Server) LosePatience() {
	t := &s.transfers
	t.lock.Lock()
	var end time.Time
	if oldest := t.stalled.Front(); oldest != nil {
		end = oldest.Value.(*conn).transfer.since.Add(forever)
	}
	t.moved, t.patience = end.Add(-forever), forever
	t.lock.Unlock()
	t.clearStalled(end)
}

// HasStalledClient reports whether a transfer is waiting for its client.
func (s *Server) HasStalledClient() bool {
	s.transfers.lock.Lock()
	defer s.transfers.lock.Unlock()
	return s.transfers.stalled.Len() > 0
}
