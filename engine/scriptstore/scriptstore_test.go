package scriptstore

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/kv"
	"feedline/engine/kv/kvtest"
)

type scripts struct {
	Store
	t     *testing.T
	batch kv.Batch
}

func newScripts(t *testing.T) *scripts { return &scripts{t: t, batch: kvtest.New().NewBatch()} }

func (s *scripts) add(sha string, load bool) bool {
	added, err := s.Add(s.batch, sha, "text of "+sha, load)
	require.NoError(s.t, err)
	return added
}

// has also checks that memory and the rows agree.
func (s *scripts) has(sha string) bool {
	stored, err := Has(s.batch, sha)
	require.NoError(s.t, err)
	for _, store := range []*Store{&s.Store, {}} {
		source, found, err := store.Source(s.batch, sha)
		require.NoError(s.t, err)
		require.Equal(s.t, stored, found, sha)
		require.Equal(s.t, stored, source == "text of "+sha, sha)
	}
	return stored
}

func TestTheOldestEvaluatedScriptGivesWayUnlessItWasLoaded(t *testing.T) {
	s := newScripts(t)
	for i := range MaxEvaluated {
		s.add(strconv.Itoa(i), false)
		s.add("0", false) // which takes no second slot
	}
	s.add("1", true)
	s.add("1", false)
	require.True(t, s.has("0"))
	for _, sha := range []string{"a", "b", "c"} {
		require.True(t, s.add(sha, false))
	}
	for sha, want := range map[string]bool{"0": false, "1": true, "2": false, "3": true, "a": true, "c": true} {
		require.Equal(t, want, s.has(sha), sha)
	}
}

func TestLoadingStopsAtItsLimitUntilAFlush(t *testing.T) {
	s := newScripts(t)
	for i := range MaxLoaded {
		require.True(t, s.add(strconv.Itoa(i), true))
	}
	require.False(t, s.add("extra", true))
	require.False(t, s.has("extra"))
	require.True(t, s.add("0", true))
	require.True(t, s.add("evaluated", false))
	s.Flush(s.batch)
	require.False(t, s.has("0") || s.has("evaluated"))
	require.True(t, s.add("extra", true))
}

func TestForgetDropsWhatAFailedCommitAdded(t *testing.T) {
	s := newScripts(t)
	s.add("lost", true)
	s.batch = kvtest.New().NewBatch()
	s.Forget()
	require.False(t, s.has("lost"))
}

func TestTextsOfAnySizeComeBackFromBoundedMemory(t *testing.T) {
	s := newScripts(t)
	texts := []string{"", strings.Repeat("a", maxCachedBytes/2), strings.Repeat("b", maxCachedBytes/2)}
	for i, text := range texts {
		_, err := s.Add(s.batch, strconv.Itoa(i), text, true)
		require.NoError(t, err)
	}
	for i, text := range texts {
		source, found, err := s.Source(s.batch, strconv.Itoa(i))
		require.NoError(t, err)
		require.True(t, found && source == text, i)
		held := 0
		for _, row := range s.cached {
			held += len(row)
		}
		require.LessOrEqual(t, held, maxCachedBytes)
	}
}
