package engine

import (
	"errors"
	"time"

	"feedline/engine/feed"
	"feedline/engine/feed/live"
	"feedline/engine/feed/write"
	"feedline/engine/keyspace"
	"feedline/engine/kv"
)

// Op is one write. Exactly one field is set.
//
// An operation's exported fields are its input, and are all that travels to
// other nodes. Its result, or its refusal, is left in the operation itself.
type Op struct {
	Feed   write.Op
	Cache  keyspace.Op
	Multi  *Multi
	Script *Script

	deferred bool
}

// Version names a set of operations, fields and rules that a release knows: see package oplog.
type Version uint8

// Released is the version of the first release.
const Released Version = 1

// Proposal is a run of operations that apply in order, in one commit. After one that is OpenEnded, the rest may be Deferred.
type Proposal struct {
	Now int64 // Unix milliseconds, fixed before the proposal is ordered
	Ops []Op
	// Version is the cluster's when the proposal was logged, and 0 on a single node, which
	// has no log to replay. A rule that came with a later version must not refuse it.
	Version Version
}

// Future is a submitted proposal. Its methods return an error only when the
// whole proposal failed; then the operations hold no results.
type Future interface {
	// Applied waits until the results are set and reads on this node reflect them.
	Applied() error
	// Durable also waits until the results may be sent to a client.
	Durable() error
}

// Log puts proposals in one order and has Engine.Apply run them.
type Log interface {
	// Propose does not wait. The proposal's memory is in use until Applied or Durable returns.
	Propose(*Proposal) Future
	// Leads reports whether this node is the one that proposes sweeps, expiry and eviction.
	Leads() bool
	// Readable returns why this node must not answer reads now, or nil.
	Readable() error
	Close() error
}

// Failed is the Future of a proposal that was never ordered.
type Failed struct{ Err error }

// Applied returns the failure.
func (f Failed) Applied() error { return f.Err }

// Durable returns the failure.
func (f Failed) Durable() error { return f.Err }

// Submit proposes ops at the current time.
func (e *Engine) Submit(ops ...Op) Future {
	if err := e.CheckDisk(ops...); err != nil {
		return Failed{err}
	}
	e.prefetch(ops)
	e.large.noteWrite()
	return e.log.Propose(&Proposal{Now: e.Now(), Ops: ops})
}

// prefetch does the reads of the store that deciding will need, on the caller's goroutine and under no lock.
func (e *Engine) prefetch(ops []Op) {
	for _, op := range ops {
		if op.Feed != nil {
			e.Feeds.Prefetch(op.Feed)
		} else if op.Multi != nil {
			e.prefetch(op.Multi.Ops)
		}
	}
}

// WriterLoad returns for how long commits have held the writer lock, and how many operations they had.
func (e *Engine) WriterLoad() (held time.Duration, ops int64) {
	return time.Duration(e.writerHeld.Load()), e.writerOps.Load()
}

// Tx is the commit being decided.
type Tx struct {
	Feeds  *feed.Tx
	Cache  *keyspace.Tx
	batch  kv.Batch
	engine *Engine
}

func (tx Tx) apply(op Op, now int64) {
	switch {
	case op.Feed != nil:
		tx.Feeds.Apply(op.Feed, now)
	case op.Cache != nil:
		tx.Cache.Apply(op.Cache, now)
	case op.Multi != nil:
		op.Multi.apply(tx, now)
	case op.Script != nil:
		op.Script.apply(tx, now, new(ScriptUsage))
	}
}

func (tx Tx) applyProposal(p *Proposal) {
	tx.Feeds.SetReleased(p.Version == Released)
	found := 0
	for i := 0; i < len(p.Ops) && !tx.engine.undoing; i++ {
		op := &p.Ops[i]
		if found > MaxSharedWork { // only then may an operation be written to, since its proposer is waiting
			op.deferred = true
			continue
		}
		if tx.Cache.RenewBudget(); p.Version == Released {
			tx.Cache.LiftBudget()
		}
		tx.apply(*op, p.Now)
		found += tx.foundWork(op)
	}
}

// Apply decides proposals in order, commits them together without syncing, and
// installs their effects in memory. alongside, if not nil, adds the log's own
// keys to the commit. After an error nothing has changed. The log passes the
// events to Feeds.Announce once the proposals are durable.
func (e *Engine) Apply(proposals []*Proposal, alongside func(kv.Batch)) (live.Events, error) {
	e.writer.Lock()
	defer e.writer.Unlock()
	defer func(start time.Time) { e.writerHeld.Add(int64(time.Since(start))) }(time.Now())
	for _, p := range proposals {
		e.writerOps.Add(int64(len(p.Ops)))
	}
	warm := placeReads(proposals)
	warm.runLocked(e, beforeCommit)
	events, err := e.commitLocked(proposals, alongside)
	for errors.Is(err, errUndone) {
		e.scripts.Forget()
		events, err = e.commitLocked(proposals, alongside)
	}
	if err == nil {
		warm.runLocked(e, afterCommit)
	} else {
		e.scripts.Forget()
	}
	return events, err
}

// errUndone drops a commit that holds the writes of a stopped script.
var errUndone = errors.New("a script was undone")

func (e *Engine) commitLocked(proposals []*Proposal, alongside func(kv.Batch)) (live.Events, error) {
	batch := e.store.NewBatch()
	defer batch.Close()

	tx := Tx{Feeds: e.Feeds.Begin(batch), Cache: e.Cache.Begin(batch), batch: batch, engine: e}
	e.undoing = false
	e.prefetchKeys(proposals)
	for _, proposal := range proposals {
		tx.applyProposal(proposal)
	}
	if e.undoing {
		tx.Cache.Abort(errUndone) // a storage failure comes first, since other nodes have not met it
	}
	if err := tx.Feeds.Finish(); err != nil {
		return nil, err
	}
	if err := tx.Cache.Finish(); err != nil {
		return nil, err
	}
	if alongside != nil {
		alongside(batch)
	}
	if tx.Feeds.Changed() {
		e.feedVersion.Add(1)
	}
	if err := batch.Commit(); err != nil {
		return nil, err
	}
	tx.Cache.Install()
	return tx.Feeds.Install(), nil
}
