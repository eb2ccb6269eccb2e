package keyspace_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/arena"
	"feedline/engine/keyspace/counter"
	"feedline/engine/keyspace/hashtype"
	"feedline/engine/keyspace/keyops"
	"feedline/engine/keyspace/keyspacetest"
	"feedline/engine/keyspace/stringtype"
	"feedline/engine/kv"
)

type node struct {
	keyspacetest.Node
	t     testing.TB
	store *faultyStore
}

var types = keyspace.Types{stringtype.Type, hashtype.Type}

func newNode(t testing.TB, budget int64) node {
	store := &faultyStore{Store: keyspacetest.NewStore(t)}
	n := keyspacetest.New(t, store, types...)
	n.SetBudget(budget)
	return node{n, t, store}
}

func (n node) texts(keys ...string) []string { return n.textsOf(n.Reader(), keys...) }

func (n node) textsOf(reader keyspace.Reader, keys ...string) (texts []string) {
	require.NoError(n.t, stringtype.ReadEach(reader, 0, words(keys...), 0, func(t stringtype.Text) bool {
		text, err := t.Bytes()
		require.NoError(n.t, err)
		texts = append(texts, string(text))
		return true
	}))
	return texts
}

func words(list ...string) (all [][]byte) {
	for _, word := range list {
		all = append(all, []byte(word))
	}
	return all
}

func name(key string) keyspace.Name { return keyspace.Name{Key: []byte(key)} }

func manyPairs(count int) (pairs [][]byte) {
	for i := range count {
		pairs = append(pairs, fmt.Append(nil, "k", i), fmt.Append(nil, i))
	}
	return pairs
}

func randomOp(random *rand.Rand, now int64) keyspace.Op {
	key := func() []byte { return fmt.Append(nil, "k", random.IntN(8)) }
	target, soon := keyspace.Name{DB: random.IntN(2), Key: key()}, now+random.Int64N(10)
	ops := []keyspace.Op{
		&stringtype.Set{Name: target, Text: key(), ExpiresAt: soon, ReturnOld: true},
		&stringtype.Set{Name: target, Text: []byte("1"), OnlyNew: true, Quota: keyspace.Quota{Bytes: 40 << 10, Strict: true}},
		&stringtype.SetMany{DB: target.DB, Pairs: manyPairs(3), OnlyNew: true},
		&stringtype.Splice{Name: target, Text: key(), Offset: random.Int64N(50 << 10)},
		&stringtype.GetAndExpire{Name: target, At: soon},
		&counter.Add{Counter: counter.Counter{Name: target}, Step: 1},
		&counter.AddFloat{Counter: counter.Counter{Name: target, InField: true, Field: key()}, Step: []byte("0.1")},
		&hashtype.SetFields{Name: target, Pairs: manyPairs(1 + random.IntN(160))},
		&hashtype.DeleteFields{Name: target, Fields: manyPairs(random.IntN(160))},
		&keyops.Delete{DB: target.DB, Keys: [][]byte{key(), key()}},
		&keyops.Rename{From: target, To: key()},
		&keyops.Expire{Name: target, At: soon},
		&keyops.Persist{Name: target},
		&keyops.Copy{From: target, To: keyspace.Name{DB: random.IntN(2), Key: key()}, Replace: true, Move: soon%2 == 0, MaxBytes: 1 << 20},
		&hashtype.ExpireFields{Name: target, Fields: manyPairs(random.IntN(8)), At: soon},
		&hashtype.ExpireFields{Name: target, Fields: manyPairs(2), Persist: true},
		&keyspace.Reap{Victims: []keyspace.Name{target}},
		&keyspace.Evict{Victims: []keyspace.Name{target}, Version: random.Uint64N(2000), TargetBytes: 10 << 10},
	}
	if random.IntN(40) == 0 {
		return &keyspace.Swap{First: target.DB, Second: 1 - target.DB}
	}
	if random.IntN(100) == 0 {
		return &keyspace.Flush{DB: target.DB}
	}
	return ops[random.IntN(len(ops))]
}

