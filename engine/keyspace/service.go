// Package keyspace holds the keys of the Redis-compatible cache tier: their
// expiry, their eviction, their part of a commit, and the rows of large values.
// What a value means is up to its Type, which lives in a package of its own.
//
// The store has every key, though its latest value may be in the log of package
// overwrites. Memory has the keys that were written or read since start-up, as
// far as the budget allows, and always shows the state after some whole commit.
// While it has as many keys of a database as the stored totals count, it has
// them all, and neither a miss nor a new key needs the store.
//
// Every change takes the next version. Versions let a reader mix memory with a
// snapshot, decide WATCH the same way on every node, and are the clock of LRU.
//
// Reads treat an expired key as missing. Removing it is an operation like any
// other, and so is eviction: which keys were used lately is no part of the stored
// state, so one node names the victims, after asking the others about their reads.
package keyspace

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"feedline/engine/bytemap"
	"feedline/engine/keyspace/layout"
	"feedline/engine/keyspace/overwrites"
	"feedline/engine/keyspace/pagecache"
	"feedline/engine/keyspace/places"
	"feedline/engine/kv"
	"feedline/engine/syncx"
)

// Config is what the cache tier is given at start.
type Config struct {
	Policy Policy
	Bytes  int64 // the bound on all keys, in memory or not; 0 sets none
}

// Service is the cache tier of one node.
type Service struct {
	store kv.Store
	types Types
	pages atomic.Pointer[pagecache.Cache]
	log   atomic.Pointer[overwrites.Log]
	tx    Tx // commits come one at a time, and share its buffers

	// replacing keeps a snapshot of a new store from being paired with memory of the old one.
	replacing sync.RWMutex

	// lock guards the next three fields, and is never held over I/O. A method named Locked needs
	// all of it, and one named RLocked needs a stripe.
	lock   syncx.StripedLock
	maps   [Databases]*bytemap.Map
	totals layout.Totals
	due    [Databases]expiryMark

	decided   atomic.Uint64 // the version of the latest commit, installed or not
	swappedAt atomic.Uint64 // no earlier than the version of the latest Swap, or 0 if none is in effect
	removals  atomic.Uint64 // changes whenever a key leaves memory

	budget, usedBytes atomic.Int64
	anyExpiring       atomic.Bool
	size              atomic.Int64
	policy            atomic.Pointer[Policy]
	shared            atomic.Pointer[Limit]       // nil on a single node
	othersReads       atomic.Pointer[OthersReads] // nil on a single node
	expired, evicted  atomic.Int64
	observers         atomic.Pointer[[]func(Change)]
	filter            atomic.Pointer[eventFilter]

	victimSearch sync.Mutex        // allows one search for victims at a time, and guards coldFrom
	coldFrom     [Databases]uint64 // where the search for keys that are not resident goes on
}

// Open loads the totals from store. Keys come into memory as they are used.
func Open(store kv.Store, config Config, types Types) (*Service, error) {
	s := &Service{store: store, types: types, lock: syncx.NewStripedLock()}
	s.tx.service = s
	s.SetPolicy(config.Policy)
	s.SetSize(cmp.Or(config.Bytes, math.MaxInt64))
	return s, s.load()
}

// Replace runs swap, which rewrites the store, and then drops all memory. No commit may be in progress.
func (s *Service) Replace(swap func() error) error {
	s.replacing.Lock()
	err := swap()
	if err == nil {
		err = s.load()
	}
	s.replacing.Unlock()
	s.announce(Change{Flushed: true})
	return err
}

func (s *Service) load() error {
	stored, err := layout.LoadTotals(s.store)
	if err == nil {
		stored.Places, err = places.Load(s.store)
	}
	if err != nil {
		return err
	}
	pages, err := pagecache.Open(s.store)
	if err != nil {
		return err
	}
	log, err := overwrites.Open(s.store)
	if err != nil {
		return err
	}
	s.pages.Store(pages)
	s.log.Store(log)
	s.shareBudget()
	s.lock.Lock()
	for db := range s.maps {
		s.maps[db] = bytemap.New()
	}
	s.due = [Databases]expiryMark{}
	s.removals.Add(1)
	s.decided.Store(stored.Version)
	if stored.Places != (places.Table{}) {
		s.swappedAt.Store(stored.Version)
	}
	s.setTotalsLocked(stored)
	s.lock.Unlock()
	return nil
}

