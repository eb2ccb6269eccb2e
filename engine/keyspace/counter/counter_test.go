package counter

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/hashtype"
	"feedline/engine/keyspace/keyspacetest"
	"feedline/engine/keyspace/stringtype"
)

var key = keyspace.Name{Key: []byte("key")}

func TestAStringAndAFieldCountAlike(t *testing.T) {
	for notInteger, c := range map[error]Counter{
		ErrNotInteger:      {Name: key},
		errFieldNotInteger: {Name: key, InField: true, Field: []byte("field")},
	} {
		n := keyspacetest.New(t, keyspacetest.NewStore(t), stringtype.Type, hashtype.Type)
		result, err := n.Do(&Add{Counter: c, Step: 10})
		require.NoError(t, err)
		require.EqualValues(t, 10, result.Count)
		_, err = n.Do(&Add{Counter: c, Step: math.MaxInt64 - 9})
		require.ErrorIs(t, err, errOverflow)
		result, err = n.Do(&AddFloat{Counter: c, Step: []byte("0.5")})
		require.NoError(t, err)
		require.Equal(t, "10.5", string(result.Text))
		_, err = n.Do(&Add{Counter: c, Step: 1})
		require.ErrorIs(t, err, notInteger)
		c.InField = !c.InField
		_, err = n.Do(&Add{Counter: c, Step: 1})
		require.ErrorIs(t, err, keyspace.ErrWrongType)
	}
}
