package engine

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"feedline/engine/feed/live"
	"feedline/engine/feed/write"
	"feedline/engine/pace"
)

const (
	// maxBatchOps is where a commit stops taking further proposals, which bounds
	// how long installing one keeps reads waiting.
	maxBatchOps = 512
	// slowestSync bounds the time that gathering is scaled to, so that a slow sync hardly delays the next.
	slowestSync = 300 * time.Microsecond
	// idleYield is longer than a look at the network takes when no client has anything to run.
	idleYield = 10 * time.Microsecond
)

// SyncPolicy says when a single node makes writes durable.
type SyncPolicy int

const (
	// SyncAlways syncs before a write is acknowledged.
	SyncAlways SyncPolicy = iota
	// SyncEverySecond acknowledges a write once it is applied.
	SyncEverySecond
)

// LocalLog is the Log of a single node, where the order is the order of arrival.
//
// It uses group commit: one goroutine applies all the queued proposals and
// syncs once for them, while the next group gathers. A caller that needs its
// write applied sooner, because a read follows it, drains the queue itself and
// so never waits for a sync in progress.
//
// A transaction that reads feeds gets a commit of its own, so that no other
// write keeps its reads from running on ordinary memory.
type LocalLog struct {
	engine *Engine
	policy SyncPolicy

	queueLock sync.Mutex
	queue     []*localFuture

	// soloTurn lets one such transaction at a time compete with the queue.
	soloTurn sync.Mutex

	unsynced atomic.Int64 // proposals that no finished sync covers, under SyncAlways
	// These belong to the syncing goroutine.
	syncTook time.Duration
	expected int64 // unsynced, as the last sync ended

	drainLock sync.Mutex // keeps commits in queue order, and guards the next four fields
	proposals []*Proposal
	dirty     bool           // a commit is not yet synced
	waiting   []*localFuture // applied, and waiting for the next sync
	events    live.Events    // to announce after the next sync

	wake, stop chan struct{}
	stopped    chan error
}

type localFuture struct {
	log      *LocalLog
	proposal *Proposal
	solo     bool // it is not in the queue, and is committed by whoever waits for it
	applied  atomic.Bool
	applyErr error
	synced   sync.WaitGroup
	syncErr  error
}

// NewLocalLog starts the log of a single node.
//
// Reads can show writes that a crash then undoes, so it first moves the
// sequence past every number that those can have used.
func NewLocalLog(e *Engine, policy SyncPolicy) (*LocalLog, error) {
	l := &LocalLog{
		engine: e, policy: policy,
		wake: make(chan struct{}, 1), stop: make(chan struct{}), stopped: make(chan error, 1),
	}
	if _, err := e.Apply([]*Proposal{{Now: e.Now(), Ops: []Op{{Feed: &write.Boot{}}}}}, nil); err != nil {
		return nil, err
	}
	if err := e.store.Sync(); err != nil {
		return nil, err
	}
	go l.run()
	return l, nil
}

// Propose queues a proposal.
func (l *LocalLog) Propose(proposal *Proposal) Future {
	f := &localFuture{log: l, proposal: proposal, solo: proposal.feedReads() != nil}
	f.synced.Add(1)
	l.unsynced.Add(1)
	if f.solo {
		return f
	}
	l.queueLock.Lock()
	l.queue = append(l.queue, f)
	l.queueLock.Unlock()
	return f
}

// Leads is always true for a single node.
func (l *LocalLog) Leads() bool { return true }

// Readable is always nil for a single node.
func (l *LocalLog) Readable() error { return nil }

// Close applies and syncs whatever is waiting.
func (l *LocalLog) Close() error {
	close(l.stop)
	return <-l.stopped
}

func (f *localFuture) Applied() error {
	switch {
	case f.applied.Load():
	case f.solo:
		f.log.commitSolo(f)
	default:
		f.log.drain()
	}
	return f.applyErr
}

func (f *localFuture) Durable() error {
	if f.solo {
		_ = f.Applied() // its failure is returned below
	}
	if f.log.policy == SyncEverySecond {
		runtime.Gosched() // connections that are ready to run join this commit
		return f.Applied()
	}
	select {
	case f.log.wake <- struct{}{}:
	default:
	}
	f.synced.Wait()
	if f.applyErr != nil {
		return f.applyErr
	}
	return f.syncErr
}

func (l *LocalLog) run() {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-l.stop:
			l.stopped <- l.sync()
			return
		case <-l.wake:
			l.gather()
		case <-ticker.C:
		}
		if err := l.sync(); err != nil {
			l.engine.logger.Error().Err(err).Msg("sync failed")
		}
	}
}

// gather is the commit delay. It holds a sync back for the writers who were busy during the last one,
// since a client that has its reply tends to write again. Otherwise they split
// into groups that each pay for a sync. It gives up once they stop coming.
func (l *LocalLog) gather() {
	took := min(l.syncTook, slowestSync)
	start := time.Now()
	for arrived, latest := l.unsynced.Load(), start; arrived < l.expected; {
		idle := pace.Yield() < idleYield
		now := time.Now()
		if n := l.unsynced.Load(); n > arrived {
			arrived, latest = n, now
		} else if idle { // and otherwise one larger commit costs less
			l.drain()
		}
		if now.Sub(latest) > took/4 || now.Sub(start) > 3*took {
			return
		}
	}
}

// drain applies every queued proposal.
func (l *LocalLog) drain() {
	l.drainLock.Lock()
	defer l.drainLock.Unlock()
	l.queueLock.Lock()
	queue := l.queue
	l.queue = nil
	l.queueLock.Unlock()

	for len(queue) > 0 {
		n := 0
		for ops := 0; n < len(queue) && ops < maxBatchOps; n++ {
			ops += len(queue[n].proposal.Ops)
		}
		l.commitLocked(queue[:n])
		queue = queue[n:]
	}
}

func (l *LocalLog) commitSolo(f *localFuture) {
	l.soloTurn.Lock()
	defer l.soloTurn.Unlock()
	l.drain()
	l.drainLock.Lock()
	defer l.drainLock.Unlock()
	l.commitLocked([]*localFuture{f})
}

// commitLocked needs drainLock.
func (l *LocalLog) commitLocked(futures []*localFuture) {
	for _, f := range futures {
		l.proposals = append(l.proposals, f.proposal)
	}
	events, err := l.engine.Apply(l.proposals, nil)
	clear(l.proposals)
	l.proposals = l.proposals[:0]
	l.dirty = true
	if l.policy == SyncAlways {
		l.waiting = append(l.waiting, futures...)
		l.events = append(l.events, events...)
	} else {
		l.engine.Feeds.Announce(events)
	}
	for _, f := range futures {
		f.applyErr = err
		f.applied.Store(true)
	}
}

// sync applies what is queued and makes every commit so far durable. A proposal
// that changed nothing waits too: its result may rest on an unsynced write.
func (l *LocalLog) sync() error {
	l.drain()
	l.drainLock.Lock()
	dirty, waiting, events := l.dirty, l.waiting, l.events
	l.dirty, l.waiting, l.events = false, nil, nil
	l.drainLock.Unlock()
	if !dirty {
		return nil
	}
	start := time.Now()
	err := l.engine.store.Sync()
	if l.syncTook = time.Since(start); err == nil {
		l.engine.Feeds.Announce(events)
	}
	l.expected = l.unsynced.Load()
	l.unsynced.Add(-int64(len(waiting)))
	for _, f := range waiting {
		f.syncErr = err
		f.synced.Done()
	}
	return err
}
