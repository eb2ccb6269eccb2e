package sorting

import (
	"bytes"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/hashtype"
	"feedline/engine/keyspace/listtype"
	"feedline/engine/keyspace/settype"
	"feedline/engine/keyspace/stringtype"
	"feedline/engine/keyspace/zsettype"
	"feedline/engine/kv/kvtest"
)

func name(key string) keyspace.Name { return keyspace.Name{Key: []byte(key)} }
func words(text string) [][]byte    { return bytes.Fields([]byte(text)) }

func list(key, elements string) keyspace.Op {
	return &listtype.Push{Name: name(key), End: listtype.Right, Elements: words(elements)}
}

// newSorter sorts the keys that ops leave, without limits.
func newSorter(t *testing.T, ops ...keyspace.Op) Sorter {
	store := kvtest.New()
	service, err := keyspace.Open(store, keyspace.Config{}, keyspace.Types{stringtype.Type, hashtype.Type, listtype.Type, settype.Type, zsettype.Type})
	require.NoError(t, err)
	batch := store.NewBatch()
	tx := service.Begin(batch)
	for _, op := range ops {
		tx.RenewBudget()
		tx.Apply(op, 0)
	}
	require.NoError(t, errors.Join(tx.Finish(), batch.Commit()))
	tx.Install()
	free := func(int) error { return nil }
	return Sorter{Reader: service.Reader(), Hold: free, Spend: free}
}

// sorted returns a query's result as one line, or else its error.
func sorted(t *testing.T, s Sorter, key string, q Query) string {
	s.Query, s.Name = q, name(key)
	var parts []string
	announced := -1
	err := s.Run(func(length int) { announced = length }, func(part []byte) bool {
		if part == nil {
			part = []byte("nil")
		}
		parts = append(parts, string(part))
		return true
	})
	if err != nil {
		return err.Error()
	}
	require.Len(t, parts, announced)
	return strings.Join(parts, " ")
}

func TestEveryLimitGivesThatPartOfAWholeSort(t *testing.T) {
	const length = 3 * leastPruned
	random := rand.New(rand.NewPCG(1, 2))
	numbers, ascending := make([]int, length), []string{}
	var elements strings.Builder
	for i := range numbers {
		numbers[i] = random.IntN(length) - length/2
		elements.WriteString(strconv.Itoa(numbers[i]) + " ")
	}
	for _, n := range slices.Sorted(slices.Values(numbers)) {
		ascending = append(ascending, strconv.Itoa(n))
	}
	s := newSorter(t, list("l", elements.String()))
	for _, order := range []struct {
		query Query
		all   []string
	}{{Query{}, ascending}, {Query{Alpha: true}, slices.Sorted(slices.Values(ascending))}, {Query{Unsorted: true}, strings.Fields(elements.String())}} {
		for _, q := range []Query{order.query, {Alpha: order.query.Alpha, Unsorted: order.query.Unsorted, Descending: true}} {
			for _, limit := range [][4]int64{ // offset and count, and then the range that they mean
				{0, -1, 0, length}, {0, 0, 0, 0}, {-5, 3, 0, 3}, {500, 10, 500, 510},
				{length - 1, math.MaxInt64, length - 1, length}, {math.MaxInt64, 1, 0, 0},
			} {
				q.Offset, q.Count = limit[0], limit[1]
				require.Equal(t, strings.Join(order.all[limit[2]:limit[3]], " "), sorted(t, s, "l", q), "%+v", q)
			}
			slices.Reverse(order.all)
		}
	}
}

