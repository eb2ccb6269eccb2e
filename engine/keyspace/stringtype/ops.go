package stringtype

import (
	"slices"

	"feedline/engine/keyspace"
	"feedline/engine/refusal"
)

// SpliceWork is for reading and writing a whole chunk.
const SpliceWork = 10

type outcome = keyspace.Outcome

var errTooLong = refusal.TooLargef("ERR string exceeds maximum allowed size (proto-max-bulk-len)")

// Set stores a string. Its count is 1 if it did.
type Set struct {
	outcome   `op:"1000"`
	Name      keyspace.Name `cbor:"1,keyasint,omitzero"`
	Text      []byte        `cbor:"2,keyasint,omitzero"`
	ExpiresAt int64         `cbor:"3,keyasint,omitzero"` // 0 for never
	// KeepExpiry leaves the old expiry in place of ExpiresAt.
	KeepExpiry   bool `cbor:"4,keyasint,omitzero"`
	OnlyNew      bool `cbor:"5,keyasint,omitzero"`
	OnlyExisting bool `cbor:"6,keyasint,omitzero"`
	// ReturnOld gives the old string as the result's text, and refuses to replace another type.
	ReturnOld bool           `cbor:"7,keyasint,omitzero"`
	Quota     keyspace.Quota `cbor:"8,keyasint,omitzero"`
}

// Decide implements keyspace.Op.
func (op *Set) Decide(tx *keyspace.Tx) error {
	if err := tx.Allow(op.Quota, len(op.Text), op.Name.Key); err != nil {
		return err
	}
	e := tx.Entry(op.Name)
	old := tx.Live(e)
	if op.ReturnOld {
		if err := returnString(tx, e); err != nil {
			return err
		}
	}
	if op.OnlyNew && old != nil || op.OnlyExisting && old == nil {
		return nil
	}
	at := op.ExpiresAt
	if op.KeepExpiry {
		at = old.ExpiresAt()
	}
	Put(tx, e, op.Text, at)
	if tx.Notify(keyspace.StringEvent, "set", e); op.ExpiresAt != 0 {
		tx.Notify(keyspace.GenericEvent, "expire", e)
	}
	tx.Result.Count = 1
	return nil
}

// SetMany stores strings, all or none. Its count is 1 if it did.
type SetMany struct {
	outcome `op:"1001"`
	DB      int            `cbor:"1,keyasint,omitzero"`
	Pairs   [][]byte       `cbor:"2,keyasint,omitzero"` // key, text, key, text...
	OnlyNew bool           `cbor:"3,keyasint,omitzero"`
	Quota   keyspace.Quota `cbor:"4,keyasint,omitzero"`
}

// Cost implements keyspace.Op.
func (op *SetMany) Cost() keyspace.Cost { return keyspace.Cost{Work: len(op.Pairs) / 2} }

// Decide implements keyspace.Op.
func (op *SetMany) Decide(tx *keyspace.Tx) error {
	if err := tx.AllowPairs(op.Quota, op.Pairs, nil); err != nil {
		return err
	}
	for pair := range slices.Chunk(op.Pairs, 2) {
		if op.OnlyNew && tx.Live(tx.Entry(keyspace.Name{DB: op.DB, Key: pair[0]})) != nil {
			return nil
		}
	}
	for pair := range slices.Chunk(op.Pairs, 2) {
		e := tx.Entry(keyspace.Name{DB: op.DB, Key: pair[0]})
		Put(tx, e, pair[1], 0)
		tx.Notify(keyspace.StringEvent, "set", e)
	}
	tx.Result.Count = 1
	return nil
}

// Splice writes Text over part of a string, padding it with zeros. Its count is the new length.
type Splice struct {
	outcome `op:"1002"`
	Name    keyspace.Name  `cbor:"1,keyasint,omitzero"`
	Text    []byte         `cbor:"2,keyasint,omitzero"`
	Offset  int64          `cbor:"3,keyasint,omitzero"`
	AtEnd   bool           `cbor:"4,keyasint,omitzero"` // in place of Offset
	Quota   keyspace.Quota `cbor:"5,keyasint,omitzero"`
}

// Cost implements keyspace.Op.
func (op *Splice) Cost() keyspace.Cost { return keyspace.Cost{Work: SpliceWork, Rewrites: &op.Name} }

// Decide implements keyspace.Op.
func (op *Splice) Decide(tx *keyspace.Tx) error {
	e := tx.Entry(op.Name)
	old, err := openText(tx, e)
	if err != nil {
		return err
	}
	offset, event := op.Offset, "setrange"
	if op.AtEnd {
		offset, event = int64(old.Len()), "append"
	} else if len(op.Text) == 0 {
		tx.Result.Count = int64(old.Len())
		return nil
	}
	if offset > keyspace.MaxStringBytes-int64(len(op.Text)) {
		return errTooLong
	}
	size := max(old.Len(), int(offset)+len(op.Text))
	if err := tx.Allow(op.Quota, size, op.Name.Key); err != nil {
		return err
	}
	splice(tx, e, int(offset), op.Text, size)
	tx.Notify(keyspace.StringEvent, event, e)
	tx.Result.Count = int64(size)
	return nil
}

// GetAndExpire gives a string as the result's text, and then changes its expiry.
type GetAndExpire struct {
	outcome `op:"1003"`
	Name    keyspace.Name `cbor:"1,keyasint,omitzero"`
	// At leaves the expiry alone if it is 0. A time that has come deletes the key.
	At      int64 `cbor:"2,keyasint,omitzero"`
	Persist bool  `cbor:"3,keyasint,omitzero"`
}

// Cost implements keyspace.Op.
func (op *GetAndExpire) Cost() keyspace.Cost {
	return keyspace.Cost{Work: 1, Rewrites: &op.Name, Removes: !op.Persist}
}

// Decide implements keyspace.Op.
func (op *GetAndExpire) Decide(tx *keyspace.Tx) error {
	e := tx.Entry(op.Name)
	err := returnString(tx, e)
	switch {
	case err != nil, tx.Live(e) == nil:
	case op.Persist:
		tx.Persist(e)
	case op.At != 0:
		tx.Expire(e, op.At)
	}
	return err
}
