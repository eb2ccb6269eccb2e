package cache

import (
	"errors"
	"runtime"

	"feedline/engine/kv"
)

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
func (f *snapshot) direct() kv.Reader { return f }

func (f *snapshot) readTotals() (*totals, error) { return loadTotals(f) }
