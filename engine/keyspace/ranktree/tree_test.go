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
	run func(*Editor, *Tree)
}

func (op *change) Decide(tx *keyspace.Tx) error {
	e, err := Edit(tx, treeType, keyspace.Name{Key: []byte("tree")})
	tree := e.Forest.Tree()
	op.run(e, &tree)
	e.Collect()
	e.Save(tree.Append(e.NewValue(tree.RootBytes(), tree.Bytes())), false)
	return err
}

func keysOf(tree *Tree, from, to int, reverse bool) []string {
	keys := []string{}
	for key := range tree.Walk(from, to, reverse) {
		keys = append(keys, string(key))
	}
	return keys
}

// checkedTotal checks that each link below a node has the total of its child.
func checkedTotal(t *testing.T, tree *Tree, n node, height int) total {
	for at := 0; height > 0 && at < len(n); {
		var l link
		l, at = n.link(at)
		if got := checkedTotal(t, tree, tree.forest.read(l.page, height-1), height-1); got != l.total {
			require.Equal(t, l.total, got)
		}
	}
	return n.total(height)
}

func TestATreeEqualsASortedSliceAndLeavesNoRows(t *testing.T) {
	for _, padding := range []int{0, 300, 3000} { // long common prefixes make a tree deep
		n, random := keyspacetest.NewCaching(t, keyspacetest.NewStore(t), treeType), rand.New(rand.NewPCG(1, uint64(padding)))
		want, unreleased := []string{}, 0
		do := func(run func(*Editor, *Tree)) {
			n.Commit(0, &change{run: func(f *Editor, tree *Tree) {
				f.Released = func([]byte) { unreleased-- }
				run(f, tree)
			}})
		}
		step := func(_ *Editor, tree *Tree) {
			for range random.IntN(60000 / (600 + padding)) {
				key := fmt.Sprint(strings.Repeat("k", padding), random.IntN(20000))
				at, found := slices.BinarySearch(want, key)
				require.Equal(t, at, tree.Rank([]byte(key)))
				if found {
					require.True(t, tree.Delete([]byte(key)))
					want, unreleased = slices.Delete(want, at, at+1), unreleased-1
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
			require.Equal(t, tree.total, checkedTotal(t, tree, tree.root, tree.height))
		}
		for range 150 {
			do(step)
		}
		do(func(_ *Editor, tree *Tree) {
			require.True(t, slices.Equal(want, keysOf(tree, 0, tree.Len(), false)))
			tree.DeleteRanks(0, tree.Len())
		})
		for more := true; more; {
			do(func(e *Editor, _ *Tree) { more = e.Forest.Pages() > 0 })
		}
		require.Zero(t, unreleased)
		require.Len(t, n.Stored(), 2, "the key and the totals")
	}
}

func FuzzStoredNode(f *testing.F) {
	f.Add([]byte(appendEntry(nil, []byte("key"), []byte("value"))))
	f.Add([]byte(appendLink(appendLink(nil, nil, link{1, total{1, 1}}), []byte("k"), link{2, total{1, 1}})))
	f.Fuzz(func(t *testing.T, record []byte) {
		for height := range 2 {
			tree := Tree{forest: &Forest{}, total: node(record).total(height), height: height, root: record}
			rank, _, _ := tree.Find([]byte("key"))
			require.LessOrEqual(t, rank, tree.Len())
			require.Len(t, keysOf(&tree, 0, tree.Len(), true), len(keysOf(&tree, 0, tree.Len(), false)))
		}
	})
}
