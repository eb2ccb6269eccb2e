package server

import "time"

// MaxRunOps is a limit that the wire tests go up to and past.
const MaxRunOps = maxRunOps

// forever is a patience that no test outlasts.
const forever = 24 * time.Hour

// KeepPatience has no stalled client dropped until LosePatience.
func (s *Server) KeepPatience() { s.transfers.SetTimeout(forever) }

// LosePatience moves the transfers' clock to where the longest stalled client's time is up.
func (s *Server) LosePatience() {
	s.KeepPatience()
	s.transfers.DropStalled(s.transfers.LongestStalled().Add(forever))
}

// HasStalledClient reports whether a transfer is waiting for its client.
func (s *Server) HasStalledClient() bool { return !s.transfers.LongestStalled().IsZero() }
