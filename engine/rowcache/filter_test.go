package rowcache_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"feedline/engine/rowcache"
)

func storeKeys(s *rowcache.Store, from, to int) error {
	b := s.NewBatch()
	defer b.Close()
	for i := from; i < to; i++ {
		b.Set(fmt.Appendf(nil, "r%d", i), nil)
	}
	return b.Commit()
}

// lookUp checks that keys are stored or not, and returns how many of the look-ups reached the store.
func lookUp(t *testing.T, s *rowcache.Store, below *spy, from, to int, stored bool) int {
	before := below.gets.Load()
	for i := from; i < to; i++ {
		_, found, err := s.Get(fmt.Appendf(nil, "r%d", i), nil)
		require.NoError(t, err)
		require.Equal(t, stored, found, i)
	}
	return int(below.gets.Load() - before)
}

func miss(t *testing.T, s *rowcache.Store, below *spy, key int) {
	lookUp(t, s, below, key, key+1, false)
}

func TestAFilterSparesTheStoreAbsentKeysAndMissesNoStoredOne(t *testing.T) {
	const first, all = 10_000, 40_000 // more than the first filter has room for
	s, below := newCache(t)
	require.NoError(t, storeKeys(s, 0, first))
	require.NoError(t, s.KeepFilter(t.Context(), 'r', 1<<20))
	require.Zero(t, s.Bytes(), "nothing has been looked up in vain")
	miss(t, s, below, -1)
	var writer errgroup.Group
	writer.Go(func() (err error) {
		for i := first; i < all && err == nil; i += 100 {
			err = storeKeys(s, i, i+100)
		}
		return err
	})
	require.NoError(t, s.KeepFilter(t.Context(), 'r', 1<<20))
	require.NoError(t, writer.Wait())
	lookUp(t, s, below, 0, all/2, true)
	miss(t, s, below, -2)
	require.NoError(t, s.KeepFilter(t.Context(), 'r', 1<<20))
	lookUp(t, s, below, all/2, all, true)
	require.Less(t, lookUp(t, s, below, all, 2*all, false), all/50)

	require.NoError(t, s.Replace(func() error { return storeKeys(open(t, below), 2*all, 2*all+100) }))
	lookUp(t, s, below, 2*all, 2*all+100, true)
}

func TestEachFirstByteHasItsOwnFilterWhichRewritesDoNotFill(t *testing.T) {
	s, below := newCache(t)
	require.NoError(t, set(s, []byte("v"), "r0", "w0"))
	for _, space := range []byte("rw") {
		require.Equal(t, absent, get(t, s, string(space)))
		require.NoError(t, s.KeepFilter(t.Context(), space, 1<<20))
	}
	for range 20_000 {
		require.NoError(t, set(s, []byte("v"), "w0", "w1"))
	}
	reached := below.gets.Load()
	require.Equal(t, []string{absent, absent}, []string{get(t, s, "r2"), get(t, s, "w2")})
	require.Equal(t, reached, below.gets.Load())
	before := s.Bytes()
	require.NoError(t, s.KeepFilter(t.Context(), 'w', 1<<20))
	require.Equal(t, before, s.Bytes())
	s.Evict(10)
	s.Evict(10)
	require.Equal(t, []string{"v", "v", "v"}, []string{get(t, s, "r0"), get(t, s, "w0"), get(t, s, "w1")})
}

func TestKeysThatAreTooManyForTheirFilterHaveNone(t *testing.T) {
	s, below := newCache(t)
	require.NoError(t, storeKeys(s, 0, 30_000))
	for i := range 2 {
		miss(t, s, below, -1-i)
		require.NoError(t, s.KeepFilter(t.Context(), 'r', 32<<10))
		s.Evict(1)
		require.Zero(t, s.Bytes())
	}
	lookUp(t, s, below, 0, 30_000, true)
	require.Equal(t, 100, lookUp(t, s, below, 30_000, 30_100, false))
}
