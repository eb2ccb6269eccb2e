package contract

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/model"
	"feedline/server/model/checker"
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
	{"NOPOST", "secret", "FREPOST dan secret"},
	{"NOPOST", "secret", "FREACT dan secret like"},
	{"NOPOST", "secret", "FPUBLISH dan text REPLYTO secret"},
	{"NOPOST", "secret", "FPUBLISH dan text QUOTE secret"},
	{"NOPOST", "secret", "FFILTER dan THREAD secret"},
	{"NOPOST", "post1", "FPIN bob post1"},
	{"NOPOST", "gone", "FNOTIFY ann bob poll gone POST gone"},
	{"BLOCKED", "", "FPUBLISH cat text QUOTE post1"},
	{"EXISTS", "post1", "FPUBLISH ann text ID post1 AUDIENCE followers"},
	{"EXISTS", "post1", "FPUBLISH ann text ID post1 MENTION bob"},
	{"FORBIDDEN", "", "FPUBLISH bob text REPLYTO closed"},
	{"SUSPENDED", "", "FPUBLISH banned text"},
	{"SUSPENDED", "", "FFOLLOW banned ann"},
	{"SUSPENDED", "", "FREACT banned post1 like"},
	{"ERR", "", "FPUBLISH bob text QUOTE secret"},
	{"ERR", "AUDIENCE", "FPUBLISH ann text AUDIENCE friends"},
	{"ERR", "", "FPUBLISH ann text AUDIENCE list"},
	{"ERR", "ONLY", "FPUBLISH ann text TO pals ONLY AUDIENCE followers"},
	{"ERR", "REPLIES", "FPUBLISH ann text REPLIES some"},
	{"ERR", "EX", "FPUBLISH ann text EX 0"},
	{"ERR", "ONLY", "FRETAG secret LABEL media"},
	{"ERR", "repost", "FRETAG copy LABEL media"},
	{"ERR", "quotes", "FREACT bob post1 quotes"},
	{"ERR", "", "FVIEW bob 3 post1"},
	{"ERR", "", "FVIEW bob 0"},
	{"ERR", "", "FPRIVATE ann maybe"},
	{"ERR", "", "FFILTER ann COLOUR red"},
	{"ERR", "DEPTH", "FTHREAD post1 DEPTH 0"},
	{"ERR", "ORDER", "FTHREAD post1 ORDER best"},
	{"ERR", "cursor", "FTHREAD post1 CURSOR !"},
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
		"FPUBLISH ann text ID closed REPLIES nobody", "FSUSPEND banned",
	} {
		write := line("%s", text)
		require.NoError(t, m.Check(write, s.send(write)))
	}
	for _, r := range refusals {
		s.refuses(r.code, r.cause, line("%s", r.command))
	}
	s.refuses("ERR", "AFTER", line("FTIMELINE bob BEFORE %[1]s AFTER %[1]s", s.newest("bob")))
	s.refuses("ERR", "cursor", line("FTIMELINE bob BEFORE %sAAAA", s.newest("bob")))
	s.refuses("ERR", "cursor", line("FTIMELINE bob BEFORE %s", strings.Repeat("A", 65)))
	s.refuses("ERR", "first page", line("FCHANGES bob %s", s.do("FTIMELINE bob AFTER %s", s.newest("bob")).At(0).Text))
	require.NoError(t, checker.Compare(t.Context(), s.client, m))
}
