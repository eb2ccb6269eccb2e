package counter

import (
	"cmp"
	"errors"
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

func TestExtremeFloatsAreCheapOrCounted(t *testing.T) {
	require.Equal(t, "0.00000000000000001", string(formatFloat(parseFloat([]byte("6e-18")))))
	tiny := parseFloat([]byte("-1e-4000"))
	require.Equal(t, "0", string(formatFloat(tiny)))
	require.LessOrEqual(t, testing.AllocsPerRun(1, func() { formatFloat(tiny) }), 1.0)

	for step, counted := range map[string]bool{"123456789.123456789": false, "1e4000": true} {
		n := keyspacetest.New(t, keyspacetest.NewStore(t), stringtype.Type)
		_, err := n.Do(&afterBudget{AddFloat{Counter: Counter{Name: key}, Step: []byte(step)}})
		require.Equal(t, counted, errors.Is(err, keyspace.ErrOverBudget), step)
	}
}

// afterBudget runs in a transaction that has spent all it may.
type afterBudget struct{ AddFloat }

func (op *afterBudget) Decide(tx *keyspace.Tx) error {
	return cmp.Or(tx.Spend(keyspace.MaxBudgetBytes), op.AddFloat.Decide(tx))
}
