package keyspace

import (
	"slices"

	"feedline/engine/refusal"
)

const errTooLong = refusal.Error("ERR string exceeds maximum allowed size (proto-max-bulk-len)")

// Set stores a string. Its count is 1 if it did.
type Set struct {
	outcome   `op:"1000"`
	Name      Name   `cbor:"1,keyasint,omitzero"`
	Text      []byte `cbor:"2,keyasint,omitzero"`
	ExpiresAt int64  `cbor:"3,keyasint,omitzero"` // 0 for never
	// KeepExpiry leaves the old expiry in place of ExpiresAt.
	KeepExpiry   bool `cbor:"4,keyasint,omitzero"`
	OnlyNew      bool `cbor:"5,keyasint,omitzero"`
	OnlyExisting bool `cbor:"6,keyasint,omitzero"`
	// ReturnOld gives the old string as the result's text, and refuses to replace a hash.
	ReturnOld bool  `cbor:"7,keyasint,omitzero"`
	Quota     Quota `cbor:"8,keyasint,omitzero"`
}

func (op *Set) decide(tx *Tx) error {
	if err := tx.allow(op.Quota, len(op.Text), op.Name.Key); err != nil {
		return err
	}
	e := tx.entry(op.Name)
	old := tx.live(e)
	if op.ReturnOld {
		if err := op.returnString(tx, e); err != nil {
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
	tx.setText(e, op.Text, at)
	op.result.Count = 1
	return nil
}

// SetMany stores strings, all or none. Its count is 1 if it did.
type SetMany struct {
	outcome `op:"1001"`
	DB      int      `cbor:"1,keyasint,omitzero"`
	Pairs   [][]byte `cbor:"2,keyasint,omitzero"` // key, text, key, text...
	OnlyNew bool     `cbor:"3,keyasint,omitzero"`
	Quota   Quota    `cbor:"4,keyasint,omitzero"`
}

func (op *SetMany) decide(tx *Tx) error {
	if err := tx.allowPairs(op.Quota, op.Pairs, nil); err != nil {
		return err
	}
	for pair := range slices.Chunk(op.Pairs, 2) {
		if op.OnlyNew && tx.live(tx.entry(Name{op.DB, pair[0]})) != nil {
			return nil
		}
	}
	for pair := range slices.Chunk(op.Pairs, 2) {
		tx.setText(tx.entry(Name{op.DB, pair[0]}), pair[1], 0)
	}
	op.result.Count = 1
	return nil
}

// Splice writes Text over part of a string, padding it with zeros. Its count is the new length.
type Splice struct {
	outcome `op:"1002"`
	Name    Name   `cbor:"1,keyasint,omitzero"`
	Text    []byte `cbor:"2,keyasint,omitzero"`
	Offset  int64  `cbor:"3,keyasint,omitzero"`
	AtEnd   bool   `cbor:"4,keyasint,omitzero"` // in place of Offset
	Quota   Quota  `cbor:"5,keyasint,omitzero"`
}

func (op *Splice) decide(tx *Tx) error {
	e := tx.entry(op.Name)
	old, err := tx.openText(e)
	if err != nil {
		return err
	}
	offset := op.Offset
	if op.AtEnd {
		offset = int64(old.Len())
	} else if len(op.Text) == 0 {
		op.result.Count = int64(old.Len())
		return nil
	}
	if offset > MaxStringBytes-int64(len(op.Text)) {
		return errTooLong
	}
	size := max(old.Len(), int(offset)+len(op.Text))
	if err := tx.allow(op.Quota, size, op.Name.Key); err != nil {
		return err
	}
	tx.splice(e, int(offset), op.Text, size)
	op.result.Count = int64(size)
	return nil
}

// GetAndExpire gives a string as the result's text, and then changes its expiry.
type GetAndExpire struct {
	outcome `op:"1003"`
	Name    Name `cbor:"1,keyasint,omitzero"`
	// At leaves the expiry alone if it is 0. A time that has come deletes the key.
	At      int64 `cbor:"2,keyasint,omitzero"`
	Persist bool  `cbor:"3,keyasint,omitzero"`
}

func (op *GetAndExpire) decide(tx *Tx) error {
	e := tx.entry(op.Name)
	err := op.returnString(tx, e)
	switch {
	case err != nil, tx.live(e) == nil:
	case op.Persist:
		tx.persist(e)
	case op.At != 0:
		tx.expire(e, op.At)
	}
	return err
}
