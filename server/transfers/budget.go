// Package transfers budgets the memory whose lifetime a client's speed decides: requests
// that have partly arrived, and replies that have partly left.
//
// A large request or reply reserves its memory first, or else queues, holding next
// to nothing. Small ones never queue. They are charged if their client stalls, and may
// take the budget a quarter over its limit, at which the longest stalled client is dropped.
package transfers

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
const LongestTimeout, shortestTimeout = 2 * time.Second, 50 * time.Millisecond

// Budget is that of one server. SetTimeout comes before its use.
type Budget struct {
	limit, used atomic.Int64 // used changes under lock

	lock    sync.Mutex
	active  int64     // the part of used that belongs to connections not in the queue
	queue   list.List // of *Transfer, in order of arrival
	stalled list.List // of *Transfer that wait for their client, longest first
	timer   *time.Timer
	moved   time.Time // when the queue last did

	timeout, fullTimeout time.Duration
}

// Client is a connection. The budget calls it under its lock.
type Client interface {
	Drop(why string)
	Interrupt()
}

// Transfer is one client's part in the budget, under its lock.
type Transfer struct {
	Client Client

	reserved, wanted int64
	queued, stalled  *list.Element
	since            time.Time     // when a stalled client last made progress
	earned           time.Duration // the sum of its stalls that ended in progress
}

// SetLimit sets the budget's size.
func (b *Budget) SetLimit(bytes int64) { b.limit.Store(bytes) }

// Limit is the budget's size.
func (b *Budget) Limit() int64 { return b.limit.Load() }

// Used is what transfers hold now.
func (b *Budget) Used() int64 { return b.used.Load() }

// SetTimeout sets the longest timeout.
func (b *Budget) SetTimeout(longest time.Duration) {
	b.lock.Lock()
	defer b.lock.Unlock()
	b.timeout, b.fullTimeout = longest, longest
}

// charge caps what one transfer counts for, so that the largest fits any budget.
func (b *Budget) charge(bytes int) int64 { return min(int64(bytes), b.limit.Load()*3/4) }

func (b *Budget) setLocked(t *Transfer, bytes int64) {
	change := bytes - t.reserved
	t.reserved = bytes
	if b.used.Add(change); t.queued == nil {
		b.active += change
	}
}

// fitsLocked is always true once nobody else could give memory back.
func (b *Budget) fitsLocked(t *Transfer, bytes int64) bool {
	others := b.active
	if t.queued == nil {
		others -= t.reserved
	}
	return others == 0 || b.used.Load()-t.reserved+bytes <= b.limit.Load()
}

// Reserve raises t's reservation to bytes if there is room, and nobody is ahead of it.
// A transfer that is under way goes first, since it frees memory only by finishing.
func (b *Budget) Reserve(t *Transfer, bytes int, underWay bool) bool {
	b.lock.Lock()
	defer b.lock.Unlock()
	if charge := b.charge(bytes); charge > t.reserved {
		if b.queue.Len() > 0 && !underWay || !b.fitsLocked(t, charge) {
			return false
		}
		b.setLocked(t, charge)
	}
	return true
}

// Lower cuts t's reservation to bytes, if it is more.
func (b *Budget) Lower(t *Transfer, bytes int) {
	b.lock.Lock()
	defer b.lock.Unlock()
	b.setLocked(t, min(b.charge(bytes), t.reserved))
	b.advanceLocked()
}

// Await has t's client interrupted once its reservation is wanted bytes. Until then it is held bytes.
func (b *Budget) Await(t *Transfer, held, wanted int) {
	b.lock.Lock()
	defer b.lock.Unlock()
	if t.queued != nil || t.wanted > 0 {
		return // it is waiting already, or has been told
	}
	if b.queue.Len() == 0 {
		b.moved = time.Now()
	}
	b.setLocked(t, 0)
	t.wanted, t.queued = max(b.charge(wanted), 1), b.queue.PushBack(t)
	b.setLocked(t, b.charge(held))
	if b.shedLocked(); b.overrun() {
		b.dropLocked(t)
	}
	b.advanceLocked()
}

// Granted reports whether the wait that Await began is over.
func (b *Budget) Granted(t *Transfer) bool {
	b.lock.Lock()
	defer b.lock.Unlock()
	if t.queued != nil || t.wanted == 0 {
		return false
	}
	t.wanted = 0
	return true
}

