package zsettype

import (
	"iter"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/settype"
	"feedline/engine/kv"
)

// plainSet is a set as a source of a combination, where its scores are all 1.
type plainSet struct{ *settype.Set }

func (s plainSet) Score(member []byte) (score float64, found bool) { return 1, s.Has(member) }

func (s plainSet) All() iter.Seq2[[]byte, float64] {
	return func(yield func([]byte, float64) bool) {
		s.Walk(0, s.Len())(func(member []byte) bool { return yield(member, 1) })
	}
}

func openScored(db int, value keyspace.Value, stored kv.Reader) (scored, error) {
	if !settype.Type.Holds(value) {
		return Open(db, value, stored)
	}
	s, err := settype.Open(db, value, stored)
	return plainSet{s}, err
}
