package keyspace

import (
	"encoding/binary"

	"feedline/engine/keyspace/layout"
)

// Watch is a key as WATCH found it. Whether it has changed since can be told from the stored state alone.
type Watch struct {
	Name    Name   `cbor:"1,keyasint,omitzero"`
	Version uint64 `cbor:"2,keyasint,omitzero"` // of all keys, at that moment
	Existed bool   `cbor:"3,keyasint,omitzero"`
}

// Watch notes a key's present state. It keeps name.
func (s *Service) Watch(name Name, now int64) (Watch, error) {
	w := Watch{Name: name}
	err := s.Reader().Frozen(func(r Reader) error {
		t, err := r.moment.readTotals()
		if err != nil {
			return err
		}
		value, err := r.moment.lookup(name.DB, name.Key, false)
		w.Version, w.Existed = t.Version, value.at(now) != nil
		return err
	})
	return w, err
}

// Unchanged reports whether no watched key has been written, removed or has expired.
func (r Reader) Unchanged(watches []Watch, now int64) (same bool, err error) {
	if len(watches) == 0 {
		return true, nil
	}
	err = r.Frozen(func(r Reader) (err error) {
		for _, w := range watches {
			if same, err = w.holds(r.moment, now); err != nil || !same {
				break
			}
		}
		return err
	})
	return same, err
}

// Unchanged is the reader's, with a storage failure kept for Finish.
func (tx *Tx) Unchanged(watches []Watch, now int64) bool {
	same, err := tx.View().Unchanged(watches, now)
	tx.Fail(err)
	return same
}

func (w Watch) holds(m moment, now int64) (bool, error) {
	value, err := m.lookup(w.Name.DB, w.Name.Key, false)
	switch {
	case err != nil, w.Existed && value.at(now) == nil:
		return false, err
	case value != nil && value.version() > w.Version:
		return false, nil
	}
	t, err := m.readTotals()
	if value != nil { // it can have come with a swap
		return t.Databases[w.Name.DB].Flushed <= w.Version, err
	}
	// It is missing, as it was. It may have come and gone, and in doubt it has.
	if d := t.Databases[w.Name.DB]; err != nil || d.Created <= w.Version || d.Flushed > w.Version {
		return d.Created <= w.Version, err
	}
	deletion, found, err := m.direct().Get(layout.AppendDeletionKey(nil, w.Name.DB, w.Name.Key), nil)
	if err != nil || !found {
		return true, err
	}
	if len(deletion) != 8 {
		return false, layout.ErrCorrupt
	}
	return binary.BigEndian.Uint64(deletion) <= w.Version, nil
}
