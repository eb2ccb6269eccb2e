package keyspace

import (
	"feedline/engine/keyspace/layout"
	"feedline/engine/kv"
	"feedline/engine/refusal"
)

const errNoSuchKey = refusal.Error("ERR no such key")

// Delete removes keys. Its count is how many were there.
type Delete struct {
	outcome `op:"1008"`
	DB      int      `cbor:"1,keyasint,omitzero"`
	Keys    [][]byte `cbor:"2,keyasint,omitzero"`
}

// Cost implements Op.
func (op *Delete) Cost() Cost { return Cost{Work: len(op.Keys), Removes: true} }

// Decide implements Op.
func (op *Delete) Decide(tx *Tx) error {
	for _, key := range op.Keys {
		if e := tx.Entry(Name{op.DB, key}); tx.Live(e) != nil {
			tx.Replace(e, nil)
			tx.Notify(GenericEvent, "del", e)
			tx.Result.Count++
		}
	}
	return nil
}

// Rename moves a value and its expiry to another key. Its count is 1 if it did.
type Rename struct {
	outcome `op:"1009"`
	From    Name   `cbor:"1,keyasint,omitzero"`
	To      []byte `cbor:"2,keyasint,omitzero"`
	OnlyNew bool   `cbor:"3,keyasint,omitzero"`
}

// Cost implements Op.
func (op *Rename) Cost() Cost { return Cost{Work: 1, Rewrites: &op.From} }

// Decide implements Op.
func (op *Rename) Decide(tx *Tx) error {
	if err := tx.Allow(Quota{}, 0, op.To); err != nil {
		return err
	}
	from, to := tx.Entry(op.From), tx.Entry(Name{op.From.DB, op.To})
	switch {
	case tx.Live(from) == nil:
		return errNoSuchKey
	case from == to, op.OnlyNew && tx.Live(to) != nil:
	default:
		value := from.ownValue()
		tx.assign(from, nil)
		tx.recreate(to, value)
		tx.Notify(GenericEvent, "rename_from", from)
		tx.Notify(GenericEvent, "rename_to", to)
		tx.Result.Count = 1
	}
	return nil
}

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

// DeleteIfLive deletes a key as DEL does. It is for a command that has an empty result to store.
func (tx *Tx) DeleteIfLive(e *Entry) {
	if tx.Live(e) != nil {
		tx.Replace(e, nil)
		tx.Notify(GenericEvent, "del", e)
	}
}
