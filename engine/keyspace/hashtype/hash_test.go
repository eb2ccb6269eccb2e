package hashtype

import (
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/keyspacetest"
)

var key = keyspace.Name{Key: []byte("key")}

func TestAHashMovesToRowsPastItsLimitAndGoesWithItsLastField(t *testing.T) {
	n := keyspacetest.New(t, keyspacetest.NewStore(t), Type)
	var fields [][]byte
	for i := range maxSmallFields + 1 {
		fields = append(fields, []byte{byte(i)})
		n.Commit(0, &SetFields{Name: key, Pairs: [][]byte{fields[i], fields[i]}})
		require.NoError(t, Read(n.Reader(), 0, key.Key, 0, func(h Hash) error {
			require.Equal(t, i == maxSmallFields, h.isLarge())
			require.Equal(t, i+1, h.Len())
			value, err := h.Get(fields[i/2])
			require.Equal(t, fields[i/2], value)
			return err
		}))
	}
	result, err := n.Do(&DeleteFields{Name: key, Fields: append(fields, fields[0])})
	require.NoError(t, err)
	require.EqualValues(t, len(fields), result.Count)
	require.Zero(t, n.Stats().UsedBytes)
}

func FuzzStoredHash(f *testing.F) {
	f.Add(appendPair(Type.NewValue(0, 0), []byte("field"), []byte("value")))
	f.Add([]byte(append(Type.NewValue(0, 0), 0xff, 0xff, 1)))
	f.Fuzz(func(t *testing.T, record []byte) {
		if (keyspace.Types{Type}).Check(record) != nil || keyspace.Value(record).HasRows() {
			return
		}
		hash, err := Open(0, record, nil, 0)
		require.NoError(t, err)
		fields := 0
		_, err = hash.Scan(0, func(field, _ []byte) bool {
			found, err := hash.Get(field)
			require.NoError(t, err)
			require.NotNil(t, found)
			fields++
			return true
		})
		require.NoError(t, err)
		require.Equal(t, hash.Len(), fields)
	})
}
