package contract

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/server/model/msg"
)

// numbered returns prefix1 to prefixN.
func numbered(prefix string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = prefix + strconv.Itoa(i+1)
	}
	return names
}

// large marks a test of 100,000 things on one connection, which has no race to find.
func large(t *testing.T) {
	if slowdown > 1 {
		t.Skip("too slow under the race detector")
	}
	t.Parallel()
}

func TestEveryNameIs1To255Bytes(t *testing.T) {
	s := start(t, setting{})
	s.do("FPUBLISH a text ID p")
	cursor := s.newest("r")
	for _, template := range []string{
		"FPUBLISH ? text", "FPUBLISH a text ID ?", "FPUBLISH a text REPLYTO ?", "FPUBLISH a text TO ?",
		"FREPOST ? p", "FREPOST a ?", "FUNREPOST ? p", "FUNREPOST a ?", "FEDIT ? text", "FGET p ?", "FCOUNTS p ?",
		"FPOSTS ?", "FPOSTS a AS ?", "FREPLIES ?", "FREPLIES p AS ?",
		"FFOLLOW ? a", "FFOLLOW b a ?", "FUNFOLLOW ? a", "FUNFOLLOW b ?", "FFOLLOWING ?", "FFOLLOWERS ?",
		"FMUTED ?", "FBLOCKED ?", "FRELATION ? a", "FRELATION a ?", "FSTATS ?",
		"FMUTE ? a", "FMUTE a ?", "FUNMUTE ? a", "FUNMUTE a ?", "FBLOCK ? b", "FBLOCK b ?", "FUNBLOCK ? b", "FUNBLOCK b ?",
		"FLISTADD ? l a", "FLISTADD a ? a", "FLISTADD a l ?", "FLISTREM ? l a", "FLISTREM a ? a", "FLISTREM a l ?",
		"FLISTS ?", "FLISTS a ?", "FTIMELINE ?", "FTIMELINE a LIST ?", "FSEEN ?", "FUNREAD ?", "FEXPLAIN ? p", "FEXPLAIN a ?",
		"FREACT ? p like", "FREACT a ? like", "FREACT a p ?", "FUNREACT ? p like", "FUNREACT a ? like", "FUNREACT a p ?",
		"FREACTORS ? like", "FREACTORS p ?", "FREACTED ? like", "FREACTED a ?", "FSCORE ? 2", "FRANK ?",
		"FNOTIFY ? a v o", "FNOTIFY a ? v o", "FNOTIFY a b ? o", "FNOTIFY a b v ?",
		"FUNNOTIFY ? a v o", "FUNNOTIFY a ? v o", "FUNNOTIFY a b ? o", "FUNNOTIFY a b v ?",
		"FNOTIFICATIONS ?", "FMARKREAD ? v o", "FMARKREAD a ? o", "FMARKREAD a v ?",
		"FPUBLISH a text QUOTE ?", "FPUBLISH a text MENTION ?", "FPUBLISH a text LABEL ?", "FPUBLISH a text AUDIENCE list ?",
		"FRETAG ?", "FVIEW ? 1 p", "FVIEW a 1 ?", "FINSPECT ?", "FTHREAD ?", "FQUOTES ?", "FMENTIONS ?", "FPIN a ?", "FUNPIN ? p",
		"FPRIVATE ? no", "FREQUESTS ?", "FACCEPT ? a", "FACCEPT a ?", "FSUSPEND ?", "FUNSUSPEND ?", "FTAKEDOWN ?", "FREINSTATE ?",
		"FFILTER ? LABEL l", "FFILTER a LABEL ?", "FUNFILTER a LABEL ?", "FFILTERS ?", "FACTORS ? v o", "FTIMELINE a WITH ?",
		"FDEL ?", "FERASE ?", "FCHANGES ? " + cursor,
	} {
		with := func(length int) msg.Command {
			command := line("%s", template)
			command[slices.Index(command, "?")] = strings.Repeat("\xff", length)
			return command
		}
		if got := s.send(with(255)); got.Code() != "RELOAD" {
			s.accepted(with(255), got)
		}
		s.refuses("ERR", "255", with(256))
		s.refuses("ERR", "255", with(0))
	}
}

func TestABodyIsUpTo1MiB(t *testing.T) {
	s := startReading(t, "a")
	largest := strings.Repeat("x", 1<<20)
	s.do("FPUBLISH a %s ID p", largest)
	s.refuses("ERR", "body", line("FPUBLISH a %sx", largest))
	s.refuses("ERR", "body", line("FEDIT p %sx", largest))
	require.True(t, largest == s.do("FTIMELINE r").At(2, 0, 3).Text)
	s.is("1", "FEDIT p y%s", largest[1:])
	s.restart()
	require.True(t, "y"+largest[1:] == s.do("FGET p").At(0, 3).Text)
}

