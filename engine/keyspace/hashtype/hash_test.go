package hashtype

import (
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/keyops"
	"feedline/engine/keyspace/keyspacetest"
	"feedline/engine/kv"
	"feedline/engine/sized"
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

// firstRelease is an operation as the first release logged it.
type firstRelease struct{ keyspace.Op }

func (op firstRelease) Decide(tx *keyspace.Tx) error {
	tx.LiftBudget()
	return op.Op.Decide(tx)
}

func TestALargeHashOfEitherLayoutEqualsAMapAndLeavesNoRows(t *testing.T) {
	for _, released := range []bool{false, true} {
		n, random := keyspacetest.NewCaching(t, keyspacetest.NewStore(t), Type), rand.New(rand.NewPCG(1, 2))
		want := map[string]string{"large": strings.Repeat("x", 3*maxSmallBytes)}
		var start keyspace.Op = &SetFields{Name: key, Pairs: [][]byte{[]byte("large"), []byte(want["large"])}}
		if released {
			start = firstRelease{start}
		}
		n.Commit(0, start)
		for range 2000 {
			field, value := strconv.Itoa(random.IntN(500)), strings.Repeat([]string{"v", "\xff"}[random.IntN(2)], random.IntN(1<<random.IntN(12)))
			if random.IntN(3) == 0 {
				n.Commit(0, &DeleteFields{Name: key, Fields: [][]byte{[]byte(field)}})
				delete(want, field)
			} else {
				n.Commit(0, &SetFields{Name: key, Pairs: [][]byte{[]byte(field), []byte(value)}})
				want[field] = value
			}
		}
		got, all := map[string]string{}, [][]byte{}
		require.NoError(t, Read(n.Reader(), 0, key.Key, 0, func(h Hash) error {
			require.Equal(t, released, h.forest == nil)
			require.Equal(t, len(want), h.Len())
			_, err := h.Scan(0, func(field, value []byte) bool {
				got[string(field)], all = string(value), append(all, slices.Clone(field))
				return true
			})
			return err
		}))
		require.True(t, maps.Equal(want, got))
		n.Commit(0, &DeleteFields{Name: key, Fields: all})
		require.Zero(t, n.Stats().UsedBytes)
		require.Len(t, n.Stored(), 2, "the deletion and the totals")
	}
}

// steps commits an operation as a script would, and returns what it was charged.
func steps(t *testing.T, n keyspacetest.Node, op keyspace.Op) int {
	batch, meter := n.Store.NewBatch(), new(kv.Meter)
	defer batch.Close()
	tx := n.Begin(batch)
	tx.ApplyMetered(op, 0, meter)
	require.NoError(t, tx.Finish())
	require.NoError(t, batch.Commit())
	tx.Install()
	return meter.Steps
}

func numbered(from, to int, value string) *SetFields {
	op := &SetFields{Name: key}
	for i := from; i < to; i++ {
		op.Pairs = append(op.Pairs, []byte(strconv.Itoa(i)), []byte(value))
	}
	return op
}

func TestAWriteReadsNoLongValueOfAnotherField(t *testing.T) {
	var charged []int
	for _, size := range []int{20 << 10, 200 << 10} {
		n, others := keyspacetest.NewCaching(t, keyspacetest.NewStore(t), Type), numbered(100, 200, "v")
		n.Commit(0, numbered(0, 10, strings.Repeat("v", size)))
		charged = append(charged, steps(t, n, &DeleteFields{Name: key, Fields: others.Pairs})+steps(t, n, others))
	}
	require.Equal(t, charged[0], charged[1])
}

func TestACopyCostsTheSameWhicheverPagesAreDirty(t *testing.T) {
	var charged []int
	for _, budget := range []int64{0, 1 << 20} {
		n := keyspacetest.New(t, keyspacetest.NewStore(t), Type)
		n.SetBudget(budget)
		n.Commit(0, numbered(0, 300, "value"))
		n.Commit(0, numbered(300, 400, "value"))
		charged = append(charged, steps(t, n, &keyops.Copy{From: key, To: keyspace.Name{Key: []byte("copy")}, MaxBytes: 1 << 20}))
	}
	require.Equal(t, charged[0], charged[1])
}

func TestAReadThatMeetsAReplacementOfTheStoreSeesOneSideOfIt(t *testing.T) {
	n, other := keyspacetest.NewCaching(t, keyspacetest.NewStore(t), Type), keyspacetest.New(t, keyspacetest.NewStore(t), Type)
	n.Commit(0, numbered(0, 3000, "old"))
	n.SetBudget(0)
	n.SetBudget(1 << 20)
	n.Commit(0, &DeleteFields{Name: key, Fields: [][]byte{[]byte("missing")}}) // memory has one leaf
	other.Commit(0, numbered(0, 3000, "old"), numbered(0, 3000, "new"))
	values := make(chan map[string]int, 1)
	read := func() {
		found := map[string]int{}
		assert.NoError(t, Read(n.Reader(), 0, key.Key, 0, func(h Hash) error {
			_, err := h.Scan(0, func(_, value []byte) bool { found[string(value)]++; return true })
			return err
		}))
		values <- found
	}
	require.NoError(t, n.Replace(func() error {
		batch := n.Store.NewBatch()
		defer batch.Close()
		for stored, value := range other.Stored() {
			batch.Set([]byte(stored), []byte(value))
		}
		err := batch.Commit()
		go read()
		for turns := 0; turns < 100_000 && len(values) == 0; turns++ {
			runtime.Gosched()
		}
		return err
	}))
	require.Equal(t, map[string]int{"new": 3000}, <-values)
}

func FuzzStoredHash(f *testing.F) {
	f.Add(sized.AppendPair(Type.NewValue(0, 0), []byte("field"), []byte("value")))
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
