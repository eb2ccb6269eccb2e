// Package engine joins feeds and cache keys behind one write path. It has no
// sockets, no Pebble and no clock of its own.
//
// A write is an Op. Submit fixes its time and hands it to a Log, which puts
// proposals in order and calls Apply. Apply is deterministic: the same
// proposals over the same stored state give the same mutations and results, so
// the Log can be this process's disk or a Raft group. Reads bypass the Log and
// go to Feeds and Cache, whose memory is a bounded cache of the store.
package engine

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"feedline/engine/feed"
	"feedline/engine/feed/schema"
	"feedline/engine/keyspace"
	"feedline/engine/kv"
	"feedline/engine/rowcache"
	"feedline/engine/scriptstore"
	"feedline/engine/syncx"
)

// Config is what an engine is given at start.
type Config struct {
	Now    func() time.Time
	Logger zerolog.Logger
	// MemoryBytes is the budget for feeds and cache keys together.
	MemoryBytes int64
	Feeds       feed.Config
	Cache       keyspace.Config
}

// Engine is one node's feeds and cache keys.
type Engine struct {
	Feeds *feed.Service
	Cache *keyspace.Service

	store  *rowcache.Store
	log    Log
	now    func() time.Time
	logger zerolog.Logger
	budget atomic.Int64
	lent   atomic.Int64
	// wasRead tells background work that there are clients to make way for.
	wasRead syncx.Flag

	// writer covers deciding, the unsynced commit and installing, but never a sync.
	// A transaction that only reads feeds shares it, for at most readPatience.
	// A method named Locked needs it.
	writer sync.RWMutex
	// feedVersion changes, under writer, before any change to feeds can be seen.
	feedVersion           atomic.Uint64
	writerHeld, writerOps atomic.Int64
	// evicting lets one waiting writer evict for all.
	evicting sync.Mutex
	large    largeWrites

	scripts   scriptstore.Store // guarded by writer
	interpret Interpreter
	undoing   bool // guarded by writer: the commit being decided is to be dropped

	stop    chan struct{}
	workers sync.WaitGroup
}

// Open loads an engine from store. It takes writes after Start.
func Open(store kv.Store, config Config) (*Engine, error) {
	rows, err := schema.OpenRows(store, schema.Cached, config.MemoryBytes)
	if err != nil {
		return nil, err
	}
	e := &Engine{store: rows, now: config.Now, logger: config.Logger, stop: make(chan struct{})}
	if e.Feeds, err = feed.Open(rows, config.Feeds); err != nil {
		return nil, err
	}
	if e.Cache, err = keyspace.Open(store, config.Cache, keyTypes); err != nil {
		return nil, err
	}
	e.SetMemory(config.MemoryBytes)
	return e, e.Feeds.Warm(e.Now)
}

// Start sends writes through log and begins background work.
func (e *Engine) Start(log Log) {
	e.log = log
	e.workers.Go(func() { e.Feeds.Run(e.stop, e.Now, e.logger) })
	e.workers.Go(e.maintain)
	e.workers.Go(e.cleanOverwrites)
}

// Close stops background work and the log, and saves the inboxes. No read or
// write may be in flight. The caller closes the store afterwards.
func (e *Engine) Close() error {
	close(e.stop)
	e.workers.Wait()
	if err := e.log.Close(); err != nil {
		return err
	}
	if err := e.store.Flush(); err != nil {
		e.logger.Warn().Err(err).Msg("recent edits stay in the redo log, and the next start will replay them")
	}
	return e.Feeds.SaveInboxes(e.Now)
}

// Now is the time in Unix milliseconds.
func (e *Engine) Now() int64 { return e.now().UnixMilli() }

// Readable returns why this node must not answer reads now, or nil.
func (e *Engine) Readable() error { return e.log.Readable() }

// BeginRead is Readable for a client's read, which background work then makes way for.
func (e *Engine) BeginRead() error {
	e.wasRead.Set()
	return e.Readable()
}

// Writable returns why this node's disk cannot take writes now, or nil.
func (e *Engine) Writable() error { return e.store.Writable() }

// SetMemory changes the budget for feeds and cache keys together.
func (e *Engine) SetMemory(bytes int64) {
	e.budget.Store(bytes)
	e.Cache.SetBudget(bytes / cacheShareDivisor)
	e.lendMemory()
}

// SetLent has feeds cache this much less, for memory that is needed elsewhere for now. The room for cache keys stays.
func (e *Engine) SetLent(bytes int64) {
	if e.lent.Swap(bytes) != bytes {
		e.lendMemory()
	}
}

// leastFeedsDivisor leaves feeds a quarter of their memory, however much is lent.
const leastFeedsDivisor = 4

// cacheShareDivisor lets the cache keys that are in memory take up to half of the budget.
const cacheShareDivisor = 2

// lendMemory lets feeds use whatever cache keys do not.
func (e *Engine) lendMemory() {
	left := e.budget.Load() - e.Cache.MemoryBytes()
	e.Feeds.SetBudget(max(left-e.lent.Load(), left/leastFeedsDivisor))
}

// Replace runs swap, which rewrites the store, while no write is applied, and
// then drops everything that memory held of the old contents.
func (e *Engine) Replace(swap func() error) error {
	e.writer.Lock()
	defer e.writer.Unlock()
	e.feedVersion.Add(1)
	e.scripts.Forget()
	if err := e.store.Replace(func() error { return e.Cache.Replace(swap) }); err != nil {
		return err
	}
	return e.Feeds.Reload()
}
