package hyperloglog

import (
	"errors"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/stringtype"
	"feedline/engine/refusal"
)

const (
	// sketchWork is for decoding or encoding one sketch.
	sketchWork = 10
	// elementsPerWork charges for hashing.
	elementsPerWork = 50
)

type outcome = keyspace.Outcome

// Extend gives a sketch elements, or all that other sketches have counted. Its count is 1 if it wrote the key.
type Extend struct {
	outcome  `op:"1355"`
	Name     keyspace.Name `cbor:"1,keyasint,omitzero"`
	Elements [][]byte      `cbor:"2,keyasint,omitzero"`
	// Merge writes the key even if nothing has changed.
	Merge bool           `cbor:"3,keyasint,omitzero"`
	From  [][]byte       `cbor:"4,keyasint,omitzero"` // keys in the same database
	Quota keyspace.Quota `cbor:"5,keyasint,omitzero"`
}

// Cost implements keyspace.Op.
func (op *Extend) Cost() keyspace.Cost {
	return keyspace.Cost{Work: sketchWork*(2+len(op.From)) + len(op.Elements)/elementsPerWork}
}

// Decide implements keyspace.Op.
func (op *Extend) Decide(tx *keyspace.Tx) error {
	if err := tx.Allow(op.Quota, 0, op.Name.Key); err != nil {
		return err
	}
	var s Sketch
	for _, key := range append([][]byte{op.Name.Key}, op.From...) {
		t, err := stringtype.Open(op.Name.DB, tx.Live(tx.Entry(keyspace.Name{DB: op.Name.DB, Key: key})), tx.Batch())
		if err == nil {
			err = s.Merge(t)
		}
		if err != nil {
			if _, refused := errors.AsType[refusal.Error](err); !refused {
				tx.Fail(err)
			}
			return err
		}
	}
	e := tx.Entry(op.Name)
	changed := op.Merge || tx.Live(e) == nil
	for _, element := range op.Elements {
		changed = s.add(element) || changed
	}
	if changed {
		stringtype.Put(tx, e, s.encode(), tx.Live(e).ExpiresAt())
		tx.Notify(keyspace.StringEvent, "pfadd", e)
		tx.Result.Count = 1
	}
	return nil
}