func TestPatternsNameStringsAndFieldsAndWhatIsMissingComesFirst(t *testing.T) {
	s := newSorter(t, list("l", "d c b a"),
		&stringtype.Set{Name: name("w:a"), Text: []byte("2")}, &stringtype.Set{Name: name("w:b"), Text: []byte("-1")},
		&stringtype.Set{Name: name("w:a->"), Text: []byte("arrow")}, &hashtype.SetFields{Name: name("w:c"), Pairs: words("f 5")})
	for want, q := range map[string]Query{
		"b c d a":       {By: []byte("w:*"), Count: -1},
		"c d b a":       {By: []byte("w:*"), Alpha: true, Count: -1},
		"a b d c":       {By: []byte("w:*->f"), Count: -1},
		"a 2 b -1":      {Get: words("# w:*"), Alpha: true, Count: 2},
		"nil nil 5":     {Get: words("w:*->f"), Alpha: true, Count: 3},
		"arrow nil nil": {Get: words("w:*-> w:a w:**"), Alpha: true, Count: 1},
	} {
		require.Equal(t, want, sorted(t, s, "l", q))
	}
	require.EqualValues(t, errNotANumber, sorted(t, s, "l", Query{Count: -1}))
	require.Contains(t, sorted(t, s, "w:a", Query{Count: -1}), "WRONGTYPE")
	require.Empty(t, sorted(t, s, "missing", Query{Count: -1}))
}

func TestOnlyASetIsOrderedToBeRepeatable(t *testing.T) {
	s := newSorter(t, list("list", "9 10 1"), &settype.Add{Name: name("set"), Members: words("9 10 1")},
		&zsettype.Add{Name: name("zset"), Members: []zsettype.Member{{Name: []byte("a"), Score: 2}, {Name: []byte("b"), Score: 1}}})
	unsorted := Query{Unsorted: true, Count: -1}
	require.Equal(t, "1 9 10", sorted(t, s, "set", unsorted))
	s.Repeatable = true
	for key, want := range map[string]string{"set": "1 10 9", "list": "9 10 1", "zset": "b a"} {
		require.Equal(t, want, sorted(t, s, key, unsorted))
	}
}

func TestALimitBoundsMemoryAndEitherBudgetEndsASort(t *testing.T) {
	s := newSorter(t, list("l", strings.Repeat("1 ", 3*leastPruned)))
	s.Hold = func(bytes int) error {
		if bytes > 2*leastPruned*itemBytes {
			return io.ErrShortBuffer
		}
		return nil
	}
	require.Equal(t, "1 1", sorted(t, s, "l", Query{Count: 2}))
	require.Equal(t, io.ErrShortBuffer.Error(), sorted(t, s, "l", Query{Count: -1}))
	s.Spend = func(int) error { return io.ErrNoProgress }
	for _, unsorted := range []bool{false, true} {
		require.Equal(t, io.ErrNoProgress.Error(), sorted(t, s, "l", Query{Unsorted: unsorted, Count: 2}))
	}
}

func TestStoreReplacesAKeyByAListOrByNothingUnlessRefused(t *testing.T) {
	store := func(from, to string) *Store {
		return &Store{Query: Query{Name: name(from), Count: -1}, To: []byte(to)}
	}
	inPlace := store("set", "set")
	s := newSorter(t, &settype.Add{Name: name("set"), Members: words("2.5 1e1 -3")}, list("emptied", "x"), list("kept", "x y"),
		list("words", "b a"), inPlace, store("missing", "emptied"), store("words", "kept"))
	result, err := inPlace.Result()
	require.NoError(t, err)
	require.EqualValues(t, 3, result.Count)
	for key, want := range map[string]string{"set": "-3 2.5 1e1", "emptied": "", "kept": "x y"} {
		require.Equal(t, want, sorted(t, s, key, Query{Unsorted: true, Count: -1}))
	}
}

func TestWeightsAreReadAsByStrtod(t *testing.T) {
	for text, want := range map[string]float64{"": 0, "\t 1": 1, "+.5": 0.5, "1e3": 1000, "0x10": 16, "0x1p2": 4, "-inf": math.Inf(-1), "7\x00x": 7} {
		weight, err := parseWeight([]byte(text))
		require.NoError(t, err, text)
		require.Equal(t, want, weight, text)
	}
	for _, text := range []string{" ", "1 ", "abc", "nan", "1_0", "0x1_0", "1e999", "1e-999"} {
		_, err := parseWeight([]byte(text))
		require.ErrorIs(t, err, errNotANumber, text)
	}
}
