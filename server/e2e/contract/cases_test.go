package contract

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each test here is a fault that was reported against another feed system. The reader is r.

// ring is the inbox size that the scenarios overflow.
const ring = 16

// startReading starts a node on which r follows feeds and holds an inbox.
func startReading(t *testing.T, feeds string) *site {
	s := start(t, setting{inbox: ring})
	s.do("FFOLLOW r %s", feeds)
	s.activate("r")
	return s
}

// Mastodon 18908.
func TestPagingGoesPastTheEndOfTheInbox(t *testing.T) {
	s := startReading(t, "a")
	s.times(3*ring, "FPUBLISH a text ID p#")
	s.lists(countdown("p", 3*ring, 1), "FTIMELINE r COUNT 5")
}

// Mastodon 5634 and 6331.
func TestAReturningReaderGetsOldAndNewFollowsOnTheFirstRead(t *testing.T) {
	s := startReading(t, "a")
	s.run("FPUBLISH a text ID a1", "FPUBLISH b text ID b1")
	s.advance(8 * day)
	s.eventually("r is idle", func() bool { return s.do("FSTATS r").Field("active").Int == 0 })
	s.run("FPUBLISH a text ID a2", "FPUBLISH b text ID b2", "FFOLLOW r b")
	require.Equal(t, "[b2 a2 b1 a1]", s.do("FTIMELINE r IDS").At(2).String())
}

// Mastodon 5398.
func TestAColdReaderSeesPastARunOfHiddenReplies(t *testing.T) {
	s := start(t, setting{inbox: ring})
	s.run("FFOLLOW r a", "FPUBLISH stranger text ID thread")
	s.times(20, "FPUBLISH a text ID p#")
	s.times(200, "FPUBLISH a text REPLYTO thread")
	require.Equal(t, "["+countdown("p", 20, 1)+"]", s.do("FTIMELINE r IDS").At(2).String())
}

// atproto 3334.
func TestACursorOutlivesNewPostsAndARestart(t *testing.T) {
	s := startReading(t, "a")
	s.times(10, "FPUBLISH a text ID p#")
	cursor := s.do("FTIMELINE r COUNT 4").At(0).Text
	s.times(2*ring, "FPUBLISH a text")
	s.restart()
	s.lists(countdown("p", 6, 1), "FTIMELINE r BEFORE %s", cursor)
}

// atproto 4871.
func TestAPageIsFilledAfterFiltering(t *testing.T) {
	s := startReading(t, "a loud")
	s.times(50, "FPUBLISH a text ID p#")
	s.times(100, "FPUBLISH loud text")
	s.do("FMUTE r loud")
	page := s.do("FTIMELINE r COUNT 30 IDS")
	require.Equal(t, "["+countdown("p", 50, 21)+"]", page.At(2).String())
	s.lists(countdown("p", 20, 1), "FTIMELINE r BEFORE %s", page.At(0).Text)
}

// Misskey 13495.
func TestPushedAndCelebrityPostsMergeExactly(t *testing.T) {
	s := startReading(t, "a star")
	s.run("CONFIG SET queue-threshold 1", "CONFIG SET celebrity-threshold 2", "FFOLLOW fan star")
	s.activate("fan")
	s.repeat(2*ring+5, func(i int) string {
		if i%8 == 1 {
			return fmt.Sprintf("FPUBLISH star text ID p%d", i)
		}
		return fmt.Sprintf("FPUBLISH a text ID p%d", i)
	})
	require.Equal(t, "push", s.do("FSTATS a").Field("delivery").Text)
	require.Equal(t, "pull", s.do("FSTATS star").Field("delivery").Text)
	s.lists(countdown("p", 2*ring+5, 1), "FTIMELINE r COUNT 3")
}

// Misskey 12126.
func TestCrossingTheCelebrityThresholdLosesAndDoublesNothing(t *testing.T) {
	s := startReading(t, "a")
	s.run("CONFIG SET queue-threshold 1", "CONFIG SET celebrity-threshold 2", "FFOLLOW fan a")
	for stage, step := range []struct{ change, delivery string }{
		{"FUNFOLLOW", "push"}, {"FFOLLOW", "pull"}, {"FUNFOLLOW", "push"},
	} {
		s.do("%s fan a", step.change)
		s.activate("fan")
		require.Equal(t, step.delivery, s.do("FSTATS a").Field("delivery").Text)
		s.repeat(5, func(i int) string { return fmt.Sprintf("FPUBLISH a text ID p%d", 5*stage+i) })
	}
	s.lists(countdown("p", 15, 1), "FTIMELINE r COUNT 4")
}

