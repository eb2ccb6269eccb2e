package server

import (
	"container/list"
	"sync"
	"sync/atomic"
	"time"
)

// When the queue of transfers has not moved for the longest patience, clients that have
// been stalled for as long are dropped. Each such round halves the patience until the
// queue is empty, so that thousands of stalled clients take little longer to clear than one.
const longestPatience, shortestPatience = 2 * time.Second, 50 * time.Millisecond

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
	queue   list.List // of *conn, in order of arrival
	stalled list.List // of *conn that wait for their client, longest first
	timer   *time.Timer
	moved   time.Time // when the queue last did

	patience, fullPatience time.Duration
}

// transfer is one connection's part in the budget, under its lock.
type transfer struct {
	reserved, wanted int64
	queued, stalled  *list.Element
	since            time.Time // when a stalled client last made progress
}

// charge caps what one transfer counts for, so that the largest fits any budget.
func (t *transfers) charge(bytes int) int64 { return min(int64(bytes), t.limit.Load()*3/4) }

func (t *transfers) set(c *conn, bytes int64) {
	change := bytes - c.transfer.reserved
	c.transfer.reserved = bytes
	if t.used.Add(change); c.transfer.queued == nil {
		t.active += change
	}
}

// fits is always true once nobody else could give memory back.
func (t *transfers) fits(c *conn, bytes int64) bool {
	others := t.active
	if c.transfer.queued == nil {
		others -= c.transfer.reserved
	}
	return others == 0 || t.used.Load()-c.transfer.reserved+bytes <= t.limit.Load()
}

// reserve raises c's reservation to bytes if there is room, and nobody is ahead of it.
// A transfer that is under way goes first, since it frees memory only by finishing.
func (t *transfers) reserve(c *conn, bytes int, underWay bool) bool {
	t.lock.Lock()
	defer t.lock.Unlock()
	if charge := t.charge(bytes); charge > c.transfer.reserved {
		if t.queue.Len() > 0 && !underWay || !t.fits(c, charge) {
			return false
		}
		t.set(c, charge)
	}
	return true
}

// lower cuts c's reservation to bytes, if it is more.
func (t *transfers) lower(c *conn, bytes int) {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.set(c, min(t.charge(bytes), c.transfer.reserved))
	t.advance()
}

// await has c interrupted once its reservation is wanted bytes. Until then it is held bytes.
func (t *transfers) await(c *conn, held, wanted int) {
	t.lock.Lock()
	defer t.lock.Unlock()
	own := &c.transfer
	if own.queued != nil || own.wanted > 0 {
		return // it is waiting already, or has been told
	}
	if t.queue.Len() == 0 {
		t.moved = time.Now()
	}
	t.set(c, 0)
	own.wanted, own.queued = max(t.charge(wanted), 1), t.queue.PushBack(c)
	t.set(c, t.charge(held))
	if t.shed(); t.overrun() {
		t.drop(c)
	}
	t.advance()
}

// granted reports whether the wait that await began is over.
func (t *transfers) granted(c *conn) bool {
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
func (t *transfers) stall(c *conn, bytes int, exactly bool) {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.unlist(c)
	if charge := t.charge(bytes); exactly || charge > c.transfer.reserved {
		t.set(c, charge)
	}
	c.transfer.stalled, c.transfer.since = t.stalled.PushBack(c), time.Now()
	t.shed()
	t.advance()
}

// resume notes that c no longer waits for its client.
func (t *transfers) resume(c *conn) {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.unlist(c)
}

// finish gives back all that c holds or waits for.
func (t *transfers) finish(c *conn) {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.remove(c)
	t.advance()
}

func (t *transfers) unlist(c *conn) {
	if c.transfer.stalled != nil {
		t.stalled.Remove(c.transfer.stalled)
		c.transfer.stalled = nil
	}
}

func (t *transfers) remove(c *conn) {
	t.unlist(c)
	if t.set(c, 0); c.transfer.queued != nil {
		t.queue.Remove(c.transfer.queued)
	}
	c.transfer = transfer{}
}

func (t *transfers) drop(c *conn) {
	t.remove(c)
	c.drop("dropped a stalled client, as others need its memory")
}

func (t *transfers) overrun() bool { return t.used.Load() > t.limit.Load()*5/4 }

func (t *transfers) shed() {
	for t.overrun() && t.stalled.Len() > 0 {
		t.drop(t.stalled.Front().Value.(*conn))
	}
}

// advance lets in those at the head of the queue that fit, and keeps a timer running for the rest.
func (t *transfers) advance() {
	for t.queue.Len() > 0 {
		c := t.queue.Front().Value.(*conn)
		own := &c.transfer
		if !t.fits(c, own.wanted) {
			if t.timer == nil {
				t.timer = time.AfterFunc(shortestPatience, func() { t.clearStalled(time.Now()) })
			}
			return
		}
		held := own.reserved
		t.set(c, 0)
		t.queue.Remove(own.queued)
		own.queued, t.moved = nil, time.Now()
		t.set(c, max(held, own.wanted))
		c.interrupt()
	}
	t.patience = t.fullPatience
}

// clearStalled makes room for a queue that has stopped moving.
func (t *transfers) clearStalled(now time.Time) {
	t.lock.Lock()
	defer t.lock.Unlock()
	patience := t.patience
	for stuck := now.Sub(t.moved) >= patience; stuck && t.queue.Len() > 0 && t.stalled.Len() > 0; t.advance() {
		c := t.stalled.Front().Value.(*conn)
		if now.Sub(c.transfer.since) < patience {
			break
		}
		t.drop(c)
		t.patience = max(patience/2, shortestPatience)
	}
	t.timer = nil
	t.advance()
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
