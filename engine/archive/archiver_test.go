package archive_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/engine"
	"feedline/engine/archive"
	"feedline/engine/feed/schema/bodies"
	"feedline/engine/feed/write"
	"feedline/engine/object/objecttest"
	"feedline/server/node"
	"feedline/server/nodetest"
)

func TestABodyMovesByItsPostsTime(t *testing.T) {
	s := start(t)
	s.publish("ann", 1)
	s.do("FPUBLISH", "bob", bodyOf("imported"), "ID", "imported", "AT", fmt.Sprint(s.Engine.Now()-2*age.Milliseconds()))
	s.do("FPUBLISH", "bob", bodyOf("late"), "ID", "late", "AT", fmt.Sprint(s.Engine.Now()-1))
	s.catchUp()
	require.True(t, s.holds("imported"))
	s.Clock.Advance(age - time.Millisecond)
	s.catchUp()
	require.EqualValues(t, 1, s.header().Posts)
	s.Clock.Advance(2 * time.Millisecond)
	s.catchUp()
	require.EqualValues(t, 3, s.header().Posts)
}

func TestAFaultAtAnyRequestLosesNothingAndLeavesNoOrphan(t *testing.T) {
	for _, fault := range []objecttest.Fault{{Fail: true}, {LoseReply: true}, {Damage: true}} {
		t.Run(fmt.Sprintf("%+v", fault), func(t *testing.T) {
			s := start(t, func(o *node.Options) { o.Sync, o.MaxMemory = engine.SyncEverySecond, 32<<20 })
			var kept []string
			for at, reached := int64(1), true; reached; at++ {
				// Each round has a batch to move, a segment to rewrite and an object to delete.
				ids := s.publish(fmt.Sprint("u", at, "-"), 3)
				s.ageAndCatchUp()
				s.do("FDEL", ids[0], ids[1])
				s.catchUp()
				kept = append(append(kept, s.publish(fmt.Sprint("v", at, "-"), 3)[2]), ids[2])
				s.Clock.Advance(2 * age)
				s.catchUp()
				s.do("FDEL", fmt.Sprint("v", at, "-0"), fmt.Sprint("v", at, "-1"))
				kept = append(kept, s.publish(fmt.Sprint("w", at, "-"), 1)...)
				require.NoError(t, s.Store.Sync())
				s.Clock.Advance(2 * age)
				var calls atomic.Int64
				s.bucket.Inject(func(objecttest.Op, string) (f objecttest.Fault) {
					if calls.Add(1) == at {
						return fault
					}
					return f
				})
				for range 2 {
					_ = s.Archive.CatchUp(t.Context()) // it may fail
					s.Clock.Advance(age)
				}
				reached = calls.Load() >= at
				s.bucket.Inject(nil)
				s.chill()
				s.ageAndCatchUp()
				s.requireBodies(kept...)
				s.requireNoOrphans()
				require.EqualValues(t, len(kept), s.header().Posts)
			}
		})
	}
}

func TestWritesDuringAnUploadWin(t *testing.T) {
	s := start(t)
	s.publish("ann", 10)
	s.publish("bob", 1)
	s.Clock.Advance(2 * age)
	arrived, release := s.hold(objecttest.Put)
	done := make(chan error)
	go func() { done <- s.Archive.CatchUp(t.Context()) }()
	<-arrived
	s.do("FEDIT", "ann0", bodyOf("annX"))
	s.do("FDEL", "ann1")
	s.do("FERASE", "bob")
	release()
	require.NoError(t, <-done)
	s.ageAndCatchUp()
	s.chill()
	require.Equal(t, bodyOf("annX"), s.do("FGET", "ann0").Items[0].Items[3].Text)
	require.False(t, s.holds("ann0") || s.holds("ann1") || s.holds("bob0"))
	s.requireNoOrphans()
}

