// Package rowcache keeps the results of point look-ups in memory, in front of a store.
//
// Its answers are exact copies of the store's, absent keys included, so it is the
// one kind of memory that deciding a write may use. A commit's changes appear in it
// together. Cached keys are written by one batch at a time, and never deleted by range.
//
// For most keys it is a write-through cache. In the spaces that change most it is a write-back one: a commit only
// logs its edits of cached rows (redo.go), which are then dirty and stay in memory until they are stored (writeback.go).
// The store below always has the right keys, but its values in those spaces may be stale. So every read of them
// must come through here, and scans, snapshots and journals are given the dirty values (views.go).
package rowcache

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"feedline/engine/bytemap"
	"feedline/engine/kv"
	"feedline/engine/syncx"
)

// Store is a kv.Store with a row cache.
type Store struct {
	kv.Store
	policy func(key []byte) Policy
	// writesBack says, by their first byte, which cached keys may be dirty.
	writesBack [256]bool

	mu sync.RWMutex
	// Each policy has a table of its own: so compacting the rows that are often
	// rewritten does not copy the rest, and the dense ones share cache lines and pages.
	rows         tables
	views        *views // of these rows
	size, pinned atomic.Int64
	filters      []*filters
	// missed says, by their first byte, that absent keys have been looked up.
	missed [256]syncx.Flag

	// versions change, for stripes of keys, with each commit that writes one. They are odd while
	// the store may be ahead of rows, for which time the commit holds committing.
	versions   [4096]atomic.Uint64
	committing sync.Mutex
	commits    uint64
	spare      atomic.Pointer[overlay]

	log                    redoLog // guarded by committing
	dirtyBytes, dirtyLimit atomic.Int64
	// cleaning is held for a round of writing back, and guards quiet.
	cleaning sync.Mutex
	quiet    quietness
}

// Policy says when a key's row is cached.
type Policy byte

// The policies.
const (
	Never   Policy = iota
	OnRead         // once it has been looked up
	OnWrite        // also when it is written, since it will soon be looked up
	// InPlace is OnWrite for a row that grows a little at each of many writes. It is overwritten
	// where it lies, which leaves the collector far less, and so each look-up copies it.
	InPlace
	Dense // as OnRead, for a small table that most requests look at

	policies = int(Dense)
)

// maxRowBytes keeps one large row from pushing out many small ones.
const maxRowBytes = 16 << 10

// Open caches each key as policy says, and writes back those that start with one of some bytes. It replays the redo log.
func Open(store kv.Store, policy func(key []byte) Policy, dirtyLimit int64, writeBack ...byte) (*Store, error) {
	s := &Store{Store: store, policy: policy}
	s.SetDirtyLimit(dirtyLimit)
	for _, space := range writeBack {
		s.writesBack[space] = true
	}
	return s, s.Replace(func() error { return nil })
}

func (s *Store) version(hash uint64) *atomic.Uint64 { return &s.versions[hash%uint64(len(s.versions))] }

// Get returns memory that is never changed, if dst is nil.
func (s *Store) Get(key, dst []byte) ([]byte, bool, error) {
	policy := s.policy(key)
	if policy == Never {
		return s.Store.Get(key, dst)
	}
	return s.get(policy, bytemap.Hash(key), key, dst)
}

// stored returns a row if the cache holds it as the store does, or else nil. It is for the open batch, since a commit may overwrite it.
func (s *Store) stored(policy Policy, hash uint64, key []byte) []byte {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if row, slot := s.rows.of(policy).get(hash, key); !isDirty(slot) {
		return row
	}
	return nil
}

func (s *Store) get(policy Policy, hash uint64, key, dst []byte) ([]byte, bool, error) {
	if policy == InPlace && dst == nil {
		dst = []byte{}
	}
	s.mu.RLock()
	if row, slot := s.rows.of(policy).get(hash, key); slot != nil {
		defer s.mu.RUnlock()
		slot.Touch(slot.Used() | used)
		return valueOf(row, dst)
	}
	s.mu.RUnlock()
	row, err := s.load(policy, hash, key)
	if err != nil {
		return dst, false, err
	}
	return valueOf(row, dst)
}

