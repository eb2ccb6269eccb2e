package layout

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/keyspace/places"
	"feedline/engine/kv/kvtest"
)

// The XXH64 of "a" is d24ec4f1a98c6e5b.
func TestStoredKeysHaveTheDocumentedBytes(t *testing.T) {
	a := []byte("a")
	require.Equal(t, "\x02\x03k\xc4\xf1\xa9\x8c\x6e\x5ba", string(AppendKey(nil, 3, a)))
	require.Equal(t, "\x02\x03e\x00\x00\x00\x00\x00\x00\x01\x02a", string(AppendExpiryKey(nil, 3, 258, a)))
	require.Equal(t, "\x02d\x6e\x5e", string(AppendDeletionKey(nil, 3, a)))
	require.Equal(t, "\x02\x03", string(DatabasePrefix(3)))
	require.Equal(t, "\x02s", string(TotalsKey))
}

func TestAScanInPagesVisitsEachNameOfItsPrefixOnce(t *testing.T) {
	rows, want := kvtest.Rows{}, []string{}
	for i := range 50 {
		name := fmt.Sprint("name", i)
		want = append(want, name+"=1")
		for db := range 3 {
			rows[string(AppendKey(nil, db, []byte(name)))] = fmt.Sprint(db)
		}
	}
	var got []string
	pages := 0
	for cursor := uint64(0); pages == 0 || cursor != 0; pages++ {
		var err error
		cursor, err = ScanNames(rows, AppendPrefix(nil, 1, TagKey), cursor, func(name, value []byte) bool {
			got = append(got, fmt.Sprintf("%s=%s", name, value))
			return len(got)%7 != 0
		})
		require.NoError(t, err)
	}
	require.ElementsMatch(t, want, got)
	require.Equal(t, 8, pages)
}

func TestAPageNeverEndsBetweenNamesOfOnePosition(t *testing.T) {
	rows := kvtest.Rows{}
	for name, position := range map[string]uint64{"a": 0, "b": 0, "c": 7, "d": 7, "e": CursorLimit - 1} {
		rows[string(AppendPosition([]byte("p"), position))+name] = ""
	}
	for cursor, want := range map[uint64]struct {
		names string
		next  uint64
	}{0: {"ab", 7}, 1: {"cd", CursorLimit - 1}, 7: {"cd", CursorLimit - 1}, CursorLimit - 1: {"e", 0}, CursorLimit: {"", 0}} {
		names := ""
		next, err := ScanNames(rows, []byte("p"), cursor, func(name, _ []byte) bool {
			names += string(name)
			return false
		})
		require.NoError(t, err)
		require.Equal(t, want.names, names, cursor)
		require.Equal(t, want.next, next, cursor)
	}
}

func TestAKeyTooShortForAPositionIsCorrupt(t *testing.T) {
	_, err := ScanNames(kvtest.Rows{"p12345": ""}, []byte("p"), 0, nil)
	require.ErrorIs(t, err, ErrCorrupt)
}

func TestTotalsEndWithTheLastUsedDatabaseAndLoadAgain(t *testing.T) {
	totals, err := LoadTotals(kvtest.Rows{})
	require.NoError(t, err)
	require.Equal(t, &Totals{}, totals)
	totals.Version, totals.Databases[1] = 300, DatabaseTotals{Keys: 1, Expiring: 2, Bytes: 3, Created: 4, Flushed: 5}
	require.Equal(t, []byte{0xac, 2, 0, 0, 0, 0, 0, 1, 2, 3, 4, 5}, totals.Append(nil))
	totals.Databases[places.Databases-1] = DatabaseTotals{Bytes: 1 << 40, Created: math.MaxUint64}
	loaded, err := LoadTotals(kvtest.Rows{string(TotalsKey): string(totals.Append(nil))})
	require.NoError(t, err)
	require.Equal(t, totals, loaded)
	require.EqualValues(t, 1<<40+3, loaded.Bytes())
}

func TestTotalsThatEndInsideANumberOrADatabaseAreCorrupt(t *testing.T) {
	for _, record := range []string{"", "\xac", "\x01\x01\x02\x03\x04", "\x01\x01\x02\x03\x04\x85"} {
		_, err := LoadTotals(kvtest.Rows{string(TotalsKey): record})
		require.ErrorIs(t, err, ErrCorrupt, "%q", record)
	}
}
