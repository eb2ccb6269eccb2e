// Package feed is the social graph, its posts and everything read from them.
//
// The store holds the facts. A write is an Op, decided by a Tx from stored facts
// alone; Install then brings this node's memory up to date and delivers posts.
// A read runs in a Session. Whatever memory holds is a cache, so that dropping
// any of it changes how fast an answer comes and never the answer.
//
// A timeline is defined by pulling: merge the sources' timelines (pull.go) and
// keep what the visibility rule shows (visibility.go). An active reader's inbox
// (inbox.go) remembers the top of that result, and fan-out (fanout.go) tells it
// what has been added since. Pushes are blind and cheap; the rule runs once per
// post and reader, at the reader's next read.
package feed

import (
	"runtime"
	"sync/atomic"
	"time"

	"feedline/engine/kv"
)

// Config is what feeds are given at start.
type Config struct {
	InboxSize          int
	QueueThreshold     int
	CelebrityThreshold int
	ActiveWindow       time.Duration
	Retention          time.Duration // 0 keeps posts for good
}

// Service is the feeds of one node, or a transaction's view of them.
type Service struct {
	*node
	reader kv.Reader
	memory atomic.Pointer[memory]
	// coldReads lets readers without an inbox use half of the processors, so that
	// warm reads keep the rest.
	coldReads chan struct{}
}

// node is what a service shares with its views.
type node struct {
	main   *Service
	store  kv.Store
	config Config

	budget             atomic.Int64
	retention          atomic.Int64 // a time.Duration
	queueThreshold     atomic.Int64
	celebrityThreshold atomic.Int64
	// decided is the highest sequence number that a read can have seen.
	decided  atomic.Uint64
	sessions atomic.Uint32
	counters counters

	tx        Tx
	ids       *idHints
	rankings  rankings
	watchers  watchers
	pruning   pruning
	queueWake chan struct{}
}

// Open loads feeds from store.
func Open(store kv.Store, config Config) (*Service, error) {
	s := &Service{
		node:      &node{store: store, config: config, ids: new(idHints), queueWake: make(chan struct{}, 1)},
		reader:    store,
		coldReads: make(chan struct{}, max(2, runtime.GOMAXPROCS(0)/2)),
	}
	s.main = s
	s.watchers.init()
	s.SetRetention(config.Retention)
	s.SetThresholds(config.QueueThreshold, config.CelebrityThreshold)
	return s, s.Reload()
}

// Reload drops all memory and starts again from the store. No write may be in progress.
func (sv *Service) Reload() error {
	f := facts{reader: sv.store}
	state, purges := f.storedState(), len(f.storedPurges())
	if f.err != nil {
		return f.err
	}
	sv.decided.Store(state.seq)
	sv.counters.purges.Store(int64(purges))
	sv.memory.Store(newMemory(sv.node, state))
	sv.watchers.lose()
	return nil
}

// Thresholds returns the fan-out thresholds.
func (sv *Service) Thresholds() (queue, celebrity int) {
	return int(sv.queueThreshold.Load()), int(sv.celebrityThreshold.Load())
}

// SetThresholds changes how later posts are delivered. Nothing has to move.
func (sv *Service) SetThresholds(queue, celebrity int) {
	sv.queueThreshold.Store(int64(queue))
	sv.celebrityThreshold.Store(int64(celebrity))
}

// SetBudget sets how much memory feeds may hold.
func (sv *Service) SetBudget(bytes int64) { sv.budget.Store(bytes) }
