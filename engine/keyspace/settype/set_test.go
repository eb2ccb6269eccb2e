package settype

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/keyspacetest"
	"feedline/engine/keyspace/ranktree"
	"feedline/engine/kv"
)

func name(key string) keyspace.Name { return keyspace.Name{Key: []byte(key)} }

func read(t *testing.T, n keyspacetest.Node, key string, visit func(*Set)) {
	require.NoError(t, n.Reader().Open(0, []byte(key), 0, func(value keyspace.Value, stored kv.Reader) error {
		s, err := Open(0, value, stored)
		require.NoError(t, err)
		visit(s)
		return s.Err()
	}))
}

// scanned goes through a set in small pages.
func scanned(t *testing.T, n keyspacetest.Node, key string) (members []string) {
	read(t, n, key, func(s *Set) {
		visit := func(member []byte) bool { members = append(members, string(member)); return len(members)%50 > 0 }
		for cursor := s.Scan(0, visit); cursor != 0; cursor = s.Scan(cursor, visit) {
		}
	})
	slices.Sort(members)
	return members
}

func TestSetsEqualMapsAndLeaveNoRows(t *testing.T) {
	n, random := keyspacetest.NewCaching(t, keyspacetest.NewStore(t), Type), rand.New(rand.NewPCG(1, 2))
	keys, want := []string{"a", "b", "c"}, map[string]map[string]bool{"a": {}, "b": {}, "c": {}}
	for step := range 300 {
		key, first, second := keys[random.IntN(3)], keys[random.IntN(3)], keys[random.IntN(3)]
		members := make([][]byte, 1+random.IntN(1<<random.IntN(11)))
		for i := range members {
			members[i] = fmt.Appendf(nil, []string{"%d", "member:%d"}[random.IntN(2)], random.IntN(2000)-100)
		}
		switch choice := random.IntN(8); choice {
		case 0, 1, 2, 3:
			n.Commit(0, &Add{Name: name(key), Members: members})
			for _, member := range members {
				want[key][string(member)] = true
			}
		case 4:
			n.Commit(0, &Remove{Name: name(key), Members: members})
			for _, member := range members {
				delete(want[key], string(member))
			}
		case 5:
			result, err := n.Do(&Pop{Name: name(key), Count: int64(len(members)), Seed: uint64(step)})
			require.NoError(t, err)
			require.EqualValues(t, min(len(members), len(want[key])), result.Count)
			for d := (ranktree.Decoder{Rest: result.Text}); len(d.Rest) > 0; {
				member := string(d.Text())
				require.True(t, want[key][member])
				delete(want[key], member)
			}
		default:
			operator, result := Operator(random.IntN(3)), maps.Clone(want[first])
			n.Commit(0, &Store{Name: name(key), Operator: operator, Keys: [][]byte{[]byte(first), []byte(second)}})
			if operator == Union {
				maps.Copy(result, want[second])
			} else {
				maps.DeleteFunc(result, func(member string, _ bool) bool { return want[second][member] == (operator == Difference) })
			}
			want[key] = result
		}
		require.True(t, slices.Equal(slices.Sorted(maps.Keys(want[key])), scanned(t, n, key)), "step %d", step)
	}
	for _, key := range keys {
		n.Commit(0, &Pop{Name: name(key), Count: 1 << 40})
	}
	require.Zero(t, n.Stats().UsedBytes)
	require.Len(t, n.Stored(), len(keys)+1, "the deletions and the totals")
}

func TestSamplesAreFair(t *testing.T) {
	const size, draws = 256, 200
	n, random := keyspacetest.NewCaching(t, keyspacetest.NewStore(t), Type), rand.New(rand.NewPCG(1, 2))
	for i := range size {
		n.Commit(0, &Add{Name: name("a"), Members: [][]byte{{byte(i)}}})
	}
	read(t, n, "a", func(s *Set) {
		for _, count := range []int{size/denseSample - 1, size / 2} {
			var seen [size]int
			for range draws * size / count {
				for _, member := range s.Sample(count, random) {
					seen[member[0]]++
				}
			}
			require.Greater(t, slices.Min(seen[:]), draws*2/3)
			require.Less(t, slices.Max(seen[:]), draws*4/3)
		}
	})
}

func TestAWriteGoesThroughMembersUpToTheBudget(t *testing.T) {
	const most = keyspace.MaxBudgetBytes / keyspace.RewriteBytes
	n := keyspacetest.NewCaching(t, keyspacetest.NewStore(t), Type)
	n.Commit(0, &Add{Name: name("a"), Members: [][]byte{make([]byte, keyspace.MaxBudgetBytes)}})
	absent := slices.Repeat([][]byte{[]byte("x")}, most+1)
	for _, op := range []keyspace.Op{&Remove{Name: name("a"), Members: absent}, &Store{Name: name("b"), Keys: [][]byte{[]byte("a")}}} {
		_, err := n.Do(op)
		require.ErrorIs(t, err, keyspace.ErrOverBudget)
	}
	_, err := n.Do(&Remove{Name: name("a"), Members: absent[:most]})
	require.NoError(t, err)
	require.Empty(t, scanned(t, n, "b"))
}

// Each commit moves a window of members on by one, so a reader that mixed two moments would see a gap.
func TestReadersSeeWholeCommitsWhilePagesChange(t *testing.T) {
	const size = 1000
	n := keyspacetest.NewCaching(t, keyspacetest.NewStore(t), Type)
	n.SetBudget(96 << 10) // less than the pages take, so that they are also written back and evicted
	member := func(i int) [][]byte { return [][]byte{fmt.Appendf(nil, "member:%08d", i)} }
	for i := range size {
		n.Commit(0, &Add{Name: name("a"), Members: member(i)})
	}
	var readers sync.WaitGroup
	var done atomic.Bool
	for range 2 {
		readers.Go(func() {
			for !done.Load() {
				members := scanned(t, n, "a")
				first, _ := strconv.Atoi(strings.TrimPrefix(members[0], "member:"))
				assert.Len(t, slices.Compact(members), size)
				assert.Equal(t, string(member(first + size - 1)[0]), members[len(members)-1])
			}
		})
	}
	for i := range 3000 {
		n.Commit(0, &Add{Name: name("a"), Members: member(size + i)}, &Remove{Name: name("a"), Members: member(i)})
	}
	done.Store(true)
	readers.Wait()
}
