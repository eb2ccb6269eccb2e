package rowcache_test

import (
	"bytes"
	"context"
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

func logEntries(t *testing.T, below kv.Reader) (entries int) {
	it, err := below.Scan(rowcache.LogSpan.Lower, rowcache.LogSpan.Upper)
	require.NoError(t, err)
	for more := it.First(); more; more = it.Next() {
		entries++
	}
	require.NoError(t, it.Close())
	return entries
}

// twins is a cache that writes back, and a store without one that is given the same history.
type twins struct {
	*testing.T
	*rand.Rand
	cache *rowcache.Store
	below *spy
	plain kv.Store
	// views are open on both, and each checks itself and closes.
	views []func()
}

func (h *twins) key() string { return fmt.Sprintf("%c%d", "nrwwpp"[h.IntN(6)], h.IntN(5)) }

func (h *twins) same(got, want kv.Reader) {
	require.Equal(h.T, scan(h.T, want), scan(h.T, got))
	for range 5 {
		key := h.key()
		require.Equal(h.T, get(h.T, want, key), get(h.T, got, key), key)
	}
}

// edit changes a few bytes of a value, and now and then makes it too large to cache.
func (h *twins) edit(old string) []byte {
	if h.IntN(50) == 0 {
		return make([]byte, maxRowBytes)
	}
	value := []byte(old[:min(len(old), 400)])
	at := h.IntN(len(value) + 1)
	return append(fmt.Appendf(bytes.Clone(value[:at]), "%020d", h.Uint64()), value[min(at+h.IntN(20), len(value)):]...)
}

func (h *twins) commit() {
	fails := h.IntN(20) == 0
	if fails {
		h.below.commitErr = errors.New("the disk failed")
	}
	with, without := h.cache.NewBatch(), h.plain.NewBatch()
	h.below.commitErr = nil
	defer with.Close()
	defer without.Close()
	var journals [2]kv.Journal
	var marks [][2]kv.Mark
	for range h.IntN(8) {
		switch key, n := h.key(), h.IntN(60); {
		case n == 0:
			h.same(with, without)
		case n < 3:
			if journals[0] == nil {
				journals = [2]kv.Journal{with.Journal(), without.Journal()}
			}
			marks = append(marks, [2]kv.Mark{journals[0].Mark(), journals[1].Mark()})
		case n < 6:
			with.Delete([]byte(key))
			without.Delete([]byte(key))
		default:
			value := h.edit(get(h.T, with, key))
			with.Set([]byte(key), value)
			without.Set([]byte(key), value)
		}
	}
	if fails {
		require.Error(h.T, with.Commit())
	} else {
		require.NoError(h.T, errors.Join(with.Commit(), without.Commit()))
	}
	if journals[0] != nil {
		h.views = append(h.views, func() {
			for _, mark := range marks {
				journals[0].Seek(mark[0])
				journals[1].Seek(mark[1])
				h.same(journals[0], journals[1])
			}
			require.NoError(h.T, errors.Join(journals[0].Close(), journals[1].Close()))
		})
	}
}

func (h *twins) openViews() {
	got, want := h.cache.Snapshot(), h.plain.Snapshot()
	it, err := h.cache.Scan([]byte("a"), []byte("z"))
	require.NoError(h.T, err)
	h.views = append(h.views, func() {
		h.same(got, want)
		require.Equal(h.T, scan(h.T, want), drain(h.T, it))
		require.NoError(h.T, errors.Join(got.Close(), want.Close()))
	})
}

func (h *twins) closeView() {
	i := h.IntN(len(h.views))
	h.views[i]()
	h.views = append(h.views[:i], h.views[i+1:]...)
}

func TestEveryReadOfACacheThatWritesBackIsThatOfAPlainStore(t *testing.T) {
	stale := 0
	for seed := range uint64(12) {
		h := &twins{T: t, Rand: rand.New(rand.NewPCG(seed, 1)), plain: keyspacetest.NewStore(t)}
		h.cache, h.below = newCache(t)
		limit := []int64{1500, 1 << 20}[seed%2]
		for range 300 {
			h.cache.SetDirtyLimit(limit)
			switch n := h.IntN(40); {
			case n == 0:
				require.NoError(t, h.cache.Flush())
				require.Equal(t, scan(t, h.plain), scan(t, h.below), "seed %d", seed)
				require.Zero(t, logEntries(t, h.below))
			case n == 1:
				h.cache = open(t, h.below) // as after a crash
			case n == 2:
				require.NoError(t, h.cache.Replace(func() error { return nil }))
			case n < 5:
				require.NoError(t, h.cache.Tend(t.Context()))
			case n < 8:
				h.cache.Evict(h.IntN(30))
			case n < 10:
				h.openViews()
			case n < 22 && len(h.views) > 0:
				h.closeView()
			default:
				h.commit()
			}
			if h.same(h.cache, h.plain); get(t, h.below, "p0") != get(t, h.plain, "p0") {
				stale++
			}
		}
		for len(h.views) > 0 {
			h.closeView()
		}
		require.NoError(t, h.cache.Flush())
		require.Zero(t, h.cache.PinnedBytes())
	}
	require.Greater(t, stale, 300, "the histories should leave rows dirty")
}

func manyKeys(count int) (keys []string) {
	for i := range count {
		keys = append(keys, fmt.Sprint("p", i))
	}
	return keys
}

// stepper runs a function before each commit of a round.
type stepper struct {
	kv.Store
	step func() error
}

func (s *stepper) Deletable() error { return s.step() }

func TestARoundThatIsOvertakenOrCutShortLosesNothing(t *testing.T) {
	for failAt := range 5 {
		below, keys := &stepper{Store: keyspacetest.NewStore(t)}, manyKeys(1000)
		cache, value, steps := open(t, below), []byte("first"), 0
		cache.SetDirtyLimit(1 << 20)
		change := func() {
			value = append(value, '+')
			require.NoError(t, set(cache, value, keys...))
		}
		check := func() {
			for _, from := range []*rowcache.Store{cache, open(t, below)} {
				for key, got := range scan(t, from) {
					require.Equal(t, string(value), got, key)
				}
			}
		}
		change()
		change()
		below.step = func() error {
			check()
			change()
			if steps++; steps == failAt {
				return context.Canceled
			}
			return nil
		}
		require.Equal(t, failAt != 0, cache.Flush() != nil)
		check()
		below.step = func() error { return nil }
		require.NoError(t, cache.Flush())
		check()
		require.Zero(t, logEntries(t, below))
	}
}

func TestALogThatIsTooLargeForMemoryIsStoredInStepsThatSurviveACrash(t *testing.T) {
	below, keys := &stepper{Store: keyspacetest.NewStore(t), step: func() error { return nil }}, manyKeys(50)
	large := open(t, below)
	large.SetDirtyLimit(64 << 20)
	value, random := make([]byte, 4000), rand.NewChaCha8([32]byte{})
	for i := range 40 { // 8 MB of edits, each to another part of a value
		_, _ = random.Read(value[i%2*100:])
		value = append(value, byte(i))
		require.NoError(t, set(large, value, keys...))
		if i == 25 {
			snapshot := large.Snapshot() // so that these are written through
			require.NoError(t, errors.Join(set(large, value, keys[:10]...), snapshot.Close()))
		}
	}
	steps := 0
	below.step = func() error {
		if steps++; steps == 2 {
			return context.Canceled
		}
		return nil
	}
	_, err := rowcache.Open(below, byFirstByte, 0, 'p')
	require.ErrorIs(t, err, context.Canceled)
	small := open(t, below)
	require.Less(t, logEntries(t, below), 12)
	for _, key := range keys {
		require.Equal(t, string(value), get(t, small, key), key)
	}
}

func TestDirtyRowsAndTheLogKeepToTheirLimits(t *testing.T) {
	const limit = 20_000
	cache, below := newCache(t)
	cache.SetDirtyLimit(limit)
	for round := range 200 {
		require.NoError(t, set(cache, bytes.Repeat([]byte{byte(round)}, 100), manyKeys(300)...))
		require.LessOrEqual(t, cache.PinnedBytes(), int64(limit))
	}
	require.Less(t, logEntries(t, below), 10)
	require.NoError(t, cache.Tend(t.Context()))
	require.Zero(t, logEntries(t, below))
}

func TestAScanThatIsMovedToDirtyRowsGivesNoStaleValue(t *testing.T) {
	cache, _ := newCache(t)
	require.NoError(t, set(cache, []byte("v"), "p"))
	it, err := cache.Scan([]byte("r"), []byte("s"))
	require.NoError(t, err)
	it.SetBounds([]byte("p"), []byte("q"))
	require.True(t, it.First())
	_, err = it.ValueAndErr()
	require.Error(t, err)
	require.NoError(t, it.Close())
}

func TestAMalformedLogIsRefusedAndStopsCommits(t *testing.T) {
	for _, entry := range []string{"\x05p", "\x01p", "\x00\x00", "\x01n\x01\x00", "\x02p9\x01\x00", "\x01p\x04\x01\x09\x00\x00"} {
		cache, below := newCache(t)
		require.NoError(t, set(cache, []byte("v"), "p", "n"))
		require.Error(t, cache.Replace(func() error { return set(below, []byte(entry), "\x0a\x00\x00\x00\x00\x00\x00\x00\x00") }), "%q", entry)
		require.Error(t, set(cache, []byte("new"), "p"))
	}
}

// Each commit gives all keys the next number. No look-up may go back, and each view has one number.
func TestReadsAgreeWhileRowsAreWrittenBackAndEvicted(t *testing.T) {
	cache, _ := newCache(t)
	cache.SetDirtyLimit(1 << 20)
	keys := []string{"r1", "w1", "p1", "w2", "p2"}
	var done atomic.Bool
	var others errgroup.Group
	others.Go(func() (err error) {
		defer done.Store(true)
		for n := uint64(1); n <= 3000 && err == nil; n++ {
			err = set(cache, binary.AppendUvarint(nil, n), keys...)
		}
		return err
	})
	others.Go(func() (err error) {
		for !done.Load() && err == nil {
			err = cache.Flush()
			cache.Evict(5)
			cache.Evict(5)
		}
		return err
	})
	for i, highest := 0, uint64(0); !done.Load() && !t.Failed(); i++ {
		values := map[string]string{"": get(t, cache, keys[i%len(keys)])}
		if i%20 == 0 {
			values = scan(t, cache)
		}
		for _, value := range values {
			n, _ := binary.Uvarint([]byte(value))
			if value == absent {
				n = 0
			}
			if n < highest || len(values) > 1 && value != values["r1"] {
				t.Errorf("found %q after %d", values, highest)
			}
			highest = n
		}
	}
	require.NoError(t, others.Wait())
}