// Prefetch has the processor fetch the rows of some keys that are about to be looked up, and waits for all at once.
func (s *Store) Prefetch(keys [][]byte) {
	var probes [bytemap.MaxPrefetch]bytemap.Probe
	s.mu.RLock()
	defer s.mu.RUnlock()
	for some := range slices.Chunk(keys, len(probes)) {
		found := probes[:0]
		for _, key := range some {
			if policy := s.policy(key); policy != Never {
				found = append(found, bytemap.Probe{Map: s.rows.of(policy).Map, Hash: bytemap.Hash(key)})
			}
		}
		bytemap.Prefetch(found)
	}
}

func valueOf(row, dst []byte) ([]byte, bool, error) {
	if dst == nil {
		return row[1:], row[0] != 0, nil
	}
	return append(dst, row[1:]...), row[0] != 0, nil
}

func (s *Store) load(policy Policy, hash uint64, key []byte) ([]byte, error) {
	version := s.version(hash)
	before := version.Load()
	row, found, err := s.getStored(hash, key)
	switch {
	case err != nil:
		return nil, err
	case found:
		row[0] = 1
	default:
		s.missed[key[0]].Set()
	}
	if before%2 == 1 || version.Load() != before {
		// The row may be from a commit whose other rows are not cached yet. Wait, so that the caller sees those too.
		s.committing.Lock()
		defer s.committing.Unlock()
		return row, nil
	}
	s.change(func() {
		// Since this look-up missed, another may have cached the row, and a commit made it dirty.
		if _, slot := s.rows.of(policy).Get(hash, key); slot == nil && version.Load() == before && len(row) <= maxRowBytes {
			s.rows.of(policy).put(key, row, nil, 0)
		}
	})
	return row, nil
}

func (s *Store) getStored(hash uint64, key []byte) (row []byte, found bool, _ error) {
	s.mu.RLock()
	absent := s.filtersLocked(key[0]).lacks(hash)
	s.mu.RUnlock()
	if row = make([]byte, 1); absent {
		return row, false, nil
	}
	return s.Store.Get(key, row)
}

func (s *Store) change(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	size := s.views.bytes
	for _, fs := range s.filters {
		size += fs.present.bytes() + fs.next.bytes()
	}
	for _, rows := range s.rows {
		size += rows.HeldBytes()
	}
	s.size.Store(size)
	s.pinned.Store(s.dirtyBytes.Load() + s.views.bytes)
}

// Bytes is the memory that the cache holds.
func (s *Store) Bytes() int64 { return s.size.Load() }

// Evict looks at some rows, and drops the clean ones that have not been used since it last did.
func (s *Store) Evict(rows int) {
	s.change(func() {
		for i, m := range s.rows {
			var unused [][]byte
			m.Sample(min(uint64(rows), m.Len()), func(slot *bytemap.Slot) {
				if key, _ := m.Item(slot); slot.Used() == 0 {
					unused = append(unused, key)
				}
				slot.Touch(slot.Used() &^ used)
			})
			for _, key := range unused {
				m.Remove(key)
			}
			if m.Len() == 0 && m.HeldBytes() > 0 {
				s.rows[i] = newTables()[i]
			}
		}
	})
}

// Replace runs swap, which rewrites the store, and starts again from that. No batch may be open.
func (s *Store) Replace(swap func() error) error {
	s.cleaning.Lock()
	defer s.cleaning.Unlock()
	swapErr := swap() // after which the store may be either
	s.committing.Lock()
	defer s.committing.Unlock()
	rows := newTables()
	log, dirtyBytes, err := s.replay(&rows)
	if err != nil {
		s.log = redoLog{failure: err}
		return errors.Join(swapErr, err)
	}
	s.log = log
	s.dirtyBytes.Store(dirtyBytes)
	s.change(func() {
		s.rows, s.views, s.filters = rows, &views{}, nil
		for i := range s.versions {
			s.versions[i].Add(1 << 48)
		}
	})
	return swapErr
}