// One node has every key in memory and commits in groups. The other has none, and commits one operation at a time.
func TestDecisionsDependOnlyOnWhatIsStored(t *testing.T) {
	warm, cold := newNode(t, 1<<30), newNode(t, 0)
	first, second := rand.New(rand.NewPCG(1, 1)), rand.New(rand.NewPCG(1, 1))
	for now := int64(1); now <= 100; now++ {
		var group []keyspace.Op
		for range 20 {
			group = append(group, randomOp(first, now))
		}
		warm.Commit(now, group...)
		for _, original := range group {
			twin := randomOp(second, now)
			cold.Commit(now, twin)
			require.Equal(t, original, twin) // results too
		}
		if now%10 == 0 {
			require.Equal(t, warm.Stored(), cold.Stored())
		}
	}

	for op := warm.NextRemoval(1000); op != nil; op = warm.NextRemoval(1000) {
		warm.Commit(1000, op)
	}
	for db := range 2 {
		require.Zero(t, warm.Stats().Databases[db].Expiring)
		warm.Commit(1000, &keyops.Delete{DB: db, Keys: manyPairs(8)})
	}
	require.Zero(t, warm.Stats().UsedBytes)
	for key := range warm.Stored() {
		require.GreaterOrEqual(t, key[1], byte(keyspace.Databases), "%q was left behind", key)
	}
}

type faultyStore struct {
	kv.Store
	failing bool
}

var errDisk = errors.New("the disk failed")

func (s *faultyStore) Get(key, dst []byte) ([]byte, bool, error) {
	if s.failing {
		return nil, false, errDisk
	}
	return s.Store.Get(key, dst)
}

func TestAFailedCommitChangesNothing(t *testing.T) {
	n := newNode(t, 1<<30)
	n.Commit(0, &stringtype.SetMany{Pairs: words("a", "old", "cold", "old")})
	require.NoError(t, n.Replace(func() error { return nil }))
	require.Equal(t, []string{"old"}, n.texts("a"))
	before := n.Stats().UsedBytes
	for _, failing := range []bool{true, false} { // while deciding, and then while writing
		batch := n.store.NewBatch()
		n.store.failing = failing
		_, err := n.Decide(batch, 0, &stringtype.SetMany{Pairs: words("a", "newer", "b", "new")}, &keyspace.Flush{}, &stringtype.Set{Name: name("a")})
		require.Equal(t, failing, errors.Is(err, errDisk))
		n.store.failing = false
		batch.Close()
		require.Equal(t, []string{"old", ""}, n.texts("a", "b"))
		require.Equal(t, before, n.Stats().UsedBytes)
	}
	n.Commit(0, &stringtype.Set{Name: name("b"), Text: []byte("next")})
	require.Equal(t, []string{"old", "next", "old"}, n.texts("a", "b", "cold"))
}

func TestAFrozenReaderStandsStill(t *testing.T) {
	n := newNode(t, 1<<30)
	n.Commit(0, &stringtype.SetMany{Pairs: words("changed", "old", "deleted", "old", "same", "old")})
	require.NoError(t, n.Reader().Frozen(func(frozen keyspace.Reader) error {
		n.Commit(0, &stringtype.SetMany{Pairs: words("changed", "new", "added", "new")}, &keyops.Delete{Keys: words("deleted")})
		require.NoError(t, n.Replace(func() error { return nil }))
		require.Equal(t, []string{"old", "old", "old", ""}, n.textsOf(frozen, "changed", "deleted", "same", "added"))
		return nil
	}))
	require.Equal(t, []string{"new", "", "old", "new"}, n.texts("changed", "deleted", "same", "added"))
}

func TestWalkGivesLiveKeys(t *testing.T) {
	n := newNode(t, 1<<30)
	long := bytes.Repeat([]byte("x"), 2<<20)
	n.Commit(0,
		&stringtype.Set{Name: name("empty"), ExpiresAt: 10}, &stringtype.Set{Name: name("expired"), ExpiresAt: 9},
		&stringtype.Set{Name: keyspace.Name{DB: 15, Key: []byte("long")}, Text: long},
		&hashtype.SetFields{Name: name("small"), Pairs: manyPairs(2)}, &hashtype.SetFields{Name: name("large"), Pairs: manyPairs(300)})
	var items []string
	whole, err := n.Whole()
	require.NoError(t, err)
	defer whole.Close()
	require.NoError(t, whole.Walk(10, func(name keyspace.Name, value keyspace.Value, stored kv.Reader) error {
		fields := 0
		hash, _ := hashtype.Open(name.DB, value, stored, 0)
		text, _ := stringtype.Open(name.DB, value, stored)
		_, err := hash.Scan(0, func(_, _ []byte) bool { fields++; return true })
		whole, textErr := text.Bytes()
		items = append(items, fmt.Sprint(name.DB, " ", string(name.Key), " ", value.ExpiresAt(), hashtype.Type.Holds(value), len(whole), fields))
		return errors.Join(err, textErr)
	}))
	require.ElementsMatch(t, []string{
		"0 empty 10 false 0 0", "0 small 0 true 0 2", "0 large 0 true 0 300", "15 long 0 false 2097152 0",
	}, items)
}

