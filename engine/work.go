package engine

import (
	"sync"
	"sync/atomic"
	"time"

	"feedline/engine/feed/write"
	"feedline/engine/keyspace/stringtype"
	"feedline/engine/pace"
	"feedline/engine/refusal"
)

// Work measures how long a write keeps others waiting. A unit is one key, or one to five microseconds.
const (
	// MaxWork bounds a write or a transaction, which must apply whole. It is checked
	// before one is proposed and never while it is applied, so any log replays.
	MaxWork = 20_000
	// MaxSharedWork is the most that a client may have waiting in the log without taking a turn with SubmitLarge.
	MaxSharedWork = 4096

	// bytesPerWork charges for copying arguments. Their size has a limit of its own, so it is no part of MaxWork.
	bytesPerWork = 1 << 10
)

// Weigh returns the work of a write whose arguments have this many bytes, or refuses one that is over MaxWork.
func (e *Engine) Weigh(op Op, bytes int) (int, error) {
	work := op.work()
	if work > MaxWork {
		return 0, refusal.Errorf("ERR this counts as %d units of work, and the limit for one write or transaction is %d "+
			"(a key or field is 1, a feed %d, a deleted post %d); send it in parts", work, MaxWork, write.FeedWork, write.PostWork)
	}
	stored := e.storedWork(op)
	if stored > MaxWork {
		return 0, refusal.Errorf("ERR the posts, accounts or values that this changes are so large that it passes "+
			"the limit of %d units of work for one write or transaction; send it in parts", MaxWork)
	}
	return max(work, stored) + op.expectedWork() + bytes/bytesPerWork, nil
}

func (op Op) work() (work int) {
	switch {
	case op.Feed != nil:
		return write.Work(op.Feed)
	case op.Cache != nil:
		return op.Cache.Cost().Work
	case op.Script != nil:
		return 1
	case op.Multi != nil:
		for _, op := range op.Multi.Ops {
			work += op.work()
		}
		return work + len(op.Multi.Watches)
	}
	return 0
}

func (e *Engine) storedWork(whole Op) (work int) {
	if _, plain := whole.Cache.(*stringtype.Set); plain { // the commonest write has none, and need not pay for finding out
		return 0
	}
	ops, scale := []Op{whole}, e.Cache.Scale()
	if whole.Multi != nil {
		ops = whole.Multi.Ops
	}
	for i := 0; i < len(ops) && work <= MaxWork; i++ {
		if op := ops[i]; op.Feed != nil {
			work += e.Feeds.StoredWork(op.Feed, MaxWork-work)
		} else if op.Cache != nil {
			work += scale.StoredWork(op.Cache)
		}
	}
	return work
}

// OpenEnded reports whether an operation's work may show only as it is applied, like that of a script or of a search of a list.
// Whoever proposes operations after it must wait for them before proposing more, or they could be overtaken.
func (op *Op) OpenEnded() bool {
	_, plain := op.Cache.(*stringtype.Set)
	return op.Script != nil || op.Cache != nil && !plain
}

// Deferred reports that an operation was not applied, because those before it in its proposal turned out to pass
// MaxSharedWork. It must be proposed again. The count depends only on the log, so every node defers the same ones.
func (op *Op) Deferred() bool { return op.deferred }

// foundWork is what the operation that has just been applied turned out to cost.
func (tx Tx) foundWork(op *Op) int {
	switch {
	case !op.OpenEnded():
		return 0
	case op.Script != nil:
		return op.Script.local.Work
	}
	return tx.Cache.Spent() / bytesPerWork
}

// Resubmit proposes deferred operations again, as a large write.
func (e *Engine) Resubmit(ops []Op) Future {
	for i := range ops {
		ops[i].deferred = false
	}
	return e.SubmitLarge(ops...)
}

// largeWrites lets one large write at a time into the log, so that others never queue behind several.
type largeWrites struct {
	turn      sync.Mutex
	restUntil time.Time // guarded by turn

	running, delayed atomic.Bool // one is in the log, and another write has come meanwhile
}

func (l *largeWrites) noteWrite() {
	if l.running.Load() {
		l.delayed.Store(true)
	}
}

// SubmitLarge is Submit for a write of over MaxSharedWork. It waits for its turn, and then until the write is applied.
func (e *Engine) SubmitLarge(ops ...Op) Future {
	l := &e.large
	l.turn.Lock()
	defer l.turn.Unlock()
	time.Sleep(time.Until(l.restUntil))
	start, future := time.Now(), e.Submit(ops...)
	l.running.Store(true)
	err := future.Applied()
	took := time.Since(start)
	pace.Yield() // on one core, the writes that have come meanwhile are only now read
	if l.running.Store(false); l.delayed.Swap(false) && err == nil {
		_ = future.Durable()                   // the caller meets any failure
		l.restUntil = time.Now().Add(took / 2) // those who waited are synced and answered meanwhile
	}
	return future
}