func TestCountIs1To1000And20ByDefault(t *testing.T) {
	s := startReading(t, "a")
	cursor := s.newest("r")
	s.run("FPUBLISH a text ID p", "FLISTADD r l a")
	for _, template := range []string{
		"FPUBLISH a text ID p# REPLYTO p", "FFOLLOW fan# star", "FFOLLOW star fan#", "FMUTE m fan#", "FBLOCK m fan#",
		"FREACT fan# p like", "FREACT r p# like", "FNOTIFY r a like p#",
	} {
		s.times(1001, template)
	}
	for _, read := range []string{
		"FTIMELINE r", "FTIMELINE r LIST l", "FPOSTS a", "FREPLIES p", "FFOLLOWING star", "FFOLLOWERS star", "FMUTED m", "FBLOCKED m",
		"FREACTORS p like", "FREACTED r like", "FRANK r WINDOW 5000", "FNOTIFICATIONS r", "FCHANGES r " + cursor,
	} {
		for option, want := range map[string]int{"": 20, "COUNT 1": 1, "COUNT 1000": 1000} {
			got := s.do("%s %s", read, option)
			require.Len(t, got.At(len(got.Items)-1).Items, want, "%s %s", read, option)
		}
		for _, count := range []string{"0", "1001", "-1", "ten", "1.5", "18446744073709551617"} {
			s.refuses("ERR", "COUNT", line("%s COUNT %s", read, count))
		}
	}
	s.is("1000", "FUNREAD r")
	require.Len(t, s.all("FRANK r IDS COUNT 1000"), 500, "the default WINDOW")
	s.refuses("ERR", "WINDOW", line("FRANK r WINDOW 5001"))
}

func TestATIsMillisecondsAndAtMost5MinutesAhead(t *testing.T) {
	s := start(t, setting{})
	s.do("FPUBLISH a text ID p")
	for _, write := range []string{"FPUBLISH a text", "FREPOST b p", "FEDIT p text"} {
		s.refuses("ERR", "AT ", line("%s AT 99999999999", write))
		s.refuses("ERR", "AT ", line("%s AT %d", write, s.ms(5*time.Minute+time.Millisecond)))
		s.refuses("ERR", "AT ", line("%s AT 0", write))
		s.refuses("ERR", "AT ", line("%s AT soon", write))
	}
	s.do("FPUBLISH a text ID early AT 100000000000")
	s.do("FPUBLISH a text ID ahead AT %d", s.ms(5*time.Minute))
	s.is(fmt.Sprintf("[[early a 100000000000 text []] [ahead a %d text []]]", s.ms(0)), "FGET early ahead")
}

func TestAPostGoesToAtMost100Feeds(t *testing.T) {
	s := startReading(t, "tag1 tag100")
	to := " TO " + strings.Join(numbered("tag", 100), " TO ")
	s.do("FPUBLISH a text ID p%s", to)
	s.refuses("ERR", "100", line("FPUBLISH a text%s TO tag101", to))
	s.lists("p", "FTIMELINE r")
	s.lists("p", "FPOSTS tag57")
}

func TestAUserFollowsAtMost100000Feeds(t *testing.T) {
	large(t)
	s := start(t, setting{})
	for feeds := range slices.Chunk(numbered("f", 99_999), 10_000) {
		s.do("FFOLLOW r %s", strings.Join(feeds, " "))
	}
	s.refuses("ERR", "100", line("FFOLLOW r last extra"))
	s.is("[[] []]", "FRELATION r last extra")
	s.is("1", "FFOLLOW r last f1 last")
	s.refuses("ERR", "100", line("FFOLLOW r extra"))
	s.run("FPUBLISH f1 text ID p1", "FPUBLISH last text ID p2")
	s.lists("p2 p1", "FTIMELINE r")
	s.run("FUNFOLLOW r f1", "FFOLLOW r extra")
	require.EqualValues(t, 100_000, s.do("FSTATS r").Field("following").Int)
}

func TestAUserMutesOrBlocksAtMost100000(t *testing.T) {
	large(t)
	for _, filter := range []string{"MUTE", "BLOCK"} {
		t.Run(filter, func(t *testing.T) {
			s := start(t, setting{})
			s.times(100_000, "F"+filter+" r other#")
			s.refuses("ERR", "100", line("F%s r extra", filter))
			s.is("0", "F%s r other1", filter)
			s.is("1", "FUN%s r other1", filter)
			s.is("1", "F%s r extra", filter)
		})
	}
}

func TestAUserHasAtMost1000Lists(t *testing.T) {
	s := start(t, setting{})
	s.times(1000, "FLISTADD r list# a")
	s.refuses("ERR", "lists", line("FLISTADD r extra a"))
	s.is("1", "FLISTADD r list1 b")
	s.is("2", "FLISTREM r list1 a b")
	s.is("1", "FLISTADD r extra a")
	require.Len(t, s.do("FLISTS r").Items, 1000)
}

