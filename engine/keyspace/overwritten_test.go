package keyspace_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/hashtype"
	"feedline/engine/keyspace/stringtype"
	"feedline/engine/kv"
)

const (
	// smallestLogBudget gives the smallest log that is used at all.
	smallestLogBudget = 2 << 20
	hotKeys           = 100
)

// randomOverwrite mostly changes a few keys, and sets enough others to push those out of memory.
func randomOverwrite(random *rand.Rand, now int64) keyspace.Op {
	target := keyspace.Name{DB: random.IntN(2), Key: fmt.Append(nil, "k", random.IntN(hotKeys))}
	text := bytes.Repeat(fmt.Append(nil, random.IntN(1000)), random.IntN(300))
	switch random.IntN(20) {
	case 0:
		return randomOp(random, now)
	case 1:
		return &hashtype.SetFields{Name: keyspace.Name{Key: fmt.Append(nil, "k", random.IntN(8))}, Pairs: words("k0", fmt.Sprint(now))}
	case 2:
		return &stringtype.Set{Name: target, Text: text, ExpiresAt: now/20*20 + 30, ReturnOld: true}
	case 3, 4:
		return &stringtype.Set{Name: name(fmt.Sprint("cold", random.Uint32())), Text: bytes.Repeat(text, 16)}
	}
	return &stringtype.Set{Name: target, Text: text, ReturnOld: true}
}

func (n node) hotValues(reader keyspace.Reader) (values []string) {
	for i := range 2 * hotKeys {
		value, err := reader.Inspect(i%2, fmt.Append(nil, "k", i/2))
		require.NoError(n.t, err)
		values = append(values, string(value))
	}
	return values
}

func (n node) whole() *keyspace.Whole {
	whole, err := n.Whole()
	require.NoError(n.t, err)
	return whole
}

// walked also closes the snapshot.
func (n node) walked(whole *keyspace.Whole) (items []string) {
	require.NoError(n.t, whole.Walk(0, func(name keyspace.Name, value keyspace.Value, _ kv.Reader) error {
		items = append(items, fmt.Sprintf("%d %s %s", name.DB, name.Key, value))
		return nil
	}))
	require.NoError(n.t, whole.Close())
	return items
}

func (n node) clean() bool {
	batch := n.Store.NewBatch()
	defer batch.Close()
	found, err := n.Clean(batch)
	require.NoError(n.t, err)
	return found
}

func (n node) loggedRows() (count int) {
	it, err := n.Store.Scan([]byte{kv.SpaceOverwrites}, []byte{kv.SpaceOverwrites + 1})
	require.NoError(n.t, err)
	for ok := it.First(); ok; ok = it.Next() {
		count++
	}
	require.NoError(n.t, it.Close())
	return count
}

// twins take the same operations. One has a log of overwrites, and the other has no memory for one.
type twins struct {
	logging, plain node
	first, second  *rand.Rand
	now            int64
}

func newTwins(t *testing.T, seed uint64) *twins {
	return &twins{newNode(t, smallestLogBudget), newNode(t, 0), rand.New(rand.NewPCG(seed, 1)), rand.New(rand.NewPCG(seed, 1)), 0}
}

func (w *twins) ops() (first, second []keyspace.Op) {
	for range 30 {
		first, second = append(first, randomOverwrite(w.first, w.now)), append(second, randomOverwrite(w.second, w.now))
	}
	return first, second
}

func (w *twins) commit(times int) {
	for range times {
		w.now++
		first, second := w.ops()
		w.logging.Commit(w.now, first...)
		w.plain.Commit(w.now, second...)
		require.Equal(w.plain.t, second, first) // results too
	}
}

// readInsideCommit reads as of the middle of a commit, once later commits have followed.
func (w *twins) readInsideCommit(laterCommits int) {
	n, batch := w.logging, w.logging.Store.NewBatch()
	defer batch.Close()
	tx, journal := n.Begin(batch), batch.Journal()
	apply := func() {
		first, second := w.ops()
		for _, op := range first {
			tx.RenewBudget()
			tx.Apply(op, w.now)
		}
		w.plain.Commit(w.now, second...)
	}
	apply()
	want := w.plain.hotValues(w.plain.Reader())
	require.Equal(n.t, want, n.hotValues(tx.View()))
	moment := tx.Moment()
	defer moment.Release()
	mark := journal.Mark()
	apply()
	require.NoError(n.t, tx.Finish())
	require.NoError(n.t, batch.Commit())
	tx.Install()
	w.commit(laterCommits)
	journal.Seek(mark)
	require.Equal(n.t, want, n.hotValues(n.At(moment, journal)))
	require.NoError(n.t, journal.Close())
}

func TestTheLogOfOverwritesChangesNoAnswer(t *testing.T) {
	w, choice, rowsSeen := newTwins(t, 1), rand.New(rand.NewPCG(1, 2)), 0
	n := w.logging
	for range 40 {
		w.commit(5)
		rowsSeen += n.loggedRows()
		switch later := choice.IntN(20); choice.IntN(6) {
		case 0:
			require.NoError(t, n.Replace(func() error { return nil })) // as a restart does
		case 1:
			for range later {
				n.clean()
			}
		case 2:
			require.NoError(t, n.Reader().Frozen(func(frozen keyspace.Reader) error {
				want := w.plain.hotValues(w.plain.Reader())
				w.commit(later)
				n.clean()
				require.Equal(t, want, n.hotValues(frozen))
				return nil
			}))
		case 3:
			want, whole := w.plain.walked(w.plain.whole()), n.whole()
			w.commit(later)
			n.clean()
			require.Equal(t, want, n.walked(whole))
		case 4:
			w.readInsideCommit(later)
		case 5:
			n.SetBudget(0)
			n.SetBudget(smallestLogBudget)
		}
		require.Equal(t, w.plain.hotValues(w.plain.Reader()), n.hotValues(n.Reader()))
	}
	require.Greater(t, rowsSeen, 200)
	require.Zero(t, w.plain.loggedRows())
	require.Equal(t, w.plain.Stored(), n.Stored())

	for n.clean() {
	}
	held, _, _ := n.Logged()
	require.Zero(t, held)
	require.Zero(t, n.loggedRows())
	require.Equal(t, w.plain.Stored(), n.Stored())
}

func TestALongReadDoesNotGrowTheLogPastItsLimit(t *testing.T) {
	w := newTwins(t, 2)
	whole := w.logging.whole()
	w.commit(100)
	held, full, _ := w.logging.Logged()
	require.True(t, full)
	require.LessOrEqual(t, held, int64(smallestLogBudget/4))
	require.Empty(t, w.logging.walked(whole))
	w.commit(1)
	_, full, _ = w.logging.Logged()
	require.False(t, full)
	require.Equal(t, w.plain.Stored(), w.logging.Stored())
}

func TestAFailedCommitLeavesNothingInTheLog(t *testing.T) {
	n := newNode(t, smallestLogBudget)
	set := func(text string) keyspace.Op {
		return &stringtype.SetMany{Pairs: words("a", text, "b", text, "c", text, "d", text)}
	}
	n.Commit(0, set("first"))
	n.Commit(0, set("second"))
	require.Equal(t, 1, n.loggedRows())
	batch := n.store.NewBatch()
	_, err := n.Decide(batch, 0, set("failed"))
	require.NoError(t, err)
	batch.Close()
	n.Commit(0, &stringtype.SetMany{Pairs: manyPairs(8)}) // past the versions that the failed one had
	n.SetBudget(0)
	require.Equal(t, []string{"second", "second"}, n.texts("a", "d"))
}
