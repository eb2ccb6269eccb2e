package server

import (
	"sync"
	"sync/atomic"

	"feedline/engine/pace"
	"feedline/server/command"
)

// turns is a semaphore on the connections that are being served at once, and so
// bounds their workspaces and stacks. A connection gives its turn up whenever it
// waits for its client, so no client can keep another waiting here.
//
// Two queues are served alternately, so that a crowd of new connections or of
// feed readers does not hold up the clients that write or use cache keys.
//
// A long queue always has a goroutine ready to run, and Go then polls the network only every 10 ms, for 128
// events. The end of a sync would wait behind the events of the whole crowd. So the queues pause for the poller.
type turns struct {
	limit, taken atomic.Int64
	waiting      atomic.Int64 // in both queues

	lock   sync.Mutex
	queues [lanes][]func()
	next   lane
	run    int // grants since the last pause, during which it stays at grantsPerPoll
}

// grantsPerPoll is about a millisecond of small requests.
const grantsPerPoll = 64

// lane is one of the queues for turns.
type lane int

const (
	crowdLane lane = iota
	expressLane
	lanes
)

// lane goes by the connection's last command. Any goroutine may call it.
func (c *Conn) lane() lane {
	if last := c.lastCommand.Load(); last != nil && (last.Write != nil || last.Has(command.ReadsKeys)) {
		return expressLane
	}
	return crowdLane
}

// take waits for a turn.
func (t *turns) take(in lane) {
	if t.waiting.Load() == 0 {
		if t.taken.Add(1) <= t.limit.Load() {
			return
		}
		t.taken.Add(-1)
	}
	granted := make(chan struct{})
	t.request(in, func() { close(granted) })
	<-granted
}

// request calls granted, which must not block, once a turn is the caller's. No goroutine waits meanwhile.
func (t *turns) request(in lane, granted func()) {
	t.lock.Lock()
	t.queues[in] = append(t.queues[in], granted)
	t.waiting.Add(1)
	t.lock.Unlock()
	t.grant()
}

func (t *turns) give() {
	if t.taken.Add(-1); t.waiting.Load() > 0 {
		t.grant()
	}
}

func (t *turns) grant() {
	t.lock.Lock()
	defer t.lock.Unlock()
	for t.waiting.Load() > 0 && t.taken.Load() < t.limit.Load() && t.run < grantsPerPoll {
		queue := t.queues[t.next]
		if len(queue) > 0 {
			t.taken.Add(1)
			t.waiting.Add(-1)
			queue[0]()
			queue[0], t.queues[t.next] = nil, queue[1:]
			if t.run++; t.run == grantsPerPoll {
				go t.pause()
			}
		}
		t.next = (t.next + 1) % lanes
	}
}

func (t *turns) pause() {
	pace.StandAside()
	t.lock.Lock()
	t.run = 0
	t.lock.Unlock()
	t.grant()
}

func (t *turns) setLimit(limit int64) {
	t.limit.Store(limit)
	t.grant()
}

// crowded reports whether so many turns are taken that none may have buffers above the ordinary size.
func (t *turns) crowded() bool { return t.taken.Load() > max(t.limit.Load()/8, 1) }
