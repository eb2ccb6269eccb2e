package server

import (
	"sync"
	"sync/atomic"
)

// turns is a semaphore on the connections that are being served at once, and so
// bounds their workspaces and stacks. A connection gives its turn up whenever it
// waits for its client, so no client can keep another waiting here.
type turns struct {
	limit, taken atomic.Int64
	waiting      atomic.Int64 // the length of queue

	lock  sync.Mutex
	queue []func()
}

// take waits for a turn.
func (t *turns) take() {
	if t.waiting.Load() == 0 {
		if t.taken.Add(1) <= t.limit.Load() {
			return
		}
		t.taken.Add(-1)
	}
	granted := make(chan struct{})
	t.request(func() { close(granted) })
	<-granted
}

// request calls granted, which must not block, once a turn is the caller's. No goroutine waits meanwhile.
func (t *turns) request(granted func()) {
	t.lock.Lock()
	t.queue = append(t.queue, granted)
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
	for len(t.queue) > 0 && t.taken.Load() < t.limit.Load() {
		t.taken.Add(1)
		t.waiting.Add(-1)
		t.queue[0]()
		t.queue[0], t.queue = nil, t.queue[1:]
	}
}

func (t *turns) setLimit(limit int64) {
	t.limit.Store(limit)
	t.grant()
}

// crowded reports whether so many turns are taken that none may have buffers above the ordinary size.
func (t *turns) crowded() bool { return t.taken.Load() > max(t.limit.Load()/8, 1) }
