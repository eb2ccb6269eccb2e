package archive_test

import (
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/archive"
	"feedline/engine/object/objecttest"
)

// unmountAt hides every object from the first such call on, as when a folder's mount goes. Mounting again hides what was written meanwhile.
func (s *site) unmountAt(at objecttest.Op, prefix string) (mount func()) {
	ctx, hidden := s.t.Context(), map[string][]byte{}
	takeAll := func(into map[string][]byte) {
		for _, key := range s.memory.Keys("") {
			into[key], _ = s.memory.Get(ctx, key)
			_ = s.memory.Delete(ctx, key)
		}
	}
	var once sync.Once
	s.bucket.Inject(func(op objecttest.Op, key string) objecttest.Fault {
		if op == at && strings.HasPrefix(key, prefix) {
			once.Do(func() { takeAll(hidden) })
		}
		return objecttest.Fault{}
	})
	return func() {
		s.bucket.Inject(nil)
		takeAll(map[string][]byte{})
		for key, data := range hidden {
			require.NoError(s.t, s.memory.Put(ctx, key, data))
		}
	}
}

func TestAFolderThatIsUnmountedAmidAnUploadLosesNoBody(t *testing.T) {
	s := start(t)
	ids := s.publish("ann", 3)
	s.Clock.Advance(2 * age)
	mount := s.unmountAt(objecttest.Put, "segments/")
	require.ErrorIs(t, s.Archive.CatchUp(t.Context()), archive.ErrWrongArchive)
	mount()
	s.ageAndCatchUp()
	s.chill()
	s.requireBodies(ids...)
}

func TestAFolderThatIsUnmountedAmidCollectionKeepsTheBacklog(t *testing.T) {
	for op, prefix := range map[objecttest.Op]string{objecttest.List: "pins/", objecttest.Delete: "segments/"} {
		t.Run(string(op), func(t *testing.T) {
			s := start(t)
			s.publish("ann", 3)
			s.ageAndCatchUp()
			s.do("FERASE", "ann")
			s.catchUp()
			s.Clock.Advance(age)
			mount := s.unmountAt(op, prefix)
			require.Error(t, s.Archive.CatchUp(t.Context()))
			mount()
			require.EqualValues(t, 1, s.header().Retired)
			s.ageAndCatchUp()
			require.False(t, s.holds("ann0"))
		})
	}
}

func TestAFailedBackupKeepsNoErasedText(t *testing.T) {
	s := start(t)
	s.publish("ann", 3)
	s.ageAndCatchUp()
	full := errors.New("the disk is full")
	require.ErrorIs(t, s.Archive.Pin(t.Context(), "local", s.Clock.Now(), func() error { return full }), full)
	s.do("FERASE", "ann")
	s.ageAndCatchUp()
	require.False(t, s.holds("ann0"))
}

func TestDamageStopsARewriteOnlyWhileItHidesLiveBodies(t *testing.T) {
	s := start(t)
	ids := s.publish("ann", 100) // three blocks
	s.ageAndCatchUp()
	key := s.memory.Keys("segments/")[0]
	data, err := s.memory.Get(t.Context(), key)
	require.NoError(t, err)
	require.NoError(t, s.memory.Put(t.Context(), key, data[:len(data)-1]))
	s.do(append([]string{"FDEL"}, ids[10:99]...)...)
	require.ErrorContains(t, s.Archive.CatchUp(t.Context()), "damaged")
	s.do("FDEL", ids[99])
	s.ageAndCatchUp()
	require.False(t, s.holds(ids[10]))
	s.chill()
	s.requireBodies(ids[:10]...)
}

func TestACopyThatStartsTooLateSaysSoAndSparesTheLastCopyOfItsBodies(t *testing.T) {
	original := start(t)
	ids := original.publish("ann", 4)
	original.ageAndCatchUp()
	pruned := original.save()
	original.do("FDEL", ids[0], ids[1])
	original.ageAndCatchUp()
	original.do("SAVE")
	original.ageAndCatchUp()
	require.Zero(t, original.Archive.Stats().Missing)
	original.Stop()
	for _, key := range original.memory.Keys("pins/") { // the original is gone for good
		require.NoError(t, original.memory.Delete(t.Context(), key))
	}

	late := original.restore(pruned)
	late.ageAndCatchUp()
	require.Contains(t, late.do("INFO", "archive").Text, "archive_missing_segments:1\r")
	require.True(t, late.holds(ids[3]))
}
