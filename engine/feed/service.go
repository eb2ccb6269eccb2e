// Package feed is the social graph, its posts and everything read from them. It joins the packages below it:
//
//	write -> schema -> record
//	query, rank, notify, live, top, trends, people -> timeline -> hot -> schema
//
// The store holds the data. A write is decided by a Tx from stored tables alone;
// Install then brings this node's memory up to date and delivers posts. Whatever
// memory holds is a cache, so dropping any of it changes how fast an answer comes and never the answer.
package feed

import (
	"sync"
	"sync/atomic"
	"time"

	"feedline/engine/feed/hot"
	"feedline/engine/feed/live"
	"feedline/engine/feed/rank"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/timeline"
	"feedline/engine/feed/write"
	"feedline/engine/kv"
	"feedline/engine/rowcache"
)

// Config is what feeds are given at start.
type Config struct {
	InboxSize          int
	QueueThreshold     int
	CelebrityThreshold int
	ActiveWindow       time.Duration
	Retention          time.Duration // 0 keeps posts for good
}

// Service is the feeds of one node.
type Service struct {
	*timeline.Node
	*live.Hub
	Orders *rank.Orders
	Discovery

	rows      *rowcache.Store
	tx        Tx
	retention atomic.Int64 // a time.Duration
	purges    atomic.Int64 // erasures whose text may still be in this node's files
	pruning   pruning
}

// Open loads feeds from a store, through which every commit must go.
func Open(store *rowcache.Store, config Config) (*Service, error) {
	node := timeline.NewNode(store, hot.New(config.InboxSize, store), config.ActiveWindow.Milliseconds())
	sv := &Service{Node: node, Hub: live.NewHub(node), Orders: rank.NewOrders(node.Memory), Discovery: newDiscovery(node), rows: store}
	sv.SetRetention(config.Retention)
	sv.SetThresholds(config.QueueThreshold, config.CelebrityThreshold)
	return sv, sv.Reload()
}

// Reload drops all memory but the row cache, and starts again from that. No write may be in progress.
func (sv *Service) Reload() error {
	r := schema.NewReader(sv.Store)
	notes, _ := schema.Erasures.Unpurged(r)
	if r.Err != nil {
		return r.Err
	}
	sv.tx = Tx{service: sv}
	sv.Decided.Store(r.State.Seq)
	sv.purges.Store(int64(len(notes)))
	sv.Memory.Reset(r.State)
	sv.clear()
	sv.AnnounceReload()
	return nil
}

// SetBudget bounds the feeds' memory.
func (sv *Service) SetBudget(bytes int64) {
	sv.Memory.Budget.Store(bytes)
	sv.rows.SetDirtyLimit(schema.DirtyLimit(bytes))
}

// Present is the source of a read that is in no transaction.
func (sv *Service) Present() timeline.Source { return timeline.Source{Node: sv.Node} }

// At is the source of a read as of a state. It reads everything from stored, and caches nothing.
func (sv *Service) At(state *schema.State, stored kv.Reader) timeline.Source {
	return timeline.Source{Node: sv.Node, State: state, Stored: stored}
}

// StoredWork is write.StoredWork, on the present.
func (sv *Service) StoredWork(op write.Op, limit int) int {
	return write.StoredWork(func() *schema.Reader {
		r := &schema.Reader{State: sv.Memory.State()}
		r.Reset(sv.Store)
		return r
	}, op, limit)
}

var prefetchers = sync.Pool{New: func() any { return new(schema.Reader) }}

// Prefetch brings what an operation will read into memory. The caller holds no lock.
func (sv *Service) Prefetch(op write.Op) {
	r := prefetchers.Get().(*schema.Reader)
	defer prefetchers.Put(r)
	r.Reset(sv.Store)
	r.State = sv.Memory.State()
	write.Prefetch(r, op)
}

// Thresholds returns the fan-out thresholds.
func (sv *Service) Thresholds() (queue, celebrity int) {
	return int(sv.Memory.QueueThreshold.Load()), int(sv.Memory.CelebrityThreshold.Load())
}

// SetThresholds changes how later posts are delivered. Nothing has to move.
func (sv *Service) SetThresholds(queue, celebrity int) {
	sv.Memory.QueueThreshold.Store(int64(queue))
	sv.Memory.CelebrityThreshold.Store(int64(celebrity))
}

// Stats is a reading of one node's feeds.
type Stats struct {
	memoryStats
	liveStats
	SweepBacklog   int64 // unfinished sweeps and purges
	RankBytes      int64
	DiscoveryBytes int64
}

type (
	memoryStats = hot.Stats
	liveStats   = live.Stats
)

// Stats takes a reading.
func (sv *Service) Stats(now int64) Stats {
	jobs := sv.Sweeps(now) // first, since the end of an erasure counts its purge before its job is gone
	return Stats{sv.Memory.Stats(now), sv.Hub.Stats(now), jobs + max(0, sv.purges.Load()), sv.Orders.Bytes(), sv.bytes()}
}

// Tx is the feeds' part of a commit.
type Tx struct {
	service *Service
	tables  schema.Tx
	from    uint64 // the sequence number that it began at
	state   *schema.State
}

// Begin starts deciding a commit. There is one at a time.
func (sv *Service) Begin(batch kv.Batch) *Tx {
	tx, state := &sv.tx, sv.Memory.State()
	tx.tables.Begin(batch, state)
	tx.from, tx.state = state.Seq, state
	return tx
}

// Apply decides one operation and leaves its result in it.
func (tx *Tx) Apply(op write.Op, now int64) { write.Apply(&tx.tables, op, now) }

// SetReleased says whether the operations from here on are from the first release's log.
func (tx *Tx) SetReleased(released bool) { tx.tables.Released = released }

// Changed reports whether an operation has been applied.
func (tx *Tx) Changed() bool { return tx.tables.State.Seq != tx.from }

// Flush writes all that has been decided into the batch, and returns the state that goes with that.
func (tx *Tx) Flush() *schema.State {
	if tx.state.Seq != tx.tables.State.Seq {
		tx.state = tx.tables.Flush()
		tx.service.Decided.Store(tx.state.Seq)
	}
	return tx.state
}

// Finish flushes, and reports any storage failure.
func (tx *Tx) Finish() error {
	tx.Flush()
	return tx.tables.Err
}

// Install brings memory up to the commit, which has been made, and delivers its posts.
func (tx *Tx) Install() live.Events {
	if !tx.Changed() {
		return nil
	}
	sv, effects := tx.service, tx.tables.Effects()
	sv.purges.Add(effects.Purges)
	sv.Memory.Install(tx.state, effects, tx.tables.Now)
	sv.note(effects, tx.state, tx.tables.Now)
	return sv.EventsOf(effects, tx.state.Seq, tx.tables.Now)
}