// Stall notes that t waits for its client from now on, holding bytes. Unless
// exactly is set, a larger reservation stays.
func (b *Budget) Stall(t *Transfer, bytes int, exactly bool) {
	b.lock.Lock()
	defer b.lock.Unlock()
	b.unlistLocked(t)
	if charge := b.charge(bytes); exactly || charge > t.reserved {
		b.setLocked(t, charge)
	}
	t.stalled, t.since = b.stalled.PushBack(t), time.Now()
	b.shedLocked()
	b.advanceLocked()
}

// Resume notes that t no longer waits for its client.
func (b *Budget) Resume(t *Transfer) {
	b.lock.Lock()
	defer b.lock.Unlock()
	b.unlistLocked(t)
}

// Finish gives back all that t holds or waits for.
func (b *Budget) Finish(t *Transfer) {
	b.lock.Lock()
	defer b.lock.Unlock()
	b.removeLocked(t)
	b.advanceLocked()
}

func (b *Budget) unlistLocked(t *Transfer) {
	if t.stalled != nil {
		b.stalled.Remove(t.stalled)
		t.stalled, t.earned = nil, t.earned+time.Since(t.since)
	}
}

func (b *Budget) removeLocked(t *Transfer) {
	b.unlistLocked(t)
	if b.setLocked(t, 0); t.queued != nil {
		b.queue.Remove(t.queued)
	}
	t.wanted, t.queued, t.earned = 0, nil, 0
}

func (b *Budget) dropLocked(t *Transfer) {
	b.removeLocked(t)
	t.Client.Drop("dropped a stalled client, as others need its memory")
}

// Roomy reports whether memory may be spent on speed.
func (b *Budget) Roomy() bool { return b.used.Load() <= b.limit.Load()/8 }

func (b *Budget) overrun() bool { return b.used.Load() > b.limit.Load()*5/4 }

func (b *Budget) shedLocked() {
	for b.overrun() && b.stalled.Len() > 0 {
		b.dropLocked(b.stalled.Front().Value.(*Transfer))
	}
}

// advanceLocked lets in those at the head of the queue that fit, and keeps a timer running for the rest.
func (b *Budget) advanceLocked() {
	for b.queue.Len() > 0 {
		t := b.queue.Front().Value.(*Transfer)
		if !b.fitsLocked(t, t.wanted) {
			if b.timer == nil {
				b.timer = time.AfterFunc(shortestTimeout, b.checkQueue)
			}
			return
		}
		held := t.reserved
		b.setLocked(t, 0)
		b.queue.Remove(t.queued)
		t.queued, b.moved = nil, time.Now()
		b.setLocked(t, max(held, t.wanted))
		t.Client.Interrupt()
	}
	b.timeout = b.fullTimeout
}

// checkQueue makes room for a queue that has stopped moving.
func (b *Budget) checkQueue() {
	b.lock.Lock()
	defer b.lock.Unlock()
	if now := time.Now(); now.Sub(b.moved) >= b.timeout {
		b.dropStalledLocked(now)
	}
	b.timer = nil
	b.advanceLocked()
}

// DropStalled drops the clients whose time is up at now, for as long as any wait in the queue.
func (b *Budget) DropStalled(now time.Time) {
	b.lock.Lock()
	defer b.lock.Unlock()
	b.dropStalledLocked(now)
}

func (b *Budget) dropStalledLocked(now time.Time) {
	for next, timeout := b.stalled.Front(), b.timeout; next != nil && b.queue.Len() > 0; {
		t := next.Value.(*Transfer)
		if next = next.Next(); now.Sub(t.since) >= max(timeout, min(t.earned, b.fullTimeout)) {
			b.dropLocked(t)
			b.timeout = max(timeout/2, shortestTimeout)
			b.advanceLocked()
		}
	}
}

// LongestStalled returns when the longest stalled client last made progress, or the zero time if none is stalled.
func (b *Budget) LongestStalled() (since time.Time) {
	b.lock.Lock()
	defer b.lock.Unlock()
	if oldest := b.stalled.Front(); oldest != nil {
		since = oldest.Value.(*Transfer).since
	}
	return since
}

// Congested reports whether those in the queue hold so much that nobody should join it in mid-command.
func (b *Budget) Congested() bool {
	if b.used.Load() <= b.limit.Load()/4 {
		return false
	}
	b.lock.Lock()
	defer b.lock.Unlock()
	return b.used.Load()-b.active > b.limit.Load()/4
}

// Waiting counts the connections in the queue.
func (b *Budget) Waiting() int64 {
	b.lock.Lock()
	defer b.lock.Unlock()
	return int64(b.queue.Len())
}
