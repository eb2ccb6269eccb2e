package keyspace

import (
	"cmp"

	"feedline/engine/kv"
)

// Walk visits every key of a snapshot that is live at now, database by database, and stops
// at the first error. A name and a value are valid during the visit only.
func (types Types) Walk(snapshot kv.Reader, now int64, visit func(Name, Value) error) (failure error) {
	for db := range Databases {
		_, err := types.scanKeys(snapshot, db, 0, func(key []byte, value Value) bool {
			if failure == nil && value.at(now) != nil {
				failure = visit(Name{db, key}, value)
			}
			return failure == nil
		})
		if err := cmp.Or(failure, err); err != nil {
			return err
		}
	}
	return nil
}
