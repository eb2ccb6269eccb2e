package ranktree

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/keyspacetest"
)

var treeType = &keyspace.Type{Name: "tree", Kind: 't', Valid: func(keyspace.Value) bool { return true }}

// change is an operation on the one tree of a test.
type change struct {
	keyspace.Outcome
	run func(*Forest, *Tree)
}

func (op *change) Decide(tx *keyspace.Tx) error {
	e := tx.Entry(keyspace.Name{Key: []byte("tree")})
	f, d := Open(0, tx.Live(e), tx.Batch())
	f.Edit(tx)
	tree := f.Tree(&d)
	op.run(f, &tree)
	f.Collect(0)
	tx.Replace(e, f.Value(treeType, 0, tree.Append(nil), tree.Bytes()))
	return nil
}

func keysOf(tree *Tree, from, to int, reverse bool) []string {
	keys := []string{}
	for key := range tree.Walk(from, to, reverse) {
		keys = append(keys, string(key))
	}
	return keys
}

func TestATreeEqualsASortedSliceAndLeavesNoRows(t *testing.T) {
	for _, padding := range []int{0, 300, 3000} { // long common prefixes make a tree deep
		n, random := keyspacetest.New(t, keyspacetest.NewStore(t), treeType), rand.New(rand.NewPCG(1, uint64(padding)))
		want, unreleased := []string{}, 0
		do := func(run func(*Forest, *Tree)) {
			n.Commit(0, &change{run: func(f *Forest, tree *Tree) {
				f.Released = func([]byte) { unreleased-- }
				run(f, tree)
			}})
		}
		step := func(_ *Forest, tree *Tree) {
			for range random.IntN(60000 / (600 + padding)) {
				key := fmt.Sprint(strings.Repeat("k", padding), random.IntN(20000))
				at, found := slices.BinarySearch(want, key)
				require.Equal(t, at, tree.Rank([]byte(key)))
				if found {
					require.True(t, tree.Delete([]byte(key)))
					want = slices.Delete(want, at, at+1)
				} else {
					tree.Put([]byte(key), bytes.Repeat([]byte{1}, random.IntN(100)/99*5000))
					want, unreleased = slices.Insert(want, at, key), unreleased+1
				}
			}
			from := random.IntN(len(want) + 1)
			to := from + random.IntN(len(want)-from+1)
			got := keysOf(tree, from, to, true)
			slices.Reverse(got)
			require.True(t, slices.Equal(want[from:to], got))
			if random.IntN(15) == 0 {
				tree.DeleteRanks(from, to)
				want = slices.Delete(want, from, to)
			}
			require.Equal(t, len(want), tree.Len())
		}
		for range 150 {
			do(step)
		}
		do(func(_ *Forest, tree *Tree) {
			require.True(t, slices.Equal(want, keysOf(tree, 0, tree.Len(), false)))
			tree.DeleteRanks(0, tree.Len())
		})
		for more := true; more; {
			do(func(f *Forest, _ *Tree) { more = f.HasRows() })
		}
		require.Zero(t, unreleased)
		require.Len(t, n.Stored(), 2, "the key and the totals")
	}
}

func FuzzStoredNode(f *testing.F) {
	f.Add((&node{entries: []entry{{[]byte("key"), []byte("value")}}}).append(nil))
	f.Add((&node{links: []link{{id: 1}, {key: []byte("k"), id: 2}}}).append(nil))
	f.Fuzz(func(t *testing.T, record []byte) {
		n, _ := decodeNode(record)
		again, ok := decodeNode(n.append(nil))
		require.True(t, ok)
		require.Equal(t, n.total(), again.total())
	})
}
