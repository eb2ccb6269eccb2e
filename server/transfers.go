package server

import (
	"container/list"
	"sync"
	"sync/atomic"
	"time"
)

// When the queue of transfers has not moved for the longest timeout, clients that have
// been stalled for as long are dropped. Each such round halves the timeout until the
// queue is empty, so that thousands of stalled clients take little longer to clear than one.
// A slow client's progress shows only when its TCP window opens, so it may stall for as long as it has been making progress.
const longestStallTimeout, shortestStallTimeout = 2 * time.Second, 50 * time.Millisecond

// transfers budgets the memory whose lifetime a client's speed decides: requests
// that have partly arrived, and replies that have partly left.
//
// A large request or reply reserves its memory first, or else queues, holding next
// to nothing. Small ones never queue. They are charged if their client stalls, and may
// take the budget a quarter over its limit, at which the longest stalled client is dropped.
type transfers struct {
	limit, used atomic.Int64 // used changes under lock

	lock    sync.Mutex
	active  int64     // the part of used that belongs to connections not in the queue
	queue   list.List // of *Conn, in order of arrival
	stalled list.List // of *Conn that wait for their client, longest first
	timer   *time.Timer
	moved   time.Time // when the queue last did

	timeout, fullTimeout time.Duration
}

// transfer is one connection's part in the budget, under its lock.
type transfer struct {
	reserved, wanted int64
	queued, stalled  *list.Element
	since            time.Time     // when a stalled client last made progress
	earned           time.Duration // the sum of its stalls that ended in progress
}

// charge caps what one transfer counts for, so that the largest fits any budget.
func (t *transfers) charge(bytes int) int64 { return min(int64(bytes), t.limit.Load()*3/4) }

func (t *transfers) setLocked(c *Conn, bytes int64) {
	change := bytes - c.transfer.reserved
	c.transfer.reserved = bytes
	if t.used.Add(change); c.transfer.queued == nil {
		t.active += change
	}
}

// fitsLocked is always true once nobody else could give memory back.
func (t *transfers) fitsLocked(c *Conn, bytes int64) bool {
	others := t.active
	if c.transfer.queued == nil {
		others -= c.transfer.reserved
	}
	return others == 0 || t.used.Load()-c.transfer.reserved+bytes <= t.limit.Load()
}

// reserve raises c's reservation to bytes if there is room, and nobody is ahead of it.
// A transfer that is under way goes first, since it frees memory only by finishing.
func (t *transfers) reserve(c *Conn, bytes int, underWay bool) bool {
	t.lock.Lock()
	defer t.lock.Unlock()
	if charge := t.charge(bytes); charge > c.transfer.reserved {
		if t.queue.Len() > 0 && !underWay || !t.fitsLocked(c, charge) {
			return false
		}
		t.setLocked(c, charge)
	}
	return true
}

// lower cuts c's reservation to bytes, if it is more.
func (t *transfers) lower(c *Conn, bytes int) {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.setLocked(c, min(t.charge(bytes), c.transfer.reserved))
	t.advanceLocked()
}

// await has c interrupted once its reservation is wanted bytes. Until then it is held bytes.
func (t *transfers) await(c *Conn, held, wanted int) {
	t.lock.Lock()
	defer t.lock.Unlock()
	own := &c.transfer
	if own.queued != nil || own.wanted > 0 {
		return // it is waiting already, or has been told
	}
	if t.queue.Len() == 0 {
		t.moved = time.Now()
	}
	t.setLocked(c, 0)
	own.wanted, own.queued = max(t.charge(wanted), 1), t.queue.PushBack(c)
	t.setLocked(c, t.charge(held))
	if t.shedLocked(); t.overrun() {
		t.dropLocked(c)
	}
	t.advanceLocked()
}

// granted reports whether the wait that await began is over.
func (t *transfers) granted(c *Conn) bool {
	t.lock.Lock()
	defer t.lock.Unlock()
	if c.transfer.queued != nil || c.transfer.wanted == 0 {
		return false
	}
	c.transfer.wanted = 0
	return true
}

