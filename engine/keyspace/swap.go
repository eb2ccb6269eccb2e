package keyspace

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