func TestAPostTakesAtMost1000KindsOfReaction(t *testing.T) {
	s := start(t, setting{})
	s.do("FPUBLISH a text ID p")
	s.times(1000, "FREACT r p kind#")
	s.refuses("ERR", "kinds", line("FREACT r p extra"))
	s.is("1", "FREACT b p kind1")
	s.run("FUNREACT r p kind2", "FREACT r p extra", "FREPOST b p", "FPUBLISH b text REPLYTO p")
	require.Len(t, s.do("FCOUNTS p").At(0).Items, 2*1002)
}

func TestAUserKeepsTheLatest1000Groups(t *testing.T) {
	s := start(t, setting{})
	s.times(1000, "FNOTIFY r a verb# o")
	s.lists(countdown("verb", 1000, 1), "FNOTIFICATIONS r COUNT 300")
	s.run("FNOTIFY r b verb1 o", "FNOTIFY r a extra o")
	s.lists("extra verb1 "+countdown("verb", 1000, 3), "FNOTIFICATIONS r COUNT 300")
	s.is("1000", "FUNREAD r NOTIFICATIONS")
	s.is("0", "FUNNOTIFY r a verb2 o")
	s.is("1", "FNOTIFY r a verb2 o")
	require.EqualValues(t, 1, s.do("FNOTIFICATIONS r").At(2, 0, 2).Int)
}

func TestHiddenActorsLeaveTheCountOfAGroupOf1000(t *testing.T) {
	s := start(t, setting{})
	s.times(1000, "FNOTIFY r fan# like p")
	s.run("FMUTE r fan1", "FBLOCK fan1000 r")
	s.is("1", "FUNREAD r NOTIFICATIONS")
	require.Equal(t, fmt.Sprintf("[like p 998 [fan999 fan998 fan997] %d unseen]", s.ms(0)), s.do("FNOTIFICATIONS r").At(2, 0).String())
}

func TestAPageIsShortOnlyAfter100000SkippedPosts(t *testing.T) {
	large(t)
	s := start(t, setting{})
	s.run("FFOLLOW r a", "FPUBLISH stranger text ID thread", "FPUBLISH a text ID oldest")
	s.times(99_999, "FPUBLISH a x REPLYTO thread")
	require.Equal(t, "[oldest]", s.do("FTIMELINE r IDS").At(2).String())
	s.times(500, "FPUBLISH a x REPLYTO thread")
	s.do("FPUBLISH a text ID newest")
	s.lists("newest oldest", "FTIMELINE r")

	above := s.do("FPOSTS a NOREPLIES COUNT 1 BEFORE %s", s.do("FPOSTS a COUNT 1000").At(0).Text)
	require.Equal(t, "[oldest]", fmt.Sprint(above.At(2).Names()))
	page := s.do("FTIMELINE r IDS AFTER %s", above.At(1).Text)
	if len(page.At(2).Items) == 0 {
		page = s.do("FTIMELINE r IDS AFTER %s", page.At(1).Text)
	}
	require.Equal(t, "[newest]", page.At(2).String(), "paging upwards gets past the skipped posts too")
}

func TestChangesAreKeptFor7Days(t *testing.T) {
	s := startReading(t, "a")
	cursor := s.newest("r")
	s.do("FPUBLISH a text ID p")
	s.advance(7 * day)
	s.awaitSweeps()
	require.Equal(t, []string{"post p"}, s.changes(cursor))
	fresh := s.newest("r")
	s.advance(time.Minute)
	s.refuses("RELOAD", "", line("FCHANGES r %s", cursor))
	require.Empty(t, s.changes(fresh), "a quiet timeline's cursor is as young as the read that gave it")
}

func TestARankingIsFrozenFor10Minutes(t *testing.T) {
	s := startReading(t, "a b")
	s.times(5, "FPUBLISH a text ID p#")
	s.do("FPUBLISH b text ID hidden AT %d", s.ms(-time.Hour))
	cursor := s.do("FRANK r COUNT 2").At(0).Text
	s.run("FSCORE p1 1000", "FPUBLISH a text ID new", "FDEL p2", "FMUTE r b")
	s.advance(10*time.Minute - time.Millisecond)
	for range 2 {
		s.lists("p3 p1", "FRANK r IDS CURSOR %s", cursor)
	}
	s.refuses("RELOAD", "", line("FRANK stranger CURSOR %s", cursor))
	s.advance(2 * time.Millisecond)
	s.refuses("RELOAD", "", line("FRANK r CURSOR %s", cursor))
}

func TestANewRankingTakesTheMemoryOfTheOldest(t *testing.T) {
	s := startReading(t, "a")
	s.do("FFOLLOW other b")
	s.times(400, "FPUBLISH a text ID p#")
	s.times(400, "FPUBLISH b text ID q#")
	s.node.Engine.SetMemory(1 << 20)
	oldest := s.do("FRANK r COUNT 1").At(0).Text
	s.times(20, "FRANK other COUNT 1")
	latest := s.do("FRANK r COUNT 1").At(0).Text
	s.do("FRANK other COUNT 1")
	s.refuses("RELOAD", "", line("FRANK r CURSOR %s", oldest))
	s.lists(countdown("p", 399, 1), "FRANK r IDS COUNT 150 CURSOR %s", latest)
}
