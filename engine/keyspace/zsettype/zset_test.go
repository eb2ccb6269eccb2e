package zsettype

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/keyspacetest"
	"feedline/engine/kv"
)

var key = keyspace.Name{Key: []byte("key")}

func numbered(from, to int) (members []Member) {
	for i := from; i < to; i++ {
		members = append(members, Member{fmt.Appendf(nil, "%06d", i), float64(i)})
	}
	return members
}

func scores(low, high float64) Range {
	return Range{By: ByScore, Min: Bound{Score: low}, Max: Bound{Score: high}}
}

func TestASetEqualsAMapWhileItHasGarbageAndLeavesNoRows(t *testing.T) {
	n, random := keyspacetest.NewCaching(t, keyspacetest.NewStore(t), Type), rand.New(rand.NewPCG(1, 2))
	want, all, withGarbage := map[string]float64{}, numbered(0, 3000), 0
	for step := range 36 {
		switch low := float64(random.IntN(len(all))); step % 12 {
		case 0:
			n.Commit(0, &Add{Name: key, Members: all})
			for _, m := range all {
				want[string(m.Name)] = m.Score
			}
		case 1, 6:
			n.Commit(0, &RemoveRange{Name: key, Range: scores(low/3, low+500)})
			maps.DeleteFunc(want, func(_ string, score float64) bool { return score >= low/3 && score <= low+500 })
		default:
			added, removed := all[int(low)], all[random.IntN(len(all))].Name
			added.Score += float64(random.IntN(2))
			n.Commit(0, &Add{Name: key, Members: []Member{added}}, &Remove{Name: key, Members: [][]byte{removed}})
			want[string(added.Name)] = added.Score
			delete(want, string(removed))
		}
		require.NoError(t, Read(n.Reader(), 0, key.Key, 0, func(s *Set) error {
			walked, scanned := map[string]float64{}, map[string]float64{}
			for member, score := range s.All() {
				walked[string(member)] = score
			}
			s.Scan(0, func(member []byte, score float64, gone bool) bool {
				if !gone {
					scanned[string(member)] = score
				}
				return true
			})
			if s.forest.HasGarbage() {
				withGarbage++
			}
			require.True(t, maps.Equal(want, walked) && maps.Equal(want, scanned), "step %d", step)
			return nil
		}))
	}
	require.Positive(t, withGarbage)
	n.Commit(0, &RemoveRange{Name: key, Range: scores(0, 1e9)})
	require.Zero(t, n.Stats().UsedBytes)
	require.Len(t, n.Stored(), 2, "the totals and the key's deletion")
}

// pointReads counts look-ups, and has no scans, which alone meet tombstones.
type pointReads struct {
	kv.Batch
	count int
}

func (b *pointReads) Get(key, dst []byte) ([]byte, bool, error) {
	b.count++
	return b.Batch.Get(key, dst)
}

func (b *pointReads) Scan(_, _ []byte) (kv.Iterator, error) { return nil, errors.New("a scan") }

func TestAScheduleReadsAFewRowsHoweverManyJobsHavePassed(t *testing.T) {
	n := keyspacetest.NewCaching(t, keyspacetest.NewStore(t), Type)
	n.Commit(0, &Add{Name: key, Members: numbered(0, 10_000)})
	for next := 10_000; next < 40_000; next += 5000 {
		n.Commit(0, &Add{Name: key, Members: numbered(next, next+5000)}, &Pop{Keys: [][]byte{key.Key}, Count: 5000})
	}
	batch := &pointReads{Batch: n.Store.NewBatch()}
	defer batch.Close()
	pop := &Pop{Keys: [][]byte{key.Key}, Count: 1}
	_, err := n.Decide(batch, 0, pop)
	require.NoError(t, err)
	require.LessOrEqual(t, batch.count, 4)
	result, _ := pop.Result()
	require.Contains(t, string(result.Text), "030000")
}

func TestAPopGoesUpToTheBudget(t *testing.T) {
	n := keyspacetest.NewCaching(t, keyspacetest.NewStore(t), Type)
	const most = keyspace.MaxBudgetBytes / (movedBytes + 2*len("000000"))
	n.Commit(0, &Add{Name: key, Members: numbered(0, most+1)})
	_, err := n.Do(&Pop{Keys: [][]byte{key.Key}, Count: int64(most + 1)})
	require.ErrorIs(t, err, keyspace.ErrOverBudget)
	result, err := n.Do(&Pop{Keys: [][]byte{key.Key}, Count: int64(most)})
	require.NoError(t, err)
	require.EqualValues(t, most, result.Count)
}
