package record_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/feed/record"
	"feedline/engine/keyspace/keyspacetest"
)

func key(n uint32) record.Bytes { return record.Key('K').U32(n) }

// squares reads a store that has the squares of 1 to 5, and a key on each side of them.
func squares(t *testing.T) *record.Reader {
	store := keyspacetest.NewStore(t)
	batch := store.NewBatch()
	defer batch.Close()
	for n := uint32(1); n <= 5; n++ {
		batch.Set(key(n), record.Bytes{}.ID(n*n))
	}
	batch.Set(record.Key('J'), []byte("no number"))
	batch.Set(record.Key('L'), nil)
	require.NoError(t, batch.Commit())
	r := new(record.Reader)
	r.Reset(store)
	return r
}

func TestLookUps(t *testing.T) {
	r := squares(t)
	require.EqualValues(t, 9, r.Number(key(3)))
	require.Zero(t, r.Number(key(6)))
	require.False(t, r.Has(key(6)))
	require.True(t, r.Has(record.Key('L')), "an empty value is stored")
	r.Read(record.Key('L'), func(d *record.Decoder) { require.NotNil(t, d.Raw()) })
	require.NoError(t, r.Err)
}

func TestOneScanServesSeveralRanges(t *testing.T) {
	r := squares(t)
	scan := r.Scan()
	each := func(lower, upper uint32, way record.Direction, most int) (values []uint32) {
		scan.Each(key(lower), key(upper), way, func(_ []byte, value *record.Decoder) bool {
			values = append(values, value.ID())
			return len(values) < most
		})
		return values
	}
	require.Equal(t, []uint32{4, 9, 16}, each(2, 5, record.Ascending, 9))
	require.Equal(t, []uint32{16, 9, 4}, each(2, 5, record.Descending, 9))
	require.Equal(t, []uint32{25, 16}, each(0, 9, record.Descending, 2))
	require.Empty(t, each(4, 2, record.Ascending, 9))
	scan.Close()
	require.NoError(t, r.Err)
}

func TestUnderStaysWithinItsPrefix(t *testing.T) {
	r, found := squares(t), map[uint32]uint32{}
	r.Under(record.Key('K'), record.Bytes{}.U32(4), func(rest, value *record.Decoder) bool {
		found[rest.U32()] = value.ID()
		return true
	})
	require.NoError(t, r.Err)
	require.Equal(t, map[uint32]uint32{4: 16, 5: 25}, found)
}

func TestADamagedRecordIsNamedAndEndsTheRead(t *testing.T) {
	r := squares(t)
	r.Number(record.Key('J'))
	r.Fail(errors.New("a later failure"))
	require.ErrorContains(t, r.Err, "key 4a")
	require.False(t, r.Has(key(1)))
	r.Each(key(0), key(9), record.Ascending, func([]byte, *record.Decoder) bool {
		t.Error("a reader that has failed found a key")
		return false
	})
}

func TestCopiesLastUntilTheyAreDropped(t *testing.T) {
	r := squares(t)
	var values [][]byte
	copyAll := func() {
		values = values[:0]
		for i := range uint32(3000) { // more than the first block holds
			require.True(t, r.Copy(key(1+i%5), func(d *record.Decoder) { values = append(values, d.Raw()) }))
		}
		for i, value := range values {
			require.Equal(t, []byte{byte((1 + i%5) * (1 + i%5))}, value)
		}
	}
	copyAll()
	r.DropCopies()
	copyAll()
	require.False(t, r.Copy(key(6), func(*record.Decoder) {}))
	require.NoError(t, r.Err)
}
