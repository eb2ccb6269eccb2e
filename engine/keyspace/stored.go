package keyspace

import (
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

// loadValue reads a key's stored value, expired or not, into memory of its own.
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
