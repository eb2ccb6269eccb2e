package sorting

import (
	"cmp"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/listtype"
)

type outcome = keyspace.Outcome

// Store replaces a key by a list of a query's result. Its count is the length.
type Store struct {
	outcome `op:"1140"`
	Query   Query          `cbor:"1,keyasint,omitzero"`
	To      []byte         `cbor:"2,keyasint,omitzero"`
	Quota   keyspace.Quota `cbor:"3,keyasint,omitzero"`
}

// Decide implements keyspace.Op.
func (op *Store) Decide(tx *keyspace.Tx) error {
	s := Sorter{Query: op.Query, Reader: tx.View(), Now: tx.Now(), Repeatable: true, Spend: tx.Spend}
	s.Hold = func(int) error { return nil } // the budget bounds memory too
	var elements [][]byte
	size := 0
	err := s.Run(func(int) {}, func(element []byte) bool {
		elements, size = append(elements, element), size+len(element)
		return true
	})
	if err := cmp.Or(tx.Refusal(err), tx.Allow(op.Quota, size, op.To)); err != nil {
		return err
	}
	if e := tx.Entry(keyspace.Name{DB: op.Query.Name.DB, Key: op.To}); len(elements) > 0 {
		listtype.Store(tx, e, elements, "sortstore")
	} else {
		tx.DeleteIfLive(e)
	}
	tx.Result.Count = int64(len(elements))
	return nil
}
