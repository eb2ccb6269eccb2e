package server

import (
	"runtime"
	"slices"
	"sync"

	"feedline/engine/pace"
)

// connsPerBatch is how many connections a push sender takes at a time: about a millisecond of sending.
const connsPerBatch = 128

// pushSenders send pushes for connections that are asleep, which costs half as much as waking
// each. Whatever they cannot send at once they leave to the connection. Nearly all of the
// time goes to the kernel, so a large fan-out gets a push sender on each processor.
type pushSenders struct {
	lock    sync.Mutex
	due     []*Conn
	taken   int // of due
	running int
}

// schedulePushes has c's pushes sent soon. Those that are queued by then share one write.
func (s *Server) schedulePushes(c *Conn) {
	ps := &s.pushSenders
	ps.lock.Lock()
	defer ps.lock.Unlock()
	ps.due = append(ps.due, c)
	if len(ps.due)-ps.taken > ps.running*connsPerBatch && ps.running < processors {
		ps.running++
		s.running.Go(s.runPushSender)
	}
}

var processors = runtime.GOMAXPROCS(0)

func (s *Server) runPushSender() {
	var pacer pace.Pacer
	var batch [connsPerBatch]*Conn
	stats := s.Counters.NextShard()
	for n := s.pushSenders.take(batch[:]); n > 0; n = s.pushSenders.take(batch[:]) {
		for _, c := range batch[:n] {
			stats.BytesOut.Add(int64(c.sendPushesAsleep()))
			pacer.Step()
		}
	}
}

// take fills a batch with the longest waiting, and ends the push sender's run if there are none.
func (ps *pushSenders) take(batch []*Conn) (n int) {
	ps.lock.Lock()
	defer ps.lock.Unlock()
	if n = copy(batch, ps.due[ps.taken:]); n == 0 {
		ps.running--
	}
	if ps.taken += n; 2*ps.taken >= len(ps.due) {
		ps.due, ps.taken = slices.Delete(ps.due, 0, ps.taken), 0
	}
	return n
}