// Cawbird 147.
func TestPollingDeliversAPostDatedBelowTheNewest(t *testing.T) {
	s := startReading(t, "a b")
	s.do("FPUBLISH a text ID newest")
	cursor := s.newest("r")
	s.do("FPUBLISH b text ID late AT %d", s.ms(-time.Millisecond))
	require.Equal(t, []string{"post late"}, s.changes(cursor))
	s.lists("newest late", "FTIMELINE r")
}

// GoToSocial 914.
func TestAPostDatedNextYearIsRefused(t *testing.T) {
	s := startReading(t, "a")
	s.refuses("ERR", "AT ", line("FPUBLISH a text AT %d", s.ms(365*day)))
	s.lists("", "FTIMELINE r")
}

// Redis 9758.
func TestLargeAdjacentIDsWithOneTimeStayExact(t *testing.T) {
	s := startReading(t, "a")
	s.repeat(3, func(i int) string { return fmt.Sprintf("FPUBLISH a text ID %d AT %d", 1<<60+i, s.ms(0)) })
	s.lists("1152921504606846979 1152921504606846978 1152921504606846977", "FTIMELINE r COUNT 1")
}

// Takahe 366.
func TestFollowingAgainBringsPostsBackOnce(t *testing.T) {
	s := startReading(t, "a")
	s.times(3, "FPUBLISH a text ID p#")
	s.is("1", "FUNFOLLOW r a")
	s.lists("", "FTIMELINE r")
	s.is("1", "FFOLLOW r a")
	s.lists("p3 p2 p1", "FTIMELINE r")
}

// Mastodon 147.
func TestUndoingARepostLeavesTheOriginalInPlace(t *testing.T) {
	s := startReading(t, "a b")
	s.times(3, "FPUBLISH a text ID p#")
	s.do("FREPOST b p2")
	s.lists("p3 p2 p1", "FTIMELINE r")
	s.is("1", "FUNREPOST b p2")
	s.lists("p3 p2 p1", "FTIMELINE r")
}

// GoToSocial 477.
func TestDeletingAnOriginalTakesItsRepostAndLeavesThePageFull(t *testing.T) {
	s := startReading(t, "a b")
	s.times(4, "FPUBLISH a text ID p#")
	s.advance(2 * day)
	s.do("FREPOST b p4 ID again")
	s.lists("again p4 p3 p2 p1", "FTIMELINE r")
	s.is("1", "FDEL p4")
	require.Equal(t, "[p3 p2 p1]", s.do("FTIMELINE r IDS COUNT 3").At(2).String())
	s.is("[nil nil]", "FGET p4 again")
}

// Mastodon 5978.
func TestAMuteHidesOldAndNewPostsUntilItIsUndone(t *testing.T) {
	s := startReading(t, "a")
	s.run("FLISTADD r pals a", "FPUBLISH a text ID before", "FMUTE r a", "FPUBLISH a text ID during")
	s.lists("", "FTIMELINE r")
	s.lists("", "FTIMELINE r LIST pals")
	s.is("1", "FUNMUTE r a")
	s.lists("during before", "FTIMELINE r")
	s.lists("during before", "FTIMELINE r LIST pals")
}

// Mastodon 21840.
func TestOneIDMakesOnePostAcrossConnectionsAndACrash(t *testing.T) {
	s := startReading(t, "a")
	var senders sync.WaitGroup
	for range 2 {
		w := s.connect()
		senders.Go(func() { assert.Equal(t, "once", w.send(line("FPUBLISH a text ID once")).String()) })
	}
	senders.Wait()
	s.losePower()
	s.is("once", "FPUBLISH a text ID once")
	s.lists("once", "FTIMELINE r")
	require.EqualValues(t, 1, s.do("FSTATS a").Field("posts").Int)
}

