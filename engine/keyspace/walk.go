package keyspace

import (
	"bytes"
	"cmp"
	"slices"

	"feedline/engine/keyspace/layout"
	"feedline/engine/keyspace/pagecache"
	"feedline/engine/kv"
)

// maxRecalledMatches bounds the keys that Keys gathers from memory, and then looks up one by one.
const maxRecalledMatches = 4096

// Scan visits keys from cursor on, with a value that gives their type and expiry, or nil for one
// that has expired. Both are valid during the visit only. Soon after visit returns false, Scan returns
// the cursor to go on from. Cursors start and end at 0.
func (r Reader) Scan(db int, cursor uint64, now int64, visit func(key []byte, value Value) bool) (next uint64, err error) {
	err = r.Frozen(func(r Reader) (err error) {
		next, err = r.service.types.scanKeys(r.moment.stored(), db, cursor, func(key []byte, value Value) bool { return visit(key, value.at(now)) })
		return err
	})
	return next, err
}

// Keys visits the live keys that match, in Scan's order, until visit returns false.
// A frozen reader finds a few among many without walking the store, if memory has them all.
func (r Reader) Keys(db int, now int64, match, visit func(key []byte) bool) error {
	f, _ := r.moment.(*snapshot)
	keys, ok := f.recallMatches(db, match)
	if !ok {
		_, err := r.Scan(db, 0, now, func(key []byte, value Value) bool { return value == nil || !match(key) || visit(key) })
		return err
	}
	for _, key := range keys {
		if value, err := f.lookup(db, key, false); err != nil || value.at(now) != nil && !visit(key) {
			return err
		}
	}
	return nil
}

// recallMatches returns every key of the snapshot that matches, and perhaps others, if memory can tell.
func (f *snapshot) recallMatches(db int, match func(key []byte) bool) (keys [][]byte, ok bool) {
	if f == nil {
		return nil, false
	}
	s := f.service
	s.lock[0].RLock()
	all, ok := s.maps[db].Keys(), s.completeRLocked(db) && s.removals.Load() == f.removals
	s.lock[0].RUnlock()
	if !ok {
		return nil, false
	}
	for key := range all {
		if match(key) {
			if keys = append(keys, key); len(keys) > maxRecalledMatches {
				return nil, false
			}
		}
	}
	slices.SortFunc(keys, func(a, b []byte) int {
		return cmp.Or(cmp.Compare(layout.Position(a), layout.Position(b)), bytes.Compare(a, b))
	})
	return slices.CompactFunc(keys, bytes.Equal), true
}

// Whole is a snapshot of the store, for a reader that goes through all of it.
type Whole struct {
	kv.Snapshot
	moment Moment
	types  Types
}

// Whole takes one.
func (s *Service) Whole() (*Whole, error) {
	f, err := s.freeze()
	if err != nil {
		return nil, err
	}
	f.pages.Release() // over so long a time, it would keep too many
	f.pages = nil
	return &Whole{f.store, f.Moment, s.types}, nil
}

// Close implements kv.Snapshot.
func (w *Whole) Close() error {
	w.moment.Release()
	return w.Snapshot.Close()
}

// Walk visits every key that is live at now, database by database, with the store that has
// its rows, and stops at the first error. A name and a value are valid during the visit only.
func (w *Whole) Walk(now int64, visit func(Name, Value, kv.Reader) error) (failure error) {
	stored, err := pagecache.Replayed(w.Snapshot)
	stored = w.moment.places.Reader(stored)
	for db := 0; db < Databases && err == nil; db++ {
		_, err = w.types.scanKeys(stored, db, 0, func(key []byte, value Value) bool {
			if failure == nil && value.at(now) != nil {
				if value, failure = w.types.latest(&w.moment, Name{db, key}, value); failure == nil {
					failure = visit(Name{db, key}, value, stored)
				}
			}
			return failure == nil
		})
		err = cmp.Or(failure, err)
	}
	return err
}
