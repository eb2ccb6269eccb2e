package keyspace

import (
	"errors"
	"runtime"

	"feedline/engine/bytemap"
	"feedline/engine/keyspace/layout"
	"feedline/engine/keyspace/overwrites"
	"feedline/engine/keyspace/pagecache"
	"feedline/engine/keyspace/places"
	"feedline/engine/kv"
)

// Moment is cache keys at one point in the order of writes, apart from what the store has.
type Moment struct {
	floor    uint64 // the store's version at that point
	removals uint64
	places   places.Table
	logged   overwrites.View
	pages    *pagecache.View
}

// Release ends the reading of a moment. The zero value takes it too.
func (m *Moment) Release() {
	m.logged.Release()
	m.pages.Release()
}

// snapshot is a moment of the store. It uses memory for whatever has not changed since.
type snapshot struct {
	Moment
	kv.Reader
	service *Service
}

// At reads cache keys as they were at a moment of a commit, which has been installed since.
func (s *Service) At(moment Moment, stored kv.Reader) Reader {
	return Reader{service: s, moment: &snapshot{moment, moment.places.Reader(moment.pages.Over(stored)), s}}
}

// frozen is a snapshot that holds a view of its own.
type frozen struct {
	snapshot
	store kv.Snapshot
}

func (f *frozen) Close() error {
	f.Release()
	return f.store.Close()
}

func (s *Service) freeze() (*frozen, error) {
	s.replacing.RLock()
	defer s.replacing.RUnlock()
	f := new(frozen)
	f.pages, f.logged = s.pages.Load().NewView(), s.log.Load().NewView()
	f.service, f.removals, f.floor = s, s.removals.Load(), s.installedVersion()
	f.store = s.store.Snapshot()
	var err error
	if s.decided.Load() != f.floor {
		err = f.awaitInstall()
	}
	f.pages.Show(f.store, f.floor)
	if err == nil && s.swappedAt.Load() != 0 {
		f.places, err = places.Load(f.store)
	}
	f.Reader = f.places.Reader(f.pages)
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// awaitInstall is for a snapshot that may have a commit that memory lacks, since a client that
// saw it here could then miss it there. Such a commit is past its I/O, so the wait is short.
func (f *frozen) awaitInstall() error {
	t, err := layout.LoadTotals(f.store)
	for f.floor = t.Version; err == nil && f.service.installedVersion() < min(t.Version, f.service.decided.Load()); {
		runtime.Gosched()
	}
	return err
}

func (f *snapshot) lookup(db int, key []byte, touch bool) (Value, error) {
	value, known, version := f.service.recall(db, bytemap.Hash(key), key, access{touch: touch})
	// After a swap, a key's value can be older than the snapshot and yet not be in it.
	if known && version == f.floor || value != nil && max(value.version(), f.service.swappedAt.Load()) <= f.floor {
		return value, nil
	}
	value, err := f.service.types.loadLatest(f, &f.Moment, Name{db, key})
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
	if _, known := s.residentRLocked(db, bytemap.Hash(key), key, access{}); known || s.removals.Load() != f.removals {
		return
	}
	used := value.version()
	if touch {
		used = s.totals.Version
	}
	s.maps[db].Put(key, value, uint32(used))
	s.shedLocked()
}

func (f *snapshot) stored() kv.Reader { return f }
func (f *snapshot) direct() kv.Reader { return f }

func (f *snapshot) readTotals() (*layout.Totals, error) { return layout.LoadTotals(f) }
