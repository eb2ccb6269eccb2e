package rowcache_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"feedline/engine/keyspace/keyspacetest"
	"feedline/engine/kv"
	"feedline/engine/rowcache"
)

const maxRowBytes = 16 << 10

// byFirstByte gives a key the policy that its first byte names.
func byFirstByte(key []byte) rowcache.Policy {
	return map[byte]rowcache.Policy{'n': rowcache.Never, 'r': rowcache.OnRead, 'w': rowcache.OnWrite, 'p': rowcache.InPlace}[key[0]]
}

// spy counts the look-ups that reach a store, and can fail its commits.
type spy struct {
	kv.Store
	gets      atomic.Int64
	commitErr error
	afterGet  func()
}

func (s *spy) Get(key, dst []byte) ([]byte, bool, error) {
	if s.gets.Add(1); s.afterGet != nil {
		defer s.afterGet()
	}
	return s.Store.Get(key, dst)
}

func (s *spy) NewBatch() kv.Batch { return spyBatch{s.Store.NewBatch(), s.commitErr} }

type spyBatch struct {
	kv.Batch
	err error
}

func (b spyBatch) Commit() error {
	if b.err != nil {
		return b.err
	}
	return b.Batch.Commit()
}

func newCache(t *testing.T) (*rowcache.Store, *spy) {
	below := &spy{Store: keyspacetest.NewStore(t)}
	return open(t, below), below
}

// open writes back the keys that start with 'p' or 'w', once it is given a limit.
func open(t *testing.T, below kv.Store) *rowcache.Store {
	cache, err := rowcache.Open(below, byFirstByte, 0, 'p', 'w')
	require.NoError(t, err)
	return cache
}

func set(store kv.Store, value []byte, keys ...string) error {
	batch := store.NewBatch()
	defer batch.Close()
	for _, key := range keys {
		batch.Set([]byte(key), value)
	}
	return batch.Commit()
}

const absent = "absent"

func get(t *testing.T, r kv.Reader, key string) string {
	value, found, err := r.Get([]byte(key), nil)
	require.NoError(t, err)
	if !found {
		return absent
	}
	return string(value)
}

func scan(t *testing.T, r kv.Reader) map[string]string {
	it, err := r.Scan([]byte("a"), []byte("z"))
	require.NoError(t, err)
	return drain(t, it)
}

func drain(t *testing.T, it kv.Iterator) map[string]string {
	all := map[string]string{}
	for valid := it.First(); valid; valid = it.Next() {
		value, err := it.ValueAndErr()
		require.NoError(t, err)
		all[string(it.Key())] = string(value)
	}
	require.NoError(t, it.Close())
	return all
}

func TestAHistoryReadsAndStoresTheSameWithTheCacheOff(t *testing.T) {
	for seed := range uint64(5) {
		cache, below := newCache(t)
		plain, random := keyspacetest.NewStore(t), rand.New(rand.NewPCG(seed, 0))
		anyKey := func() string { return fmt.Sprintf("%c%d", "nrwpp"[random.IntN(5)], random.IntN(6)) }
		for step := range 150 {
			with, without := cache.NewBatch(), plain.NewBatch()
			for range random.IntN(10) {
				switch key := anyKey(); random.IntN(8) {
				case 0, 1, 2:
					value := bytes.Repeat([]byte{byte(step)}, []int{0, 1, 9, 200, 230, 260, 900, maxRowBytes}[random.IntN(8)])
					with.Set([]byte(key), value)
					without.Set([]byte(key), value)
				case 3:
					with.Delete([]byte(key))
					without.Delete([]byte(key))
				case 4:
					require.Equal(t, scan(t, without), scan(t, with), "seed %d", seed)
				case 5:
					require.Equal(t, get(t, plain, key), get(t, cache, key), "seed %d: outside the batch", seed)
				default:
					require.Equal(t, get(t, without, key), get(t, with, key), "seed %d", seed)
				}
			}
			if random.IntN(5) > 0 {
				require.NoError(t, errors.Join(with.Commit(), without.Commit()))
			}
			with.Close()
			without.Close()
			if random.IntN(5) == 0 {
				cache.Evict(random.IntN(12))
			}
		}
		require.Equal(t, scan(t, plain), scan(t, below), "seed %d", seed)
	}
}

