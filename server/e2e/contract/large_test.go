package contract

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/feed/query"
	"feedline/server/model/msg"
)

func TestAProfileOverTheLimitIsAnErrorWhereverItFallsInAPage(t *testing.T) {
	s := start(t, setting{})
	s.run("FFOLLOW r big full", "FPUBLISH big text ID p0")
	s.times(3, "FPUBLISH full text ID p#")
	s.do("FPUBLISH other text ID q QUOTE p0")
	s.do("FPUBLISH other text ID q2 QUOTE p1")
	s.do("SET u:full %s", strings.Repeat("x", 1<<20))
	s.do("SET u:big %s", strings.Repeat("x", 1<<20+1))
	s.refuses("ERR", "u:big", line("FTIMELINE r PROFILES u:"))
	s.refuses("ERR", "u:big", line("FPOSTS other EXPAND PROFILES u:"))
	s.do("FPOSTS full PROFILES u:")
}

func TestAThousandPhrasesAreFoundInTheLargestBody(t *testing.T) {
	s := start(t, setting{})
	s.do("FFOLLOW r a")
	for i := range 1000 {
		filter := msg.Command{"FFILTER", "r", "WORD", fmt.Sprintf("again w%d", i)}
		s.accepted(filter, s.send(filter))
	}
	for id, end := range map[string]string{"hit": "w999", "miss": "w9999"} {
		publish := msg.Command{"FPUBLISH", "a", strings.Repeat("again ", 1<<20/6-1) + end, "ID", id}
		s.accepted(publish, s.send(publish))
	}
	s.lists("miss", "FTIMELINE r")
}

func TestAThreadIsReadOnBelowMoreHiddenRepliesThanAPagePassesOver(t *testing.T) {
	const hidden = query.MaxSkipped + 1
	s := start(t, setting{})
	s.run("FPUBLISH a text ID p0", "FMUTE r muted")
	s.repeat(hidden, func(i int) string { return fmt.Sprintf("FPUBLISH muted text ID p%d REPLYTO p%d", i, i-1) })
	s.do("FPUBLISH a text REPLYTO p%d", hidden)
	first := s.do("FTHREAD p0 AS r IDS")
	require.Empty(t, first.At(2).Names())
	require.Equal(t, numbered("p", 3), s.do("FTHREAD p0 AS r IDS COUNT 3 CURSOR %s", first.At(0).Text).At(2).Names())
}

func TestTheKeptOrderOfManyRepliesFollowsTheModel(t *testing.T) {
	r := newTrial(t, setting{}, 0)
	pages := []string{"FTHREAD top ORDER top COUNT 7 IDS", "FTHREAD top ORDER top COUNT 1000 IDS"}
	r.each(1, "FPUBLISH ann text ID top")
	r.each(300, "FPUBLISH fan# text ID r# REPLYTO top")
	r.reads(pages...)
	for _, writes := range [][]string{
		{"FREACT bob r200 like", "FREACT cat r200 like", "FREACT bob r9 like"},
		{"FPUBLISH bob text ID new REPLYTO top", "FREACT cat new like", "FPUBLISH bob text ID below REPLYTO r200"},
		{"FUNREACT bob r9 like", "FDEL r200 r1"},
		{"FPUBLISH bob text ID old REPLYTO top AT 1700000000000"},
	} {
		r.each(1, writes...)
		r.reads(pages...)
	}
	r.each(100, "FREACT dan r1# like")
	r.reads(pages...)
}
