package listtype

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/keyspacetest"
	"feedline/engine/keyspace/ranktree"
	"feedline/engine/kv"
)

var key = keyspace.Name{Key: []byte("key")}

func elementsOf(t *testing.T, n keyspacetest.Node, reverse bool) (all [][]byte) {
	require.NoError(t, n.Reader().Open(0, key.Key, 0, func(value keyspace.Value, stored kv.Reader) error {
		l, err := Open(0, value, stored)
		require.NoError(t, err)
		all = slices.Collect(l.Walk(0, l.Len(), reverse))
		require.Len(t, all, l.Len())
		return l.Err()
	}))
	return all
}

func pop(end End, count int) *Pop {
	return &Pop{Keys: [][]byte{key.Key}, End: end, Count: int64(count)}
}

func TestAListEqualsASliceAndLeavesNoRows(t *testing.T) {
	for _, padding := range []int{1, 200, 3000} {
		n, random := keyspacetest.NewCaching(t, keyspacetest.NewStore(t), Type), rand.New(rand.NewPCG(1, uint64(padding)))
		element := func() []byte {
			number := random.IntN(40)
			return bytes.Repeat([]byte{byte(number)}, number*padding/20)
		}
		var want [][]byte
		for step := range 600 {
			one, at := element(), random.IntN(len(want)+1)
			equal := func(other []byte) bool { return bytes.Equal(one, other) }
			some := make([][]byte, 1+random.IntN(2)*random.IntN(80))
			for i := range some {
				some[i] = element()
			}
			taken := min(len(some), len(want))
			switch choice := random.IntN(40); {
			case choice < 8:
				n.Commit(0, &Push{Name: key, End: Right, Elements: some})
				want = append(want, some...)
			case choice < 16:
				n.Commit(0, &Push{Name: key, Elements: some})
				slices.Reverse(some)
				want = append(some, want...)
			case choice < 22:
				n.Commit(0, pop(Left, taken))
				want = want[taken:]
			case choice < 28:
				n.Commit(0, pop(Right, taken))
				want = want[:len(want)-taken]
			case at == len(want):
			case choice < 31:
				n.Commit(0, &Set{Name: key, Index: int64(at), Element: one})
				want[at] = one
			case choice < 34:
				n.Commit(0, &Insert{Name: key, After: true, Pivot: one, Element: some[0]})
				if pivot := slices.IndexFunc(want, equal); pivot >= 0 {
					want = slices.Insert(want, pivot+1, some[0])
				}
			case choice < 37:
				n.Commit(0, &Move{From: key, To: key.Key, ToEnd: Right})
				want = append(want[1:], want[0])
			case choice < 39:
				n.Commit(0, &Remove{Name: key, Element: one})
				want = slices.DeleteFunc(want, equal)
			default:
				n.Commit(0, &Trim{Name: key, Start: int64(at / 8), Stop: int64(at)})
				want = want[at/8 : at+1]
			}
			got := elementsOf(t, n, step%2 == 1)
			if step%2 == 1 {
				slices.Reverse(got)
			}
			require.True(t, slices.EqualFunc(want, got, bytes.Equal), "padding %d, step %d", padding, step)
		}
		n.Commit(0, &Trim{Name: key, Start: 1, Stop: 0})
		require.Zero(t, n.Stats().UsedBytes)
		require.Len(t, n.Stored(), 2, "the deletion and the totals")
	}
}

// countingBatch counts what an operation asks of the store.
type countingBatch struct {
	kv.Batch
	gets, slow int
}

func (b *countingBatch) Get(key, dst []byte) ([]byte, bool, error) {
	b.gets++
	return b.Batch.Get(key, dst)
}

func (b *countingBatch) Scan(lower, upper []byte) (kv.Iterator, error) {
	b.slow++
	return b.Batch.Scan(lower, upper)
}

func (b *countingBatch) DeleteRange(lower, upper []byte) {
	b.slow++
	b.Batch.DeleteRange(lower, upper)
}

// Tombstones slow only scans, and range deletions slow every read.
func TestAQueueNeitherScansNorDeletesRangesAndDoesNotAge(t *testing.T) {
	const backlog, jobs = 3000, 2000
	n := keyspacetest.NewCaching(t, keyspacetest.NewStore(t), Type)
	pushed, popped := 0, 0
	round := func(pushes, pops int) (gets int) {
		var ops []keyspace.Op
		for ; pushes > 0; pushes, pushed = pushes-1, pushed+1 {
			ops = append(ops, &Push{Name: key, Elements: [][]byte{[]byte("job" + strconv.Itoa(1e6+pushed))}})
		}
		for range pops {
			ops = append(ops, pop(Right, 1))
		}
		batch := &countingBatch{Batch: n.Store.NewBatch()}
		defer batch.Close()
		tx, err := n.Decide(batch, 0, ops...)
		require.NoError(t, err)
		require.NoError(t, batch.Commit())
		tx.Install()
		for _, op := range ops[len(ops)-pops:] {
			result, _ := op.Result()
			texts := ranktree.Decoder{Rest: result.Text}
			texts.Text()
			require.Equal(t, "job"+strconv.Itoa(1e6+popped), string(texts.Text()))
			popped++
		}
		require.Zero(t, batch.slow)
		return batch.gets
	}
	round(backlog, 0)
	rows := len(n.Stored())
	for range 15 {
		require.Less(t, round(jobs, jobs), jobs/4)
	}
	require.Less(t, len(n.Stored()), 2*rows)
	round(0, backlog)
	require.Len(t, n.Stored(), 2, "the deletion and the totals")
}

func TestAWriteGoesThroughElementsUpToTheBudget(t *testing.T) {
	const count = 20
	n := keyspacetest.NewCaching(t, keyspacetest.NewStore(t), Type)
	large := make([]byte, keyspace.MaxBudgetBytes/count-keyspace.ElementBytes)
	n.Commit(0, &Push{Name: key, End: Right, Elements: append(slices.Repeat([][]byte{large}, count), []byte("last"))})
	for _, op := range []keyspace.Op{pop(Left, count+1), &Remove{Name: key, Element: []byte("last")}, &Insert{Name: key, Pivot: []byte("last")}} {
		_, err := n.Do(op)
		require.ErrorIs(t, err, keyspace.ErrOverBudget)
	}
	result, err := n.Do(pop(Left, count))
	require.NoError(t, err)
	require.EqualValues(t, count, result.Count)
	require.Equal(t, [][]byte{[]byte("last")}, elementsOf(t, n, false))
}

func FuzzStoredList(f *testing.F) {
	one := packed{}.with(nil, 0, [][]byte{[]byte("a"), nil})
	f.Add(append(one.append(one.append(Type.NewValue(0, 0))), 0, 0, 0, 0))
	f.Fuzz(func(t *testing.T, record []byte) {
		if (keyspace.Types{Type}).Check(record) != nil || keyspace.Value(record).HasRows() {
			return
		}
		l, err := Open(0, record, nil)
		require.NoError(t, err)
		require.Len(t, slices.Collect(l.head.all()), l.head.count)
		require.Len(t, slices.Collect(l.tail.all()), l.tail.count)
	})
}
