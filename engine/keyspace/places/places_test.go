package places

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/kv"
	"feedline/engine/kv/kvtest"
)

func key(db byte, name string) []byte { return append([]byte{kv.SpaceCache, db}, name...) }

// database returns the values of a database by name, and checks that its keys show its number.
func database(t *testing.T, r kv.Reader, db byte) map[string]string {
	it, err := r.Scan(key(db, ""), key(db+1, ""))
	require.NoError(t, err)
	all := map[string]string{}
	for ok := it.First(); ok; ok = it.Next() {
		value, err := it.ValueAndErr()
		require.NoError(t, err)
		require.Equal(t, key(db, ""), it.Key()[:2])
		all[string(it.Key()[2:])] = string(value)
	}
	require.NoError(t, it.Close())
	return all
}

func TestSwappedDatabasesEqualSwappedMaps(t *testing.T) {
	var p Table
	var want [Databases]map[string]string
	for db := range want {
		want[db] = map[string]string{}
	}
	store, random := kvtest.New(), rand.New(rand.NewPCG(1, 2))
	for step := range 300 {
		db, other, name := byte(random.IntN(Databases)), byte(random.IntN(Databases)), string(rune('a'+random.IntN(3)))
		batch := store.NewBatch()
		switch placed := p.Batch(batch); random.IntN(10) {
		case 0, 1:
			p.Swap(batch, db, other)
			want[db], want[other] = want[other], want[db]
		case 2:
			placed.Delete(key(db, name))
			delete(want[db], name)
		case 3:
			placed.DeleteRange(key(db, "b"), key(db, "c"))
			delete(want[db], "b")
		case 4:
			placed.DeleteRange(key(db, ""), key(db+1, ""))
			clear(want[db])
		default:
			want[db][name] = string(rune(step))
			placed.Set(key(db, name), []byte(want[db][name]))
		}
		value, _, err := p.Batch(batch).Get(key(db, name), nil)
		require.NoError(t, err)
		require.Equal(t, want[db][name], string(value))
		require.Equal(t, want[db], database(t, p.Batch(batch), db))
		require.NoError(t, batch.Commit())
		loaded, err := Load(store)
		require.NoError(t, err)
		for db := range want {
			require.Equal(t, want[db], database(t, loaded.Reader(store), byte(db)), "step %d", step)
			require.Equal(t, db, p.At(p.Of(byte(db))))
		}
	}
}

func TestAnIteratorSeeksAndChangesBoundsByTheClientsNumbers(t *testing.T) {
	swapped := Table{0: 1, 1: 1}
	it, err := swapped.Reader(kvtest.Rows{"\x02\x00x": "", "\x02\x01a": "", "\x02\x01c": ""}).Scan(key(0, ""), key(1, ""))
	require.NoError(t, err)
	require.True(t, it.SeekGE(key(0, "b")))
	require.Equal(t, key(0, "c"), it.Key())
	require.True(t, it.SeekLT(key(0, "b")))
	require.Equal(t, key(0, "a"), it.Key())
	it.SetBounds(key(1, ""), key(2, ""))
	require.True(t, it.Last())
	require.Equal(t, key(1, "x"), it.Key())
}

func TestOnlyKeysOfDatabasesMoveAndTheCallersBytesStay(t *testing.T) {
	store, given := kvtest.New(), key(0, "k")
	batch := Table{0: 1, 1: 1}.Batch(store.NewBatch())
	for _, key := range [][]byte{given, {kv.SpaceCache}, {kv.SpaceCache, 's'}, {kv.SpaceFeeds, 0}} {
		batch.Set(key, nil)
	}
	require.NoError(t, batch.Commit())
	require.Equal(t, kvtest.Rows{"\x02\x01k": "", "\x02": "", "\x02s": "", "\x20\x00": ""}, store.Rows)
	require.Equal(t, key(0, "k"), given)
}

func TestATableOfTheWrongLengthIsCorrupt(t *testing.T) {
	for _, length := range []int{0, Databases - 1, Databases + 1} {
		_, err := Load(kvtest.Rows{string(storedKey): strings.Repeat("\x00", length)})
		require.ErrorIs(t, err, errCorrupt, length)
	}
}