// Mastodon 16238.
func TestADeleteThatOvertakesItsPostWins(t *testing.T) {
	s := startReading(t, "a")
	s.is("0", "FDEL slow")
	s.advance(30 * day)
	s.restart()
	s.refuses("DELETED", "slow", line("FPUBLISH a text ID slow"))
	s.lists("", "FTIMELINE r")
	s.is("[nil]", "FGET slow")
}

// Mastodon 31650.
func TestASubscriberCatchesUpOnWhatItMissed(t *testing.T) {
	s := startReading(t, "a")
	live := s.subscribe("timeline:r")
	s.do("FPUBLISH a text ID old")
	require.Empty(t, live.until("post old"))
	cursor := s.newest("r")
	require.NoError(t, live.Close())

	s.times(50, "FPUBLISH a text ID p#")
	s.do("FDEL old")
	var want []string
	for i := 1; i <= 50; i++ {
		want = append(want, fmt.Sprintf("post p%d", i))
	}
	require.Equal(t, append(want, "delete old"), s.changes(cursor))
}

// Mastodon 17856.
func TestABurstByALargeAccountDelaysNobody(t *testing.T) {
	const fans, burst = 200, 1000
	s := startReading(t, "large small")
	s.do("CONFIG SET queue-threshold 10")
	s.times(fans, "FFOLLOW fan# large")
	s.times(fans, "FTIMELINE fan#")
	require.Equal(t, "queue", s.do("FSTATS large").Field("delivery").Text)

	s.times(burst, "FPUBLISH large text ID p#")
	s.do("FPUBLISH small text ID quiet")
	require.Equal(t, "[quiet p1000 p999]", s.do("FTIMELINE r IDS COUNT 3").At(2).String())
	require.LessOrEqual(t, s.gauge("queue_depth"), burst)
	require.Positive(t, s.gauge("posts_queued"))
	s.lists(countdown("p", burst, 1), "FTIMELINE fan%d IDS COUNT 100", fans)
	s.eventually("the queue is empty", func() bool { return s.gauge("queue_depth") == 0 })
	s.lists("quiet "+countdown("p", burst, 1), "FTIMELINE r IDS COUNT 100")
}

// Mastodon 4118.
func TestLikingAndUnlikingMakesOneNotification(t *testing.T) {
	s := start(t, setting{})
	for range 10 {
		s.is("1", "FNOTIFY r a like p1")
		s.is("1", "FUNNOTIFY r a like p1")
	}
	s.is("1", "FNOTIFY r a like p1")
	require.Equal(t, fmt.Sprintf("[[like p1 1 [a] %d unseen]]", s.ms(0)), s.do("FNOTIFICATIONS r").At(2).String())
}

// Bluesky app 2246.
func TestAMutedActorLeavesNoBadge(t *testing.T) {
	s := start(t, setting{})
	s.do("FMUTE r pest")
	s.times(3, "FNOTIFY r pest like p#")
	s.is("0", "FUNREAD r NOTIFICATIONS")
	s.lists("", "FNOTIFICATIONS r")
}

// Stream-Framework 42.
func TestConcurrentActorsMakeOneGroup(t *testing.T) {
	s := start(t, setting{})
	var actors sync.WaitGroup
	for i := range 100 {
		actors.Go(func() { assert.Equal(t, "1", s.send(line("FNOTIFY r actor%d like p1", i)).String()) })
	}
	actors.Wait()
	groups := s.do("FNOTIFICATIONS r").At(2)
	require.Len(t, groups.Items, 1)
	require.EqualValues(t, 100, groups.At(0, 2).Int)
	require.Len(t, slices.Compact(groups.At(0, 3).Names()), 3)
}

// Mastodon 9787.
func TestAQuietAuthorIsNotDrownedOutOfARanking(t *testing.T) {
	s := startReading(t, "a b")
	s.do("FPUBLISH b text ID quiet")
	s.times(100, "FPUBLISH a text ID p#")
	require.Equal(t, "[p100 p99 p98 quiet]", s.do("FRANK r PERAUTHOR 3 IDS").At(1).String())
	require.ElementsMatch(t, strings.Fields("quiet "+countdown("p", 100, 1)), s.all("FRANK r PERAUTHOR 3 IDS"))
}
