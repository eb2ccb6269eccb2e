package keyspace

import (
	"feedline/engine/keyspace/layout"
	"feedline/engine/kv"
)

// Flush removes every key of one database, or of all.
type Flush struct {
	outcome `op:"1010"`
	DB      int  `cbor:"1,keyasint,omitzero"`
	All     bool `cbor:"2,keyasint,omitzero"`
}

// Cost implements Op.
func (op *Flush) Cost() Cost { return Cost{Work: FlushWork, Removes: true} }

// Decide implements Op.
func (op *Flush) Decide(tx *Tx) error {
	tx.flushed = true
	for db := range tx.totals.Databases {
		if d := &tx.totals.Databases[db]; d.Keys > 0 && (op.All || db == op.DB) {
			prefix := layout.DatabasePrefix(db)
			tx.batch.DeleteRange(prefix, kv.End(prefix))
			*d = layout.DatabaseTotals{Created: d.Created, Flushed: tx.nextVersion()}
			tx.entries.forget(db)
			tx.unplaced.DropDatabase(tx.totals.Places.Of(byte(db)), d.Flushed)
		}
	}
	return nil
}

// Swap exchanges the keys of two databases. Nothing stored moves: the two trade their places in the store.
type Swap struct {
	outcome `op:"1350"`
	First   int `cbor:"1,keyasint,omitzero"`
	Second  int `cbor:"2,keyasint,omitzero"`
}

// Cost implements Op.
func (op *Swap) Cost() Cost { return Cost{Work: FlushWork} }

// Decide implements Op. To memory, watchers and observers it is a flush of both.
func (op *Swap) Decide(tx *Tx) error {
	a, b, t := op.First, op.Second, &tx.totals
	if a == b {
		return nil
	}
	tx.write()
	t.Databases[a], t.Databases[b] = t.Databases[b], t.Databases[a]
	t.Places.Swap(tx.unplaced, byte(a), byte(b))
	version := tx.nextVersion()
	for _, db := range [...]int{a, b} {
		t.Databases[db].Created, t.Databases[db].Flushed = version, version
		tx.entries.forget(db)
		tx.swapped[db] = true
	}
	tx.flushed, tx.batch = true, t.Places.Batch(tx.unplaced)
	tx.service.swappedAt.Store(version)
	return nil
}
