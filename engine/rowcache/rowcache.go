// Package rowcache keeps the results of point look-ups in memory, in front of a store.
//
// Its answers are exact copies of the store's, absent keys included, so it is the
// one kind of memory that deciding a write may use. A commit's changes appear in it
// together. Scans and snapshots go past it. Cached keys are written by one batch
// at a time, and never deleted by range.
package rowcache

import (
	"bytes"
	"sync"
	"sync/atomic"

	"feedline/engine/bytemap"
	"feedline/engine/kv"
)

// Store is a kv.Store with a row cache.
type Store struct {
	kv.Store
	holds func(key []byte) bool

	mu   sync.RWMutex
	rows *bytemap.Map // a byte that says whether the key is stored, then its value
	size atomic.Int64

	// versions change, for stripes of keys, with each commit that writes one. They are odd while
	// the store may be ahead of rows, for which time the commit holds committing.
	versions   [4096]atomic.Uint64
	committing sync.Mutex
	commits    uint64
	spare      atomic.Pointer[overlay]
}

// New caches the keys that holds accepts.
func New(store kv.Store, holds func(key []byte) bool) *Store {
	return &Store{Store: store, holds: holds, rows: bytemap.New()}
}

func (s *Store) version(hash uint64) *atomic.Uint64 { return &s.versions[hash%uint64(len(s.versions))] }

// Get returns memory that is never changed, if dst is nil and the key is cached.
func (s *Store) Get(key, dst []byte) ([]byte, bool, error) {
	if !s.holds(key) {
		return s.Store.Get(key, dst)
	}
	return s.get(bytemap.Hash(key), key, dst)
}

func (s *Store) get(hash uint64, key, dst []byte) ([]byte, bool, error) {
	s.mu.RLock()
	row, slot := s.rows.Get(hash, key)
	if slot != nil {
		slot.Touch(1)
	}
	s.mu.RUnlock()
	if slot == nil {
		var err error
		if row, err = s.load(hash, key); err != nil {
			return dst, false, err
		}
	}
	if dst == nil {
		return row[1:], row[0] != 0, nil
	}
	return append(dst, row[1:]...), row[0] != 0, nil
}

func (s *Store) load(hash uint64, key []byte) ([]byte, error) {
	version := s.version(hash)
	before := version.Load()
	row, found, err := s.Store.Get(key, make([]byte, 1))
	if err != nil {
		return nil, err
	} else if found {
		row[0] = 1
	}
	if before%2 == 1 || version.Load() != before {
		// The row may be from a commit whose other rows are not cached yet. Wait, so that the caller sees those too.
		s.committing.Lock()
		defer s.committing.Unlock()
		return row, nil
	}
	s.change(func() {
		if version.Load() == before {
			s.rows.Put(key, row, 0)
		}
	})
	return row, nil
}

func (s *Store) change(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.size.Store(s.rows.HeldBytes())
}

// Bytes is the memory that the cache holds.
func (s *Store) Bytes() int64 { return s.size.Load() }

// Evict looks at some rows, and drops those that have not been used since it last did.
func (s *Store) Evict(rows int) {
	s.change(func() {
		var unused [][]byte
		s.rows.Sample(min(uint64(rows), s.rows.Len()), func(slot *bytemap.Slot) {
			if key, _ := s.rows.Item(slot); slot.Used() == 0 {
				unused = append(unused, key)
			}
			slot.Touch(0)
		})
		for _, key := range unused {
			s.rows.Remove(key)
		}
		if s.rows.Len() == 0 {
			s.rows = bytemap.New()
		}
	})
}

// Clear drops everything, after the store has been replaced.
func (s *Store) Clear() {
	s.change(func() {
		s.rows = bytemap.New()
		for i := range s.versions {
			s.versions[i].Add(1 << 48)
		}
	})
}

// NewBatch starts a batch that reads through the cache, and updates it as it commits.
func (s *Store) NewBatch() kv.Batch { return &batch{Batch: s.Store.NewBatch(), store: s} }

type batch struct {
	kv.Batch
	store   *Store
	written *overlay // nil until it has changed a cached key
}

// overlay is a batch's changes to cached keys.
type overlay struct {
	changes []change
	byHash  map[uint64]int // a hash that is taken by another key goes to the next
	data    []byte
}

type change struct {
	hash     uint64
	key, row []byte
}

// maxSpareChanges keeps one large commit from holding memory for good.
const maxSpareChanges = 4096

// find returns where a key is or would be in byHash.
func (o *overlay) find(hash uint64, key []byte) (place uint64, c *change) {
	for place = hash; ; place++ {
		if i, taken := o.byHash[place]; !taken {
			return place, nil
		} else if c = &o.changes[i]; bytes.Equal(c.key, key) {
			return place, c
		}
	}
}

func (b *batch) Get(key, dst []byte) ([]byte, bool, error) {
	if !b.store.holds(key) {
		return b.Batch.Get(key, dst)
	}
	hash := bytemap.Hash(key)
	if b.written != nil {
		if _, c := b.written.find(hash, key); c != nil {
			return append(dst, c.row[1:]...), c.row[0] != 0, nil
		}
	}
	return b.store.get(hash, key, dst)
}

func (b *batch) Set(key, value []byte) {
	b.Batch.Set(key, value)
	b.note(key, 1, value)
}

func (b *batch) Delete(key []byte) {
	b.Batch.Delete(key)
	b.note(key, 0, nil)
}

func (b *batch) note(key []byte, stored byte, value []byte) {
	if !b.store.holds(key) {
		return
	}
	if b.written == nil {
		if b.written = b.store.spare.Swap(nil); b.written == nil {
			b.written = &overlay{byHash: map[uint64]int{}}
		}
	}
	o, start := b.written, len(b.written.data)
	o.data = append(append(append(o.data, key...), stored), value...)
	next := change{bytemap.Hash(key), o.data[start:][:len(key)], o.data[start+len(key):]}
	if place, c := o.find(next.hash, key); c != nil {
		*c = next
	} else {
		o.byHash[place], o.changes = len(o.changes), append(o.changes, next)
	}
}

// Commit updates the rows that are cached. A write alone does not add one.
func (b *batch) Commit() error {
	if b.written == nil {
		return b.Batch.Commit()
	}
	s, changes := b.store, b.written.changes
	s.committing.Lock()
	defer s.committing.Unlock()
	s.commits += 2
	for i := range changes {
		s.version(changes[i].hash).Store(s.commits - 1)
	}
	err := b.Batch.Commit()
	s.change(func() {
		for i := range changes {
			c := &changes[i]
			if _, slot := s.rows.Get(c.hash, c.key); slot != nil && err == nil {
				s.rows.Put(c.key, c.row, slot.Used())
			}
			s.version(c.hash).Store(s.commits)
		}
	})
	return err
}

func (b *batch) Close() {
	if o := b.written; o != nil && len(o.changes) <= maxSpareChanges {
		clear(o.byHash)
		o.changes, o.data, b.written = o.changes[:0], o.data[:0], nil
		b.store.spare.Store(o)
	}
	b.Batch.Close()
}
