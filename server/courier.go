package server

import (
	"runtime"
	"slices"
	"sync"

	"feedline/engine/pace"
)

// connsPerErrand is how many connections a courier takes at a time: about a millisecond of sending.
const connsPerErrand = 128

// couriers send pushes for connections that are asleep, which costs half as much as waking
// each. Whatever they cannot send at once they leave to the connection. Nearly all of the
// time goes to the kernel, so a large fan-out gets a courier on each processor.
type couriers struct {
	lock    sync.Mutex
	due     []*conn
	taken   int // of due
	running int
}

// callCourier has c's pushes sent soon. Those that are queued by then share one write.
func (s *Server) callCourier(c *conn) {
	cs := &s.couriers
	cs.lock.Lock()
	defer cs.lock.Unlock()
	cs.due = append(cs.due, c)
	if len(cs.due)-cs.taken > cs.running*connsPerErrand && cs.running < processors {
		cs.running++
		s.running.Go(s.runCourier)
	}
}

var processors = runtime.GOMAXPROCS(0)

func (s *Server) runCourier() {
	var pacer pace.Pacer
	var errand [connsPerErrand]*conn
	stats := s.stats.nextShard()
	for n := s.couriers.take(errand[:]); n > 0; n = s.couriers.take(errand[:]) {
		for _, c := range errand[:n] {
			stats.bytesOut.Add(int64(c.sendPushesAsleep()))
			pacer.Step()
		}
	}
}

// take fills an errand with the longest waiting, and ends the courier's run if there are none.
func (cs *couriers) take(errand []*conn) (n int) {
	cs.lock.Lock()
	defer cs.lock.Unlock()
	if n = copy(errand, cs.due[cs.taken:]); n == 0 {
		cs.running--
	}
	if cs.taken += n; 2*cs.taken >= len(cs.due) {
		cs.due, cs.taken = slices.Delete(cs.due, 0, cs.taken), 0
	}
	return n
}
