package hashtype

import (
	"slices"

	"feedline/engine/keyspace"
)

type outcome = keyspace.Outcome

// SetFields sets fields of a hash. Its count is how many are new.
type SetFields struct {
	outcome `op:"1006"`
	Name    keyspace.Name  `cbor:"1,keyasint,omitzero"`
	Pairs   [][]byte       `cbor:"2,keyasint,omitzero"` // field, value, field, value...
	OnlyNew bool           `cbor:"3,keyasint,omitzero"`
	Quota   keyspace.Quota `cbor:"4,keyasint,omitzero"`
}

// Cost implements keyspace.Op.
func (op *SetFields) Cost() keyspace.Cost { return keyspace.Cost{Work: len(op.Pairs) / 2} }

// Decide implements keyspace.Op.
func (op *SetFields) Decide(tx *keyspace.Tx) error {
	if err := tx.AllowPairs(op.Quota, op.Pairs, op.Name.Key); err != nil {
		return err
	}
	h, err := Edit(tx, op.Name)
	if err != nil {
		return err
	}
	changed := false
	for pair := range slices.Chunk(op.Pairs, 2) {
		if !op.OnlyNew || h.Field(pair[0]) == nil {
			if h.Set(pair[0], pair[1]) {
				tx.Result.Count++
			}
			changed = true
		}
	}
	if changed {
		h.Save()
		tx.Notify(keyspace.HashEvent, "hset", h.entry)
	}
	return nil
}

// DeleteFields removes fields of a hash. Its count is how many were there.
type DeleteFields struct {
	outcome `op:"1007"`
	Name    keyspace.Name `cbor:"1,keyasint,omitzero"`
	Fields  [][]byte      `cbor:"2,keyasint,omitzero"`
}

// Cost implements keyspace.Op.
func (op *DeleteFields) Cost() keyspace.Cost {
	return keyspace.Cost{Work: len(op.Fields), Removes: true}
}

// Decide implements keyspace.Op.
func (op *DeleteFields) Decide(tx *keyspace.Tx) error {
	h, err := Edit(tx, op.Name)
	if err != nil {
		return err
	}
	if tx.Result.Count = h.remove(op.Fields); tx.Result.Count > 0 {
		h.Save()
		tx.Notify(keyspace.HashEvent, "hdel", h.entry)
	}
	return nil
}
