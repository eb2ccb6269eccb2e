package contract

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/model"
)

var refusals = []struct{ code, cause, command string }{
	{"EXISTS", "post1", "FPUBLISH ann other ID post1"},
	{"EXISTS", "post1", "FPUBLISH bob text ID post1"},
	{"EXISTS", "post1", "FPUBLISH ann text ID post1 TO tag"},
	{"EXISTS", "post1", "FPUBLISH ann text ID post1 REPLYTO secret"},
	{"EXISTS", "secret", "FPUBLISH ann text ID secret TO pals"},
	{"EXISTS", "secret", "FREPOST dan post1 ID secret"},
	{"EXISTS", "", "FREPOST bob post1 ID another"},
	{"DELETED", "gone", "FPUBLISH ann text ID gone"},
	{"DELETED", "gone", "FREPOST dan post1 ID gone"},
	{"NOPOST", "gone", "FPUBLISH ann text REPLYTO gone"},
	{"NOPOST", "never", "FREPOST ann never"},
	{"NOPOST", "gone", "FREACT ann gone like"},
	{"NOPOST", "never", "FSCORE never 2"},
	{"BLOCKED", "", "FPUBLISH cat text REPLYTO post1"},
	{"BLOCKED", "", "FREPOST cat copy"},
	{"BLOCKED", "", "FREACT cat post1 like"},
	{"BLOCKED", "", "FFOLLOW cat bob ann"},
	{"BLOCKED", "", "FFOLLOW ann bob cat"},
	{"ERR", "ONLY", "FREPOST bob secret"},
	{"ERR", "repost", "FEDIT copy text"},
	{"ERR", "ONLY", "FPUBLISH ann text ONLY"},
	{"ERR", "", "FMUTE ann ann"},
	{"ERR", "", "FBLOCK ann ann"},
	{"ERR", "replies", "FREACT bob post1 replies"},
	{"ERR", "reposts", "FREACT bob post1 reposts"},
	{"ERR", "EX", "FMUTE ann bob EX 0"},
	{"ERR", "EX", "FMUTE ann bob EX -1"},
	{"ERR", "EX", "FMUTE ann bob EX 9223372036854775807"},
	{"ERR", "0", "FSCORE post1 0"},
	{"ERR", "0", "FSCORE post1 -1"},
	{"ERR", "", "FSCORE post1 nan"},
	{"ERR", "", "FSCORE post1 inf"},
	{"ERR", "WINDOW", "FRANK bob WINDOW 0"},
	{"ERR", "HALFLIFE", "FRANK bob HALFLIFE 0"},
	{"ERR", "AFFINITY", "FRANK bob AFFINITY -1"},
	{"ERR", "ENGAGEMENT", "FRANK bob ENGAGEMENT nan"},
	{"ERR", "PERAUTHOR", "FRANK bob PERAUTHOR 0"},
	{"ERR", "cursor", "FTIMELINE bob BEFORE !"},
	{"ERR", "cursor", "FPOSTS ann AFTER 12345"},
	{"ERR", "cursor", "FCHANGES bob !"},
	{"ERR", "cursor", "FSEEN bob !"},
	{"ERR", "cursor", "FFOLLOWERS ann CURSOR !"},
	{"ERR", "cursor", "FNOTIFICATIONS ann BEFORE !"},
	{"ERR", "SOON", "FPUBLISH ann text SOON"},
	{"ERR", "LIST", "FPOSTS ann LIST pals"},
	{"ERR", "ID", "FPUBLISH ann text ID"},
	{"ERR", "COUNT", "FTIMELINE bob COUNT"},
	{"ERR", "arguments", "FPUBLISH ann"},
	{"ERR", "arguments", "FFOLLOW ann"},
	{"ERR", "arguments", "FERASE ann bob"},
	{"ERR", "", "FUNREAD ann bob"},
}

func TestARefusalNamesItsCauseAndChangesNothing(t *testing.T) {
	s, m := start(t, setting{}), model.New()
	m.SetClock(s.now())
	for _, text := range []string{
		"FFOLLOW bob ann pals", "FPUBLISH ann text ID post1", "FPUBLISH ann text ID secret TO pals ONLY",
		"FREPOST bob post1 ID copy", "FPUBLISH ann text ID gone", "FDEL gone", "FBLOCK ann cat",
	} {
		write := line("%s", text)
		require.NoError(t, m.Check(write, s.send(write)))
	}
	for _, r := range refusals {
		s.refuses(r.code, r.cause, line("%s", r.command))
	}
	s.refuses("ERR", "AFTER", line("FTIMELINE bob BEFORE %[1]s AFTER %[1]s", s.newest("bob")))
	require.NoError(t, model.Compare(t.Context(), s.client, m))
}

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
	check := func(write model.Command) model.Reply {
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
