package server

import (
	"sync"

	"feedline/engine/pace"
)

// courier sends pushes for connections that are asleep, which costs half as
// much as waking each. Whatever it cannot send at once it leaves to the connection.
type courier struct {
	lock    sync.Mutex
	due     []*conn
	running bool
}

// callCourier has c's pushes sent soon. Those that are queued by then share one write.
func (s *Server) callCourier(c *conn) {
	s.courier.lock.Lock()
	defer s.courier.lock.Unlock()
	if s.courier.due = append(s.courier.due, c); !s.courier.running {
		s.courier.running = true
		s.running.Go(s.runCourier)
	}
}

func (s *Server) runCourier() {
	var pacer pace.Pacer
	stats := s.stats.nextShard()
	for due := s.courier.take(nil); len(due) > 0; due = s.courier.take(due) {
		for _, c := range due {
			stats.bytesOut.Add(int64(c.sendPushesAsleep()))
			pacer.Step()
		}
	}
}

// take swaps the list that is done for what is due, and ends the courier's run if that is nothing.
func (c *courier) take(done []*conn) (due []*conn) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if due, c.running = c.due, len(c.due) > 0; c.running || cap(done) > cap(due) { // the next run gets the larger buffer
		c.due = emptied(done)
	}
	return due
}
