// Package turns is a semaphore on the connections that are being served at once, and
// so bounds their workspaces and stacks. A connection gives its turn up whenever it
// waits for its client, so no client can keep another waiting here.
//
// Two queues are served alternately, so that a crowd of new connections or of
// feed readers does not hold up the clients that write or use cache keys.
//
// A long queue always has a goroutine ready to run, and Go then polls the network only every 10 ms, for 128
// events. The end of a sync would wait behind the events of the whole crowd. So the queues pause for the poller.
package turns

import (
	"sync"
	"sync/atomic"

	"feedline/engine/pace"
)

// Semaphore hands out turns. The zero value has none before SetLimit.
type Semaphore struct {
	limit, taken atomic.Int64
	waiting      atomic.Int64 // in both queues

	lock   sync.Mutex
	queues [lanes][]func()
	next   Lane
	run    int // grants since the last pause, during which it stays at grantsPerPoll
}

// grantsPerPoll is about a millisecond of small requests.
const grantsPerPoll = 64

// Lane is one of the queues for turns.
type Lane int

// The lanes.
const (
	Crowd Lane = iota
	Express
	lanes
)

// Take waits for a turn.
func (s *Semaphore) Take(in Lane) {
	if s.waiting.Load() == 0 {
		if s.taken.Add(1) <= s.limit.Load() {
			return
		}
		s.taken.Add(-1)
	}
	granted := make(chan struct{})
	s.Request(in, func() { close(granted) })
	<-granted
}

// Request calls granted, which must not block, once a turn is the caller's. No goroutine waits meanwhile.
func (s *Semaphore) Request(in Lane, granted func()) {
	s.lock.Lock()
	s.queues[in] = append(s.queues[in], granted)
	s.waiting.Add(1)
	s.lock.Unlock()
	s.grant()
}

// Give ends a turn.
func (s *Semaphore) Give() {
	if s.taken.Add(-1); s.waiting.Load() > 0 {
		s.grant()
	}
}

func (s *Semaphore) grant() {
	s.lock.Lock()
	defer s.lock.Unlock()
	for s.waiting.Load() > 0 && s.taken.Load() < s.limit.Load() && s.run < grantsPerPoll {
		queue := s.queues[s.next]
		if len(queue) > 0 {
			s.taken.Add(1)
			s.waiting.Add(-1)
			queue[0]()
			queue[0], s.queues[s.next] = nil, queue[1:]
			if s.run++; s.run == grantsPerPoll {
				go s.pause()
			}
		}
		s.next = (s.next + 1) % lanes
	}
}

func (s *Semaphore) pause() {
	pace.Yield()
	s.lock.Lock()
	s.run = 0
	s.lock.Unlock()
	s.grant()
}

// Taken counts the turns in use.
func (s *Semaphore) Taken() int64 { return s.taken.Load() }

// SetLimit sets how many turns there are.
func (s *Semaphore) SetLimit(limit int64) {
	s.limit.Store(limit)
	s.grant()
}

// Crowded reports whether so many turns are taken that none may have buffers above the ordinary size.
func (s *Semaphore) Crowded() bool { return s.taken.Load() > max(s.limit.Load()/8, 1) }
