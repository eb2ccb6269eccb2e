package contract

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/server/model"
	"feedline/server/model/msg"
)

// These are corners of the rules that a random history seldom reaches.

func TestARetryIgnoresTheOrderOfTOAndAnEditedBody(t *testing.T) {
	s := startReading(t, "a")
	s.is("p", "FPUBLISH a text ID p TO x TO y")
	s.is("p", "fpublish a text to y id p to x to y")
	s.do("FEDIT p better")
	s.is("p", "FPUBLISH a anything ID p TO x TO y")
	s.lists("p", "FTIMELINE r")
	require.Equal(t, "better", s.do("FGET p").At(0, 3).Text)
}

func TestARetryIsSafeAfterABlock(t *testing.T) {
	s := start(t, setting{})
	s.run("FPUBLISH a text ID p", "FREPOST b p ID copy", "FPUBLISH b text ID reply REPLYTO p", "FBLOCK a b")
	s.is("copy", "FREPOST b p ID copy")
	s.is("reply", "FPUBLISH b text ID reply REPLYTO p")
}

func TestAGeneratedIDAvoidsThoseThatClientsChose(t *testing.T) {
	s, m := start(t, setting{}), model.New()
	m.SetClock(s.now())
	check := func(write msg.Command) msg.Reply {
		got := s.send(write)
		require.NoError(t, m.Check(write, got))
		return got
	}
	var last int64
	_, err := fmt.Sscan(check(line("FPUBLISH a text")).Text, &last)
	require.NoError(t, err)
	for i := range int64(20) { // just ahead of the server, whether or not these writes move it on
		check(line("FPUBLISH a text ID %d", last+21+2*i))
		check(line("FDEL %d", last+22+2*i))
	}
	check(line("FPUBLISH a text ID 9223372036854775807"))
	for range 60 {
		check(line("FPUBLISH a text"))
	}
}

func TestCursorsWorkOnAnEmptyTimeline(t *testing.T) {
	s := startReading(t, "a")
	cursor := s.newest("r")
	require.Equal(t, cursor, s.do("FTIMELINE r AFTER %s", cursor).At(1).Text)
	s.times(3, "FPUBLISH a text ID p#")
	require.Equal(t, "[p2 p1]", s.do("FTIMELINE r IDS COUNT 2 AFTER %s", cursor).At(2).String())
}

func TestNamesComeInAStableOrder(t *testing.T) {
	s := start(t, setting{})
	s.do("FPUBLISH a text ID p")
	for read, write := range map[string]string{
		"FFOLLOWING a": "FFOLLOW a u#", "FFOLLOWERS a": "FFOLLOW u# a", "FMUTED b": "FMUTE b u#",
		"FBLOCKED b": "FBLOCK b u#", "FREACTORS p like": "FREACT u# p like", "FREACTORS p reposts": "FREPOST u# p",
	} {
		s.times(600, write)
		order := s.all("%s COUNT 1000", read)
		require.ElementsMatch(t, numbered("u", 600), order, read)
		first := s.do("%s COUNT 7", read)
		s.restart()
		require.Equal(t, order, append(first.At(1).Names(), s.all("%s COUNT 64 CURSOR %s", read, first.At(0).Text)...), read)
	}
}

func TestAMuteThatRunsOutWhileTheNodeIsDownIsOver(t *testing.T) {
	s := startReading(t, "a")
	s.run("FMUTE r a EX 60", "FPUBLISH a text ID p")
	s.lists("", "FTIMELINE r")
	cursor := s.newest("r")
	s.node.Stop()
	s.advance(time.Minute)
	s.restart()
	s.lists("p", "FTIMELINE r")
	s.refuses("RELOAD", "", line("FCHANGES r %s", cursor))
}

func TestASubscriberIsToldWhenAMuteRunsOut(t *testing.T) {
	s := startReading(t, "a")
	s.do("FMUTE r a EX 60")
	live := s.subscribe("timeline:r")
	s.advance(time.Minute)
	require.Empty(t, live.until("reload"))
	s.do("FPUBLISH a text ID p")
	require.Empty(t, live.until("post p"))
}

func TestTheLowestRepostShowsAsCopiesComeAndGo(t *testing.T) {
	s := startReading(t, "a b c")
	s.do("FPUBLISH stranger text ID p")
	s.advance(2*day - time.Millisecond)
	s.run("FREPOST a p ID first", "FREPOST b p ID second")
	s.lists("first", "FTIMELINE r")
	s.do("FUNREPOST a p")
	s.lists("second", "FTIMELINE r")
	s.do("FREPOST c p ID outside AT %d", s.ms(-day))
	s.lists("second outside", "FTIMELINE r")
	s.do("FUNREPOST c p")
	s.lists("second", "FTIMELINE r")
	s.do("FREPOST c p ID inside AT %d", s.ms(-day+time.Millisecond))
	s.lists("inside", "FTIMELINE r")
}

func TestAMutedFeedIsNoSource(t *testing.T) {
	s := startReading(t, "tag")
	s.run("FPUBLISH a text ID p TO tag", "FMUTE r tag")
	s.lists("", "FTIMELINE r")
	require.Equal(t, "muted", s.do("FEXPLAIN r p").At(0).Text)
}

func TestAGroupTakesItsOldPlaceWhenItsLatestActorLeaves(t *testing.T) {
	s := start(t, setting{})
	s.times(1000, "FNOTIFY r a verb# o")
	s.run("FNOTIFY r b verb1 o", "FNOTIFY r a extra o", "FUNNOTIFY r b verb1 o")
	s.lists("extra "+countdown("verb", 1000, 3)+" verb1", "FNOTIFICATIONS r COUNT 300")
}

func TestAnActiveReadersBadgeFollowsEveryChange(t *testing.T) {
	s := startReading(t, "a")
	s.times(200, "FFOLLOW fan# star") // so that the star's erasure is still being swept
	for _, step := range []struct {
		command, badge string
		after          time.Duration
	}{
		{command: "FNOTIFY r ann like p1", badge: "1"},
		{command: "FSEEN r NOTIFICATIONS", badge: "0"},
		{command: "FNOTIFY r bob like p1", badge: "1"},
		{command: "FBLOCK bob r", badge: "0"},
		{command: "FUNBLOCK bob r", badge: "1"},
		{command: "FMUTE r bob EX 60", badge: "0"},
		{command: "PING", after: time.Minute, badge: "1"},
		{command: "FMARKREAD r like p1", badge: "0"},
		{command: "FNOTIFY r star like p2", badge: "1"},
		{command: "FERASE star", badge: "0"},
	} {
		s.advance(step.after)
		s.run(step.command)
		for range 2 {
			require.Equal(t, step.badge, s.do("FUNREAD r NOTIFICATIONS").String(), step.command)
		}
	}
}