// stall notes that c waits for its client from now on, holding bytes. Unless
// exactly is set, a larger reservation stays.
func (t *transfers) stall(c *Conn, bytes int, exactly bool) {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.unlistLocked(c)
	if charge := t.charge(bytes); exactly || charge > c.transfer.reserved {
		t.setLocked(c, charge)
	}
	c.transfer.stalled, c.transfer.since = t.stalled.PushBack(c), time.Now()
	t.shedLocked()
	t.advanceLocked()
}

// resume notes that c no longer waits for its client.
func (t *transfers) resume(c *Conn) {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.unlistLocked(c)
}

// finish gives back all that c holds or waits for.
func (t *transfers) finish(c *Conn) {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.removeLocked(c)
	t.advanceLocked()
}

func (t *transfers) unlistLocked(c *Conn) {
	if c.transfer.stalled != nil {
		t.stalled.Remove(c.transfer.stalled)
		c.transfer.stalled, c.transfer.earned = nil, c.transfer.earned+time.Since(c.transfer.since)
	}
}

func (t *transfers) removeLocked(c *Conn) {
	t.unlistLocked(c)
	if t.setLocked(c, 0); c.transfer.queued != nil {
		t.queue.Remove(c.transfer.queued)
	}
	c.transfer = transfer{}
}

func (t *transfers) dropLocked(c *Conn) {
	t.removeLocked(c)
	c.Drop("dropped a stalled client, as others need its memory")
}

// roomy reports whether memory may be spent on speed.
func (t *transfers) roomy() bool { return t.used.Load() <= t.limit.Load()/8 }

func (t *transfers) overrun() bool { return t.used.Load() > t.limit.Load()*5/4 }

func (t *transfers) shedLocked() {
	for t.overrun() && t.stalled.Len() > 0 {
		t.dropLocked(t.stalled.Front().Value.(*Conn))
	}
}

// advanceLocked lets in those at the head of the queue that fit, and keeps a timer running for the rest.
func (t *transfers) advanceLocked() {
	for t.queue.Len() > 0 {
		c := t.queue.Front().Value.(*Conn)
		own := &c.transfer
		if !t.fitsLocked(c, own.wanted) {
			if t.timer == nil {
				t.timer = time.AfterFunc(shortestStallTimeout, func() { t.clearStalled(time.Now()) })
			}
			return
		}
		held := own.reserved
		t.setLocked(c, 0)
		t.queue.Remove(own.queued)
		own.queued, t.moved = nil, time.Now()
		t.setLocked(c, max(held, own.wanted))
		c.interrupt()
	}
	t.timeout = t.fullTimeout
}

// clearStalled makes room for a queue that has stopped moving.
func (t *transfers) clearStalled(now time.Time) {
	t.lock.Lock()
	defer t.lock.Unlock()
	timeout := t.timeout
	stuck := now.Sub(t.moved) >= timeout
	for next := t.stalled.Front(); stuck && next != nil && t.queue.Len() > 0; {
		c := next.Value.(*Conn)
		if next = next.Next(); now.Sub(c.transfer.since) >= max(timeout, min(c.transfer.earned, t.fullTimeout)) {
			t.dropLocked(c)
			t.timeout = max(timeout/2, shortestStallTimeout)
			t.advanceLocked()
		}
	}
	t.timer = nil
	t.advanceLocked()
}

// congested reports whether those in the queue hold so much that nobody should join it in mid-command.
func (t *transfers) congested() bool {
	if t.used.Load() <= t.limit.Load()/4 {
		return false
	}
	t.lock.Lock()
	defer t.lock.Unlock()
	return t.used.Load()-t.active > t.limit.Load()/4
}

// waiting counts the connections in the queue.
func (t *transfers) waiting() int64 {
	t.lock.Lock()
	defer t.lock.Unlock()
	return int64(t.queue.Len())
}
