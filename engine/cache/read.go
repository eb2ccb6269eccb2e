package cache

import (
	"errors"
	"runtime"
	"sync"

	"feedline/engine/kv"
)

// maxKeysPerLock bounds how long one read of many keys keeps a commit waiting.
const maxKeysPerLock = 1024

// Reader reads cache keys. Each call sees the state after some whole commit.
type Reader struct {
	service *Service
	moment  moment // nil reads the latest state
	peek    bool
}

// moment is a state that stands still: a snapshot, or the commit being decided.
type moment interface {
	// lookup returns a key's value, expired or not.
	lookup(db int, key []byte, touch bool) (Value, error)
	stored() kv.Reader
	readTotals() (*totals, error)
}

// Reader reads the latest state.
func (s *Service) Reader() Reader { return Reader{service: s} }

// Peeking returns a reader whose reads do not count as use for LRU.
func (r Reader) Peeking() Reader {
	r.peek = true
	return r
}

// Frozen calls read with a reader that sees one state throughout. It holds no lock meanwhile.
func (r Reader) Frozen(read func(Reader) error) (err error) {
	if r.moment != nil {
		return read(r)
	}
	snapshot, err := r.service.freeze()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, snapshot.Close()) }()
	r.moment = snapshot
	return read(r)
}

// Get returns a key's value, which stays valid and must not be changed.
func (r Reader) Get(db int, key []byte, now int64) (value Value, err error) {
	hash := hashOf(key)
	known := false
	if r.moment == nil {
		value, known, _ = r.service.recall(db, hash, key, !r.peek)
	}
	if !known {
		err = r.Frozen(func(r Reader) (err error) {
			value, err = r.moment.lookup(db, key, !r.peek)
			return err
		})
	}
	return r.service.stripe(hash).count(value.at(now)), err
}

func (s *stripe) count(value Value) Value {
	if value != nil {
		s.hits.Add(1)
	} else {
		s.misses.Add(1)
	}
	return value
}

var valueLists = sync.Pool{New: func() any { return new([maxKeysPerLock]Value) }}

// GetEach visits the values of keys in order, holding no lock, until visit returns false.
func (r Reader) GetEach(db int, keys [][]byte, now int64, visit func(Value) bool) error {
	if r.moment == nil && len(keys) > 0 && len(keys) <= maxKeysPerLock {
		list := valueLists.Get().(*[maxKeysPerLock]Value)
		defer valueLists.Put(list)
		values, stripe := list[:len(keys)], r.service.stripe(hashOf(keys[0]))
		defer clear(values)
		if r.recallAll(stripe, db, keys, values) {
			for i := 0; i < len(values) && visit(stripe.count(values[i].at(now))); i++ {
			}
			return nil
		}
	}
	return r.Frozen(func(r Reader) error {
		for _, key := range keys {
			if value, err := r.Get(db, key, now); err != nil || !visit(value) {
				return err
			}
		}
		return nil
	})
}

func (r Reader) recallAll(stripe *stripe, db int, keys [][]byte, values []Value) (known bool) {
	stripe.RLock()
	defer stripe.RUnlock()
	for i, key := range keys {
		if values[i], known = r.service.resident(db, hashOf(key), key, !r.peek); !known {
			break
		}
	}
	return known
}

// Size counts a database's keys, with expired ones that are not yet removed.
func (r Reader) Size(db int) (keys int64, err error) {
	err = r.Frozen(func(r Reader) error {
		t, err := r.moment.readTotals()
		keys = int64(t.databases[db].keys)
		return err
	})
	return keys, err
}

// Scan visits keys from cursor on, with a nil value for one that has expired. Both
// are valid during the visit only. Soon after visit returns false, Scan returns
// the cursor to go on from. Cursors start and end at 0.
func (r Reader) Scan(db int, cursor uint64, now int64, visit func(key []byte, value Value) bool) (next uint64, err error) {
	err = r.Frozen(func(r Reader) (err error) {
		next, err = scanKeys(r.moment.stored(), db, cursor, func(key []byte, value Value) bool { return visit(key, value.at(now)) })
		return err
	})
	return next, err
}

// snapshot is a moment of the store. It uses memory for whatever has not changed since.
type snapshot struct {
	kv.Snapshot
	service  *Service
	floor    uint64 // no later than the snapshot's version
	removals uint64
}

func (s *Service) freeze() (*snapshot, error) {
	f := &snapshot{service: s, removals: s.removals.Load(), floor: s.installedVersion()}
	f.Snapshot = s.store.Snapshot()
	if s.decided.Load() == s.installedVersion() {
		return f, nil
	}
	// The snapshot may have a commit that memory lacks, and a client that saw it here
	// could then miss it there. Such a commit is past its I/O, so the wait is short.
	t, err := f.readTotals()
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	for f.floor = t.version; s.installedVersion() < min(t.version, s.decided.Load()); {
		runtime.Gosched()
	}
	return f, nil
}

func (f *snapshot) lookup(db int, key []byte, touch bool) (Value, error) {
	value, known, version := f.service.recall(db, hashOf(key), key, touch)
	if known && version == f.floor || value != nil && value.version() <= f.floor {
		return value, nil
	}
	value, err := loadValue(f, db, key)
	if value != nil && !known {
		f.admit(db, key, value, touch)
	}
	return value, err
}

// admit brings a key into memory. If it has changed since the snapshot, it is either there already or was removed.
func (f *snapshot) admit(db int, key []byte, value Value, touch bool) {
	s := f.service
	s.lock()
	defer s.unlock()
	if _, known := s.resident(db, hashOf(key), key, false); known || s.removals.Load() != f.removals {
		return
	}
	used := value.version()
	if touch {
		used = s.totals.version
	}
	s.shelves[db].put(key, value, used)
	s.shed()
}

func (f *snapshot) stored() kv.Reader { return f }

func (f *snapshot) readTotals() (*totals, error) { return loadTotals(f) }
