package keyspace

import (
	"feedline/engine/kv"
	"feedline/engine/refusal"
)

const errNoSuchKey = refusal.Error("ERR no such key")

// maxPointDeletions is the most parts of a value that are deleted one by one.
const maxPointDeletions = 128

// Delete removes keys. Its count is how many were there.
type Delete struct {
	outcome `op:"1008"`
	DB      int      `cbor:"1,keyasint,omitzero"`
	Keys    [][]byte `cbor:"2,keyasint,omitzero"`
}

func (op *Delete) decide(tx *Tx) error {
	for _, key := range op.Keys {
		if e := tx.entry(Name{op.DB, key}); tx.live(e) != nil {
			tx.replace(e, nil)
			op.result.Count++
		}
	}
	return nil
}

// dropParts removes a large value's parts in bounded time. A few go one by one,
// because each range deletion slows the store's reads until it is compacted.
func (tx *Tx) dropParts(db int, large parts) {
	prefix := appendPartPrefix(nil, db, large.id)
	if large.count > maxPointDeletions {
		tx.batch.DeleteRange(prefix, kv.End(prefix))
		return
	}
	it, err := tx.batch.Scan(prefix, kv.End(prefix))
	if err != nil {
		tx.note(err)
		return
	}
	for ok, left := it.First(), large.count; ok; ok = left > 0 && it.Next() {
		tx.batch.Delete(it.Key())
		left--
	}
	tx.note(it.Close())
}

// Rename moves a value and its expiry to another key. Its count is 1 if it did.
type Rename struct {
	outcome `op:"1009"`
	From    Name   `cbor:"1,keyasint,omitzero"`
	To      []byte `cbor:"2,keyasint,omitzero"`
	OnlyNew bool   `cbor:"3,keyasint,omitzero"`
}

func (op *Rename) decide(tx *Tx) error {
	if err := tx.allow(Quota{}, 0, op.To); err != nil {
		return err
	}
	from, to := tx.entry(op.From), tx.entry(Name{op.From.DB, op.To})
	switch {
	case tx.live(from) == nil:
		return errNoSuchKey
	case from == to, op.OnlyNew && tx.live(to) != nil:
	default:
		value := from.ownValue()
		tx.assign(from, nil)
		tx.replace(to, value)
		op.result.Count = 1
	}
	return nil
}

// Flush removes every key of one database, or of all.
type Flush struct {
	outcome `op:"1010"`
	DB      int  `cbor:"1,keyasint,omitzero"`
	All     bool `cbor:"2,keyasint,omitzero"`
}

func (op *Flush) decide(tx *Tx) error {
	tx.flushed = true
	for db := range tx.totals.databases {
		if d := &tx.totals.databases[db]; d.keys > 0 && (op.All || db == op.DB) {
			prefix := databasePrefix(db)
			tx.batch.DeleteRange(prefix, kv.End(prefix))
			*d = databaseTotals{created: d.created, flushed: tx.nextVersion()}
			tx.entries[db] = nil
		}
	}
	return nil
}
