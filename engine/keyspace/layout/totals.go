package layout

import (
	"encoding/binary"

	"feedline/engine/keyspace/places"
	"feedline/engine/kv"
)

// Totals is stored as uvarints, in the order of fields, with every commit that changes a key.
// It ends with the last database that has ever had one.
type Totals struct {
	Version   uint64 // counts changes
	Databases [places.Databases]DatabaseTotals
	Places    places.Table // stored apart, and loaded only at start
}

// DatabaseTotals is one database's part.
type DatabaseTotals struct {
	Keys, Expiring, Bytes uint64
	Created, Flushed      uint64 // the versions at which a key was last made, and all were last dropped
}

func (d *DatabaseTotals) fields() [5]*uint64 {
	return [...]*uint64{&d.Keys, &d.Expiring, &d.Bytes, &d.Created, &d.Flushed}
}

// Bytes is what all keys count against the limit.
func (t *Totals) Bytes() (sum int64) {
	for db := range t.Databases {
		sum += int64(t.Databases[db].Bytes)
	}
	return sum
}

// Append appends the stored form.
func (t *Totals) Append(dst []byte) []byte {
	dst = binary.AppendUvarint(dst, t.Version)
	used := places.Databases
	for used > 0 && t.Databases[used-1].Created == 0 {
		used--
	}
	for db := range used {
		for _, field := range t.Databases[db].fields() {
			dst = binary.AppendUvarint(dst, *field)
		}
	}
	return dst
}

// LoadTotals gives zeros for a store that has none.
func LoadTotals(stored kv.Reader) (*Totals, error) {
	t := &Totals{}
	record, found, err := stored.Get(TotalsKey, nil)
	if err != nil || !found {
		return t, err
	}
	take := func(field *uint64) {
		var n int
		if *field, n = binary.Uvarint(record); n <= 0 {
			err = ErrCorrupt
			return
		}
		record = record[n:]
	}
	take(&t.Version)
	for db := 0; db < places.Databases && len(record) > 0; db++ {
		for _, field := range t.Databases[db].fields() {
			take(field)
		}
	}
	return t, err
}
