package keyspace

import (
	"bytes"
	"errors"

	"feedline/engine/keyspace/layout"
	"feedline/engine/keyspace/places"
	"feedline/engine/kv"
)

const (
	// Databases is how many separate sets of keys there are.
	Databases = places.Databases
	// CursorLimit is above every cursor.
	CursorLimit = layout.CursorLimit
)

// scanKeys is layout.ScanNames over the keys of a database, expired ones too.
func (types Types) scanKeys(stored kv.Reader, db int, cursor uint64, visit func(key []byte, value Value) bool) (uint64, error) {
	var malformed error
	next, err := layout.ScanNames(stored, layout.AppendPrefix(nil, db, layout.TagKey), cursor, func(key, record []byte) bool {
		if malformed == nil {
			malformed = types.Check(record)
		}
		return malformed == nil && visit(key, record)
	})
	return next, errors.Join(err, malformed)
}

// loadValue reads a key's own row, expired or not, into memory of its own. Only its type and expiry are sure to be current.
func (types Types) loadValue(stored kv.Reader, db int, key []byte) (Value, error) {
	record, found, err := stored.Get(layout.AppendKey(make([]byte, 0, len(key)+16), db, key), nil)
	if err != nil || !found {
		return nil, err
	}
	if err := types.Check(record); err != nil {
		return nil, err
	}
	return record, nil
}

// loadLatest is loadValue with the overwrites up to a moment.
func (types Types) loadLatest(stored kv.Reader, at *Moment, name Name) (Value, error) {
	value, err := types.loadValue(stored, name.DB, name.Key)
	if err != nil {
		return nil, err
	}
	return types.latest(at, name, value)
}

// latest brings a stored value up to a moment.
func (types Types) latest(at *Moment, name Name, stored Value) (Value, error) {
	value := Value(at.logged.Latest(at.places.Of(byte(name.DB)), name.Key, stored, at.floor))
	if value == nil || value.version() == stored.version() {
		return stored, nil
	}
	if err := types.Check(value); err != nil {
		return nil, err
	}
	return bytes.Clone(value), nil // or whoever keeps it would keep a segment of the log
}
