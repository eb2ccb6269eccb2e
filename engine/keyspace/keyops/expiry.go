package keyops

import "feedline/engine/keyspace"

// Expire sets when a key expires. Its count is 1 if it did. A time that has come deletes the key.
type Expire struct {
	outcome `op:"1011"`
	Name    keyspace.Name `cbor:"1,keyasint,omitzero"`
	At      int64         `cbor:"2,keyasint,omitzero"`
	// The conditions of EXPIRE: NX, XX, GT and LT. No expiry counts as the latest.
	IfNone    bool `cbor:"3,keyasint,omitzero"`
	IfAny     bool `cbor:"4,keyasint,omitzero"`
	IfLater   bool `cbor:"5,keyasint,omitzero"`
	IfEarlier bool `cbor:"6,keyasint,omitzero"`
}

// Cost implements keyspace.Op.
func (op *Expire) Cost() keyspace.Cost {
	return keyspace.Cost{Work: 1, Rewrites: &op.Name, Removes: true}
}

// Decide implements keyspace.Op.
func (op *Expire) Decide(tx *keyspace.Tx) error {
	e := tx.Entry(op.Name)
	old := tx.Live(e).ExpiresAt()
	switch {
	case tx.Live(e) == nil, op.IfNone && old != 0, op.IfAny && old == 0:
	case op.IfLater && (old == 0 || op.At <= old), op.IfEarlier && old != 0 && op.At >= old:
	default:
		tx.Expire(e, op.At)
		tx.Result.Count = 1
	}
	return nil
}

// Persist removes a key's expiry. Its count is 1 if there was one.
type Persist struct {
	outcome `op:"1012"`
	Name    keyspace.Name `cbor:"1,keyasint,omitzero"`
}

// Cost implements keyspace.Op.
func (op *Persist) Cost() keyspace.Cost { return keyspace.Cost{Work: 1, Rewrites: &op.Name} }

// Decide implements keyspace.Op.
func (op *Persist) Decide(tx *keyspace.Tx) error {
	if tx.Persist(tx.Entry(op.Name)) {
		tx.Result.Count = 1
	}
	return nil
}
