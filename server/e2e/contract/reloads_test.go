package contract

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// toldFeeds is how many feeds a sweep remembers having told.
const toldFeeds = 256

func TestSuspendingAProlificAccountTellsEachFeedOnceInFewSteps(t *testing.T) {
	const posts = 3000
	s := start(t, setting{})
	s.run("FFOLLOW r a tag", "FFOLLOW late last")
	s.times(posts, "FPUBLISH b text TO tag")
	s.do("FPUBLISH b text TO last")
	live, cursor, before := s.subscribe("timeline:r"), s.newest("late"), s.gauge("writer_operations")
	s.do("FSUSPEND b")
	s.awaitSweeps()
	require.Less(t, s.gauge("writer_operations")-before, posts/100)
	s.do("FPUBLISH a text ID end")
	require.Equal(t, []string{"reload"}, live.until("post end"))
	s.refuses("RELOAD", "first page", line("FCHANGES late %s", cursor))
}

func TestTogglesShareOneSweep(t *testing.T) {
	s := start(t, setting{})
	s.do("FFOLLOW r last")
	s.times(3000, "FPUBLISH b text TO tag")
	s.do("FPUBLISH b text TO last")
	cursor, before := s.newest("r"), s.gauge("writer_operations")
	s.run(slices.Concat([]string{"MULTI"}, slices.Repeat([]string{"FSUSPEND b", "FUNSUSPEND b"}, 20), []string{"FSUSPEND b", "EXEC"})...)
	require.LessOrEqual(t, s.gauge("sweep_backlog"), 1)
	s.awaitSweeps()
	require.Less(t, s.gauge("writer_operations")-before, 41+30)
	s.refuses("RELOAD", "first page", line("FCHANGES r %s", cursor))
}

func TestASweepTellsFeedsPastThoseThatItRemembers(t *testing.T) {
	for _, feeds := range []int{toldFeeds, toldFeeds + 1} {
		s := start(t, setting{})
		s.times(feeds, "FPUBLISH b text TO tag#")
		s.do("FFOLLOW r tag%d", feeds)
		cursor := s.newest("r")
		s.do("FPRIVATE b yes")
		s.awaitSweeps()
		s.refuses("RELOAD", "first page", line("FCHANGES r %s", cursor))
	}
}

func TestDeletingAPostReachesThoseWhoseNotificationsAreTiedToIt(t *testing.T) {
	for _, tie := range []string{"FNOTIFY r c quote thing POST p", "FPUBLISH c text ID p2 MENTION r NOTIFY"} {
		s := start(t, setting{})
		s.run("FPUBLISH b text ID p", tie)
		require.Len(t, s.do("FNOTIFICATIONS r").At(2).Items, 1)
		live := s.subscribe("notifications:r")
		s.do("FDEL p p2")
		require.Equal(t, "notify", live.next().Payload)
		require.Empty(t, s.do("FNOTIFICATIONS r").At(2).Items)
	}
}

func TestErasingAHiddenAccountRevealsThePostsThatMentionedIt(t *testing.T) {
	for _, hide := range []string{"FMUTE r b", "FBLOCK r b"} {
		s := startReading(t, "a")
		s.run(hide, "FPUBLISH a text ID p MENTION b")
		s.lists("", "FTIMELINE r")
		cursor := s.newest("r")
		s.do("FERASE b")
		s.awaitSweeps()
		s.refuses("RELOAD", "first page", line("FCHANGES r %s", cursor))
		s.lists("p", "FTIMELINE r")
	}
}

func TestAPostThatCameByAnotherFeedReturnsThoughItsAuthorWasUnfollowedMeanwhile(t *testing.T) {
	for _, c := range []struct{ publish, remove, restore string }{
		{"FPUBLISH a text ID p TO other", "FSUSPEND a", "FUNSUSPEND a"},
		{"FREPOST other original ID p", "FSUSPEND a", "FUNSUSPEND a"},
		{"FREPOST other original ID p", "FTAKEDOWN original", "FREINSTATE original"},
	} {
		s := startReading(t, "a other")
		s.run("FPUBLISH a text ID original", c.publish, c.remove)
		s.lists("", "FTIMELINE r")
		s.do("FUNFOLLOW r a")
		s.lists("", "FTIMELINE r")
		s.do("%s", c.restore)
		s.lists("p", "FTIMELINE r")
	}
}
