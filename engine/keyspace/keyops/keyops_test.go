package keyops

import (
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/keyspacetest"
	"feedline/engine/keyspace/stringtype"
)

func TestEachOperationCountsWhatItDidAndCarriesTheExpiry(t *testing.T) {
	n := keyspacetest.New(t, keyspacetest.NewStore(t), stringtype.Type)
	a, b, elsewhere := keyspace.Name{Key: []byte("a")}, keyspace.Name{Key: []byte("b")}, keyspace.Name{DB: 1, Key: []byte("a")}
	const missing = -1
	n.Commit(0, &stringtype.Set{Name: a})
	for i, step := range []struct {
		op       keyspace.Op
		count    int64
		expiries [3]int64
	}{
		{&Persist{Name: a}, 0, [3]int64{0, missing, missing}},
		{&Expire{Name: a, At: 50, IfLater: true}, 0, [3]int64{0, missing, missing}},
		{&Expire{Name: a, At: 50, IfEarlier: true}, 1, [3]int64{50, missing, missing}},
		{&Copy{From: a, To: elsewhere}, 1, [3]int64{50, missing, 50}},
		{&Persist{Name: a}, 1, [3]int64{0, missing, 50}},
		{&Copy{From: a, To: elsewhere}, 0, [3]int64{0, missing, 50}},
		{&Copy{From: elsewhere, To: b, Move: true}, 1, [3]int64{0, 50, missing}},
		{&Rename{From: b, To: a.Key, OnlyNew: true}, 0, [3]int64{0, 50, missing}},
		{&Rename{From: b, To: a.Key}, 1, [3]int64{50, missing, missing}},
		{&Delete{Keys: [][]byte{a.Key, a.Key, b.Key}}, 1, [3]int64{missing, missing, missing}},
	} {
		result, err := n.Do(step.op)
		require.NoError(t, err, i)
		require.Equal(t, step.count, result.Count, i)
		got := [3]int64{missing, missing, missing}
		for at, name := range []keyspace.Name{a, b, elsewhere} {
			value, err := n.Reader().Get(name.DB, name.Key, 0)
			if require.NoError(t, err); value != nil {
				got[at] = value.ExpiresAt()
			}
		}
		require.Equal(t, step.expiries, got, i)
	}
	_, err := n.Do(&Rename{From: a, To: b.Key})
	require.ErrorIs(t, err, errNoSuchKey)
}
