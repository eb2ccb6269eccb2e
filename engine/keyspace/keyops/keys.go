// Package keyops is the operations that work on a key of any type: delete, rename, copy and expire.
package keyops

import (
	"feedline/engine/keyspace"
	"feedline/engine/refusal"
)

type outcome = keyspace.Outcome

const errNoSuchKey = refusal.Error("ERR no such key")

// Delete removes keys. Its count is how many were there.
type Delete struct {
	outcome `op:"1008"`
	DB      int      `cbor:"1,keyasint,omitzero"`
	Keys    [][]byte `cbor:"2,keyasint,omitzero"`
}

// Cost implements keyspace.Op.
func (op *Delete) Cost() keyspace.Cost { return keyspace.Cost{Work: len(op.Keys), Removes: true} }

// Deleted implements keyspace.Deleter.
func (op *Delete) Deleted() (db int, keys [][]byte) { return op.DB, op.Keys }

// Decide implements keyspace.Op.
func (op *Delete) Decide(tx *keyspace.Tx) error {
	for _, key := range op.Keys {
		if tx.DeleteIfLive(tx.Entry(keyspace.Name{DB: op.DB, Key: key})) {
			tx.Result.Count++
		}
	}
	return nil
}

// Rename moves a value and its expiry to another key. Its count is 1 if it did.
type Rename struct {
	outcome `op:"1009"`
	From    keyspace.Name `cbor:"1,keyasint,omitzero"`
	To      []byte        `cbor:"2,keyasint,omitzero"`
	OnlyNew bool          `cbor:"3,keyasint,omitzero"`
}

// Cost implements keyspace.Op.
func (op *Rename) Cost() keyspace.Cost { return keyspace.Cost{Work: 1, Rewrites: &op.From} }

// Decide implements keyspace.Op.
func (op *Rename) Decide(tx *keyspace.Tx) error {
	if err := tx.Allow(keyspace.Quota{}, 0, op.To); err != nil {
		return err
	}
	from, to := tx.Entry(op.From), tx.Entry(keyspace.Name{DB: op.From.DB, Key: op.To})
	switch {
	case tx.Live(from) == nil:
		return errNoSuchKey
	case from == to, op.OnlyNew && tx.Live(to) != nil:
	default:
		tx.Move(from, to)
		tx.Notify(keyspace.GenericEvent, "rename_from", from)
		tx.Notify(keyspace.GenericEvent, "rename_to", to)
		tx.Result.Count = 1
	}
	return nil
}

// Copy gives another key a value and its expiry. Its count is 1 if it did.
type Copy struct {
	outcome `op:"1351"`
	From    keyspace.Name `cbor:"1,keyasint,omitzero"`
	To      keyspace.Name `cbor:"2,keyasint,omitzero"`
	Replace bool          `cbor:"3,keyasint,omitzero"`
	Move    bool          `cbor:"4,keyasint,omitzero"` // deletes From
	// MaxBytes is the largest write.
	MaxBytes int64          `cbor:"5,keyasint,omitzero"`
	Quota    keyspace.Quota `cbor:"6,keyasint,omitzero"`
}

// Sources implements keyspace.Copier.
func (op *Copy) Sources() []keyspace.Name { return []keyspace.Name{op.From} }

// Decide implements keyspace.Op.
func (op *Copy) Decide(tx *keyspace.Tx) error {
	if err := tx.Allow(op.Quota, 0, op.To.Key); err != nil {
		return err
	}
	from, to := tx.Entry(op.From), tx.Entry(op.To)
	if from == to {
		return refusal.Error("ERR source and destination objects are the same")
	}
	value := tx.Live(from)
	if value == nil || !op.Replace && tx.Live(to) != nil {
		return nil
	}
	if value.HasRows() {
		if rows := value.Rows(); rows.Count > keyspace.MaxCopiedRows || int64(rows.Bytes) > op.MaxBytes {
			return refusal.TooLargef("ERR a value that is copied or moved may have at most %d fields or pages and %d bytes, "+
				"and this one has %d and %d", keyspace.MaxCopiedRows, op.MaxBytes, rows.Count, rows.Bytes)
		}
	}
	tx.Copy(from, to)
	if tx.Result.Count = 1; op.Move {
		tx.Replace(from, nil)
		tx.Notify(keyspace.GenericEvent, "move_from", from)
		tx.Notify(keyspace.GenericEvent, "move_to", to)
	} else {
		tx.Notify(keyspace.GenericEvent, "copy_to", to)
	}
	return nil
}