func TestASecondLeaderFencesTheFirst(t *testing.T) {
	s := start(t)
	ids := s.publish("ann", 10)
	s.Clock.Advance(2 * age)
	arrived, release := s.hold(objecttest.Put)
	first, done := s.Archive, make(chan error)
	go func() { done <- first.CatchUp(t.Context()) }()
	<-arrived
	firstTurn := s.header().Turn
	second := archive.New(archive.Config{
		Options: archive.Options{Bucket: s.memory, After: age}, Engine: s.Engine, MemoryBytes: 16 << 20, Owner: s.Lineage,
	})
	require.NoError(t, second.CatchUp(t.Context()))
	release()
	require.ErrorIs(t, <-done, bodies.ErrSuperseded)
	require.Len(t, s.memory.Keys("segments/"), 2)

	late := &write.ReplaceSegment{Turn: firstTurn, Segment: bodies.Segment{Object: bodies.Object{Segment: 1}}}
	require.NoError(t, s.Engine.Submit(engine.Op{Feed: late}).Applied())
	require.ErrorIs(t, late.Result().Err, bodies.ErrSuperseded)
	s.catchUp()
	s.requireNoOrphans()
	s.chill()
	s.requireBodies(ids...)
}

func TestASegmentIsRewrittenOnceHalfOfItIsDead(t *testing.T) {
	s := start(t)
	ids := s.publish("ann", 10)
	s.ageAndCatchUp()
	s.do(append([]string{"FDEL"}, ids[:4]...)...)
	s.ageAndCatchUp()
	require.True(t, s.holds(ids[0]))
	s.do("FDEL", ids[4])
	s.catchUp()
	require.Len(t, s.memory.Keys("segments/"), 2, "reads may still be using the old one")
	s.ageAndCatchUp()
	require.False(t, s.holds(ids[0]))
	s.chill()
	s.requireBodies(ids[5:]...)
}

func TestRetentionEmptiesTheArchive(t *testing.T) {
	s := start(t)
	s.publish("ann", 50)
	s.ageAndCatchUp()
	s.Engine.Feeds.SetRetention(age)
	require.Eventually(t, func() bool { s.Clock.Advance(age); return s.header().Posts == 0 }, nodetest.Patience, time.Millisecond)
	s.ageAndCatchUp()
	require.Empty(t, s.memory.Keys("segments/"))
	require.Zero(t, s.header().Segments+s.header().Due+s.header().Retired+s.header().Bytes)
}

func TestAnErasureReachesWhatWasDeletedOrEditedBefore(t *testing.T) {
	s := start(t)
	var others []string
	for round, id := range []string{"deleted", "edited", "live"} { // each in a segment that stays mostly alive
		s.do("FPUBLISH", "ann", bodyOf(id), "ID", id)
		for i := range 64 {
			others = append(others, s.publish(fmt.Sprint("other", round, "-", i, "-"), 1)...)
		}
		s.ageAndCatchUp()
	}
	s.do("FDEL", "deleted")
	s.do("FEDIT", "edited", bodyOf("new"))
	s.ageAndCatchUp()
	require.True(t, s.holds("deleted") && s.holds("edited") && s.holds("new"))
	before := s.memory.Keys("segments/")
	s.do("FERASE", "ann")
	s.ageAndCatchUp()
	require.False(t, s.holds("deleted") || s.holds("edited") || s.holds("new") || s.holds("live"))
	shards := map[string]bool{}
	for _, key := range before {
		if len(s.memory.Keys(key)) == 0 {
			shards[strings.Split(key, "/")[1]] = true
		}
	}
	require.Len(t, shards, 1)
	s.chill()
	s.requireBodies(others...)
}

func TestTheArchiverWorksAndRecoversByItself(t *testing.T) {
	s := start(t, func(o *node.Options) {
		o.Now, o.Archive.Manual, o.Archive.After, o.Archive.Grace = time.Now, false, time.Millisecond, time.Millisecond
	})
	eventually := func(holds func() bool) { require.Eventually(t, holds, nodetest.Patience, time.Millisecond) }
	s.inject(objecttest.Fault{LoseReply: true})
	s.publish("ann", 10)
	eventually(func() bool { return s.Archive.Stats().Failing })
	s.bucket.Inject(nil)
	eventually(func() bool {
		return strings.Contains(s.do("INFO", "archive").Text, "archive_posts:10") && !s.Archive.Stats().Failing
	})
	s.do("FERASE", "ann")
	eventually(func() bool { return len(s.memory.Keys("segments/")) == 0 })
}