func TestWhichLookUpsReachTheStore(t *testing.T) {
	for _, c := range []struct {
		key         string
		size, reach int // a negative size is not written
	}{
		{"never", 1, 3}, {"read", 1, 1}, {"written", 1, 0}, {"read, absent", -1, 1},
		{"written, at the limit", maxRowBytes - 1, 0}, {"written, past the limit", maxRowBytes, 3},
	} {
		cache, below := newCache(t)
		if c.size >= 0 {
			require.NoError(t, set(cache, make([]byte, c.size), c.key))
		}
		for range 3 {
			require.Equal(t, get(t, below.Store, c.key), get(t, cache, c.key))
		}
		require.EqualValues(t, c.reach, below.gets.Load(), c.key)
	}
}

func TestEvictionSparesARowOnceAndThenFreesItsMemory(t *testing.T) {
	cache, below := newCache(t)
	require.NoError(t, set(cache, []byte("v"), "w"))
	cache.Evict(1)
	require.Positive(t, cache.Bytes())
	cache.Evict(1)
	require.Zero(t, cache.Bytes())
	require.Equal(t, "v", get(t, cache, "w"))
	require.EqualValues(t, 1, below.gets.Load())
}

func TestARowThatGrowsInPlaceTakesNoMoreMemoryAndChangesUnderNoReader(t *testing.T) {
	cache, _ := newCache(t)
	keys := manyKeys(1000)
	grow := func(size int) int64 {
		before, _, err := cache.Get([]byte(keys[0]), nil)
		require.NoError(t, err)
		copied := string(before)
		require.NoError(t, set(cache, bytes.Repeat([]byte{byte(size)}, size), keys...))
		require.Equal(t, copied, string(before))
		return cache.Bytes()
	}
	grow(600)
	held := grow(624)
	for size := 648; size < 800; size += 24 {
		require.Equal(t, held, grow(size))
	}
}

func TestAFailedCommitLeavesNoTrace(t *testing.T) {
	cache, below := newCache(t)
	require.NoError(t, set(cache, []byte("old"), "w1"))
	below.commitErr = errors.New("the disk failed")
	require.ErrorIs(t, set(cache, []byte("new"), "w1", "w2"), below.commitErr)
	require.Equal(t, []string{"old", absent}, []string{get(t, cache, "w1"), get(t, cache, "w2")})
}

func TestALookUpThatIsOvertakenCachesNothing(t *testing.T) {
	for name, overtake := range map[string]func(*rowcache.Store, *spy){
		"by a commit": func(cache *rowcache.Store, _ *spy) { require.NoError(t, set(cache, []byte("new"), "r")) },
		"by a new store": func(cache *rowcache.Store, below *spy) {
			require.NoError(t, cache.Replace(func() error { return set(below, []byte("new"), "r") }))
		},
	} {
		cache, below := newCache(t)
		below.afterGet = func() { below.afterGet = nil; overtake(cache, below) }
		require.Equal(t, absent, get(t, cache, "r"), name)
		require.Equal(t, "new", get(t, cache, "r"), name)
	}
}

func TestAJournalSeesCachedKeysAsOfItsMark(t *testing.T) {
	cache, _ := newCache(t)
	batch := cache.NewBatch()
	defer batch.Close()
	journal := batch.Journal()
	batch.Set([]byte("w"), []byte("first"))
	mark := journal.Mark()
	batch.Set([]byte("w"), []byte("second"))
	require.NoError(t, batch.Commit())
	journal.Seek(mark)
	require.Equal(t, "first", get(t, journal, "w"))
	require.NoError(t, journal.Close())
}

// Each commit gives all keys the next number, so a later look-up of any key must never find a lower one.
func TestACommitAppearsWhole(t *testing.T) {
	const commits = 2000
	cache, _ := newCache(t)
	keys := []string{"r1", "w1", "p1", "r2", "w2", "p2"}
	var done atomic.Bool
	var writer errgroup.Group
	writer.Go(func() (err error) {
		defer done.Store(true)
		for n := uint64(1); n <= commits && err == nil; n++ {
			err = set(cache, binary.AppendUvarint(nil, n), keys...)
			cache.Evict(int(n % 3))
		}
		return err
	})
	for i, highest := 0, uint64(0); !done.Load(); i++ {
		value, _, err := cache.Get([]byte(keys[i%len(keys)]), nil)
		n, _ := binary.Uvarint(value)
		if err != nil || n < highest {
			t.Errorf("found %d after %d: %v", n, highest, err)
			break
		}
		highest = n
	}
	require.NoError(t, writer.Wait())
}