func TestResidentReadsAndIdleCommitsAllocateNothing(t *testing.T) {
	n := newNode(t, 1<<30)
	n.Commit(0, &stringtype.SetMany{Pairs: manyPairs(100)})
	keys, bytesRead := words("k1", "missing", "k99"), 0
	require.Zero(t, testing.AllocsPerRun(100, func() {
		_ = stringtype.Read(n.Reader(), 0, keys[0], 0, func(text stringtype.Text) error { bytesRead += text.Len(); return nil })
		_ = stringtype.ReadEach(n.Reader(), 0, keys, 0, func(text stringtype.Text) bool { bytesRead += text.Len(); return true })
		tx, _ := n.Decide(nil, 0)
		tx.Install()
	}))
	require.Equal(t, 101*4, bytesRead)
}

func BenchmarkGet(b *testing.B) {
	n, pairs := newNode(b, 1<<30), manyPairs(100_000)
	n.Commit(0, &stringtype.SetMany{Pairs: pairs})
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for i := rand.IntN(len(pairs)); pb.Next(); i += 7919 {
			if value, err := n.Reader().Get(0, pairs[2*i%len(pairs)], 0); value == nil {
				b.Error("a key is missing", err)
			}
		}
	})
}

func TestKeysFromMemoryAreThoseOfTheStore(t *testing.T) {
	const maxRecalledMatches = 4096
	n := newNode(t, 1<<30)
	n.Commit(0, &stringtype.SetMany{Pairs: manyPairs(maxRecalledMatches + 1)})
	n.Commit(0, &stringtype.SetMany{Pairs: words("a", "1", "again", "1", "absent", "1")}, &stringtype.Set{Name: name("aged"), ExpiresAt: 5})
	n.Commit(0, &stringtype.Set{Name: name("again")}, &keyops.Delete{Keys: words("absent")})
	require.NoError(t, n.Reader().Frozen(func(frozen keyspace.Reader) error {
		for _, later := range []keyspace.Op{
			&stringtype.Set{Name: name("added")}, &keyops.Expire{Name: name("a"), At: 5}, &keyops.Persist{Name: name("aged")},
			&keyops.Delete{Keys: words("again")}, &keyspace.Flush{},
		} {
			n.Commit(0, later)
			for count, match := range map[int]func([]byte) bool{
				2:                      func(key []byte) bool { return key[0] == 'a' },
				maxRecalledMatches:     func(key []byte) bool { return key[0] == 'k' && string(key) != "k0" },
				maxRecalledMatches + 1: func(key []byte) bool { return key[0] == 'k' },
			} {
				var want, got []string
				_, err := frozen.Scan(0, 0, 10, func(key []byte, value keyspace.Value) bool {
					if value != nil && match(key) {
						want = append(want, string(key))
					}
					return true
				})
				require.NoError(t, err)
				require.NoError(t, frozen.Keys(0, 10, match, func(key []byte) bool { got = append(got, string(key)); return true }))
				require.Len(t, got, count)
				require.Equal(t, want, got)
			}
		}
		return nil
	}))
}

func TestAWriteOfTheSameLengthChangesNothingThatWasReturned(t *testing.T) {
	for _, size := range []int{1, arena.MaxItemBytes - 20, arena.MaxItemBytes + 1} {
		n := newNode(t, 1<<20)
		text := func(letter byte) []byte { return bytes.Repeat([]byte{letter}, size) }
		set := func(letter byte) []byte {
			result, err := n.Do(&stringtype.Set{Name: name("k"), Text: text(letter), ReturnOld: true})
			require.NoError(t, err)
			return result.Text
		}
		set('a')
		returned := set('b')
		read, err := n.Reader().Get(0, []byte("k"), 0)
		require.NoError(t, err)
		set('c')
		inspected, err := n.Reader().Inspect(0, []byte("k"))
		require.NoError(t, err)
		set('d')
		require.Equal(t, [][]byte{text('a'), text('b'), text('c'), text('d')}, [][]byte{returned, read.Payload(), inspected.Payload(), set('e')})
	}
}