func (s *Service) stripe(hash uint64) *syncx.Stripe { return s.lock.Stripe(uint32(hash)) }

func (s *Service) setTotalsLocked(t *layout.Totals) {
	s.totals = *t
	s.usedBytes.Store(t.Bytes())
	s.anyExpiring.Store(slices.ContainsFunc(s.totals.Databases[:], func(d layout.DatabaseTotals) bool { return d.Expiring > 0 }))
}

func (s *Service) installedVersion() uint64 {
	s.lock[0].RLock()
	defer s.lock[0].RUnlock()
	return s.totals.Version
}

// completeRLocked reports whether all of a database is in memory.
func (s *Service) completeRLocked(db int) bool {
	return s.maps[db].Len() == s.totals.Databases[db].Keys
}

// access is what a look-up in memory does besides. The zero value is a peek by a reader.
type access struct {
	touch    bool // it counts as a use
	inCommit bool // the value is let go before the next Install, which may write over it
}

// residentRLocked returns a key's value, expired or not, if memory can tell.
func (s *Service) residentRLocked(db int, hash uint64, key []byte, how access) (value Value, known bool) {
	value, slot := s.maps[db].Get(hash, key)
	if value == nil {
		return nil, s.completeRLocked(db)
	}
	if how.touch {
		slot.Touch(uint32(s.totals.Version))
	}
	if !how.inCommit {
		slot.Lend()
	}
	return value, true
}

// recall is residentRLocked under a stripe of its own. It also returns the version that memory is at.
func (s *Service) recall(db int, hash uint64, key []byte, how access) (value Value, known bool, version uint64) {
	stripe := s.stripe(hash)
	stripe.RLock()
	value, known = s.residentRLocked(db, hash, key, how)
	version = s.totals.Version
	stripe.RUnlock()
	return value, known, version
}

// Preload reads the memory that up to bytemap.MaxPrefetch keys will need.
func (s *Service) Preload(db int, keys [][]byte) {
	var probes [bytemap.MaxPrefetch]bytemap.Probe
	for i, key := range keys {
		probes[i].Hash = bytemap.Hash(key)
	}
	stripe := s.stripe(probes[0].Hash)
	stripe.RLock()
	defer stripe.RUnlock()
	for i := range keys {
		probes[i].Map = s.maps[db]
	}
	bytemap.Prefetch(probes[:len(keys)])
}

// Change tells an observer that a key's value or expiry is no longer what it was.
type Change struct {
	Key     []byte // valid during the call
	Origin  int64  // as given to the operation's SetOrigin, or 0
	Flushed bool   // any key may have changed
	Commit  uint64 // the same for the keys that changed together
}

// Observe has observer called for each change, once reads reflect it. It must not block.
// Only one goroutine at a time may add an observer.
func (s *Service) Observe(observer func(Change)) {
	all := []func(Change){observer}
	if earlier := s.observers.Load(); earlier != nil {
		all = append(all, *earlier...)
	}
	s.observers.Store(&all)
}

func (s *Service) announce(change Change) {
	if observers := s.observers.Load(); observers != nil {
		for _, observer := range *observers {
			observer(change)
		}
	}
}

// Stats is a reading of one node's cache keys. Counters run from start-up.
type Stats struct {
	Databases                      [Databases]struct{ Keys, Expiring int64 }
	Hits, Misses, Expired, Evicted int64
	// UsedBytes is what all keys count against LimitBytes, in memory or not.
	UsedBytes, LimitBytes int64
}

// Stats reads the counters.
func (s *Service) Stats() Stats {
	stats := Stats{Expired: s.expired.Load(), Evicted: s.evicted.Load(), UsedBytes: s.usedBytes.Load(), LimitBytes: s.Limit().Bytes}
	stats.Hits, stats.Misses = s.lock.Counts()
	s.lock[0].RLock()
	defer s.lock[0].RUnlock()
	for db, d := range s.totals.Databases {
		stats.Databases[db].Keys, stats.Databases[db].Expiring = int64(d.Keys), int64(d.Expiring)
	}
	return stats
}

// NextRemoval returns the next bounded step of expiry or eviction, or nil. Expired keys go before live ones.
func (s *Service) NextRemoval(now int64) Op {
	s.victimSearch.Lock()
	defer s.victimSearch.Unlock()
	if op := s.nextExpiry(now); op != nil {
		return op
	}
	return s.nextEviction()
}
