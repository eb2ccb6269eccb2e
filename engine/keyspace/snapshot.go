package keyspace

import (
	"errors"
	"io"
	"runtime"

	"feedline/engine/bytemap"
	"feedline/engine/kv"
)

// Moment is cache keys at one point in the order of writes, apart from what the store has.
type Moment struct {
	floor    uint64 // no later than the store's version at that point
	removals uint64
	places   places
}

// snapshot is a moment of the store. It uses memory for whatever has not changed since.
type snapshot struct {
	Moment
	kv.Reader
	service *Service
}

// At reads cache keys as they were at a moment of a commit, which has been installed since.
func (s *Service) At(moment Moment, stored kv.Reader) Reader {
	return Reader{service: s, moment: &snapshot{moment, moment.places.reader(stored), s}}
}

func (s *Service) freeze() (*snapshot, io.Closer, error) {
	f := &snapshot{service: s, Moment: Moment{removals: s.removals.Load(), floor: s.installedVersion()}}
	stored := s.store.Snapshot()
	if f.Reader = stored; s.swappedAt.Load() != 0 {
		var err error
		if f.Reader, err = Placed(stored); err != nil {
			return nil, nil, errors.Join(err, stored.Close())
		}
	}
	if s.decided.Load() == s.installedVersion() {
		return f, stored, nil
	}
	// The snapshot may have a commit that memory lacks, and a client that saw it here
	// could then miss it there. Such a commit is past its I/O, so the wait is short.
	t, err := f.readTotals()
	if err != nil {
		return nil, nil, errors.Join(err, stored.Close())
	}
	for f.floor = t.version; s.installedVersion() < min(t.version, s.decided.Load()); {
		runtime.Gosched()
	}
	return f, stored, nil
}

func (f *snapshot) lookup(db int, key []byte, touch bool) (Value, error) {
	value, known, version := f.service.recall(db, bytemap.Hash(key), key, touch)
	// After a swap, a key's value can be older than the snapshot and yet not be in it.
	if known && version == f.floor || value != nil && max(value.version(), f.service.swappedAt.Load()) <= f.floor {
		return value, nil
	}
	value, err := f.service.types.loadValue(f, db, key)
	if value != nil && !known {
		f.admit(db, key, value, touch)
	}
	return value, err
}

// admit brings a key into memory. If it has changed since the snapshot, it is either there already or was removed.
func (f *snapshot) admit(db int, key []byte, value Value, touch bool) {
	s := f.service
	s.lock.Lock()
	defer s.lock.Unlock()
	if _, known := s.residentRLocked(db, bytemap.Hash(key), key, false); known || s.removals.Load() != f.removals {
		return
	}
	used := value.version()
	if touch {
		used = s.totals.version
	}
	s.maps[db].Put(key, value, uint32(used))
	s.shedLocked()
}

func (f *snapshot) stored() kv.Reader { return f }
func (f *snapshot) direct() kv.Reader { return f }

func (f *snapshot) readTotals() (*totals, error) { return loadTotals(f) }
