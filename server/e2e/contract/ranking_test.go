package contract

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/server/model/msg"
)

func TestRankingRefusesBadOptionsAndThosePastALimit(t *testing.T) {
	s := start(t, setting{})
	s.run("FPUBLISH ann text ID p", "FFOLLOW bob ann")
	repeated := func(n int, option string) msg.Command { return line("FRANK bob %s", strings.Repeat(option+" ", n)) }
	scored := func(bytes int) msg.Command { return line("FRANK bob SCORE").With(fmt.Sprintf("%*s", bytes, "age")) }
	for _, command := range []msg.Command{repeated(100, "FROM ann"), repeated(100, "PARAM w 1"), repeated(19, "FROM ann WINDOW 5000"), scored(4096)} {
		require.Equal(t, []string{"p"}, s.accepted(command, s.send(command)).At(1).Names())
	}
	for cause, command := range map[string]msg.Command{
		"FROM may be given at most 100":  repeated(101, "FROM ann"),
		"PARAM may be given at most 100": repeated(101, "PARAM w 1"),
		"at most 100000":                 repeated(20, "FROM ann WINDOW 5000"),
		"at most 4096 bytes":             scored(4097),
		"character 5":                    line("FRANK bob SCORE age+*2"),
		"character 1":                    line("FRANK bob SCORE").With(""),
		"PARAM must be a number":         line("FRANK bob SCORE w PARAM w nan"),
		"PARAM needs a value":            line("FRANK bob SCORE w PARAM w"),
		"is an input":                    line("FRANK bob SCORE age PARAM age 1"),
		"PERFEED":                        line("FRANK bob PERFEED 0"),
		"no cursor":                      line("FEXPLAIN bob p CURSOR x"),
		"unknown option":                 line("FEXPLAIN bob p SIDEWAYS"),
		"id must be":                     line("FVIEWED bob").With(""),
	} {
		s.refuses("ERR", cause, command)
	}
}

func TestANewcomersCursorOutlastsTheirFirstWrite(t *testing.T) {
	s := start(t, setting{})
	s.times(4, "FPUBLISH ann text ID p# TO news")
	cursor := s.do("FRANK new FROM news UNVIEWED COUNT 1").At(0).Text
	s.refuses("RELOAD", "", line("FRANK other CURSOR %s", cursor))
	s.is("2", "FVIEWED new p4 p2 p2 absent")
	s.lists("p3 p1", "FRANK new IDS CURSOR %s", cursor)
	s.run("FRETAG p3")
	s.lists("p1", "FRANK new IDS CURSOR %s", cursor)
}

func TestViewsAreDurableCountedAndErased(t *testing.T) {
	const views = 2000
	s := start(t, setting{})
	s.run("FFOLLOW bob ann")
	s.times(views+1, "FPUBLISH ann text ID p#")
	s.is(fmt.Sprint(views), "FVIEWED bob %s", countdown("p", views, 1))
	s.losePower()
	s.activate("bob")
	s.do("FRANK bob COUNT 1000")
	before := s.node.Engine.Feeds.Memory.Stats(0).InboxBytes
	s.lists(fmt.Sprint("p", views+1), "FRANK bob UNVIEWED IDS")
	require.GreaterOrEqual(t, s.node.Engine.Feeds.Memory.Stats(0).InboxBytes, before+8*views)
	s.run("FERASE bob", "FFOLLOW bob ann")
	require.Len(t, s.all("FRANK bob UNVIEWED IDS COUNT 1000"), 500)
}

// Memory keeps a few kinds and labels ready for ranking, and small counts. The rest must score the same.
func TestAnExpressionMayNameAnyNumberOfKindsAndLabels(t *testing.T) {
	const names = 40
	s := start(t, setting{})
	s.run("FFOLLOW bob ann", "FPUBLISH ann text ID p LABEL l1 LABEL l40")
	s.times(names, "FREACT fan p k#")
	var terms []string
	for i := 1; i <= names; i++ {
		terms = append(terms, fmt.Sprintf("count('k%d')+100*has('l%[1]d')", i))
	}
	score := func() string {
		return s.do("FRANK bob SCORE %s", strings.Join(terms, "+")).At(1, 0, 4).Field("score").Text
	}
	require.Equal(t, "240", score())
	s.run("FREACT bob p k1", "FREACT bob p k40")
	require.Equal(t, "242", score())
	s.run("FRETAG p LABEL l2 LABEL l3 LABEL l39")
	require.Equal(t, "342", score())
}

func TestExplainGivesTheInputsOfAScore(t *testing.T) {
	s := start(t, setting{})
	s.run("FFOLLOW bob ann", "FPUBLISH ann text ID p LABEL media", "FPUBLISH cat text ID secret AUDIENCE followers", "FREACT bob p like", "FREACT cat p like")
	s.advance(time.Minute)
	got := s.do("FEXPLAIN bob p SCORE count('like')*w-age*has('media') PARAM w 100")
	require.Equal(t, "shown", got.At(0).Text)
	require.Equal(t, `[age 60 behind 0 prediction 1 affinity 1 engagement 2 following 1 isreply 0 isrepost 0 "count(\"like\")" 2 "has(\"media\")" 1 score 140 place 1]`, got.At(2).String())
	got = s.do("FEXPLAIN bob secret FROM cat")
	require.Equal(t, "private nil", got.At(0).Text+" "+got.At(2).String())
}

// A row has room for small counts of the first few kinds, and a summary for the rest.
func TestAScoreFollowsACountAsItGrows(t *testing.T) {
	s := start(t, setting{})
	s.run("FFOLLOW bob ann", "FPUBLISH cat text ID p LABEL media", "FREPOST ann p", "FREACT fan p save")
	for likes := range 35 {
		for range 2 {
			got := s.do("FRANK bob SCORE count('like')+100*count('save')+1000*has('media')")
			require.Equal(t, fmt.Sprint(1100+likes), got.At(1, 0, 4).Field("score").Text)
		}
		s.do("FREACT fan%d p like", likes)
	}
	s.do("FRETAG p")
	require.Equal(t, "35", s.do("FRANK bob SCORE count('like')+1000*has('media')").At(1, 0, 4).Field("score").Text)
}

func TestAFeedThatWasCostlyToDrawOnStaysExact(t *testing.T) {
	r := newTrial(t, setting{}, 1)
	r.each(1, "FMUTE ann spam", "FMUTE ann brief EX 60", "FFILTER ann WORD rude", "FPRIVATE shy yes", "FPUBLISH star text ID hit",
		"FPUBLISH a text ID root AUDIENCE mentioned MENTION b", "FPUBLISH a text ID elsewhere",
		"FPUBLISH b text ID inherits REPLYTO root TO tag", "FPUBLISH shy text TO tag", "FPUBLISH banned text TO tag", "FSUSPEND banned",
		"FPUBLISH a text ID down TO tag", "FTAKEDOWN down", "FPUBLISH a rude ID rude TO tag", "FPUBLISH brief text TO tag",
		"FPUBLISH c text TO tag AUDIENCE followers", "FPUBLISH d text TO tag AUDIENCE list close",
		"FREPOST tag hit", "FSUSPEND star")
	r.each(8, "FPUBLISH a text ID old# TO tag")
	r.each(300, "FPUBLISH spam x TO tag AUDIENCE followers")
	read := func() {
		for _, user := range []string{"ann", "newcomer"} {
			for _, options := range []string{"WINDOW 3", "WINDOW 100", "WINDOW 1", "WINDOW 100", "WITH rare"} {
				r.reads(fmt.Sprintf("FRANK %s NOHOME FROM tag IDS COUNT 100 %s", user, options))
			}
		}
	}
	for _, write := range []string{
		"FPUBLISH a text TO tag", "FPUBLISH b text TO tag LABEL rare AT 1700000000001", "FDEL old3", "FRETAG root", "FPRIVATE shy no", "FUNSUSPEND banned",
		"FUNSUSPEND star", "FREINSTATE down", "FEDIT rude polite", "FFOLLOW ann c", "FLISTADD d close ann", "FRETAG elsewhere TO tag",
		"FRETAG old1 TO tag LABEL rare", "FRETAG old2", "FBLOCK b ann", "FUNBLOCK b ann", "FERASE b",
	} {
		read()
		r.each(1, write)
	}
	read()
	r.pass(2 * time.Minute)
	read()
}

func TestAScriptPaysForCompilingAnExpression(t *testing.T) {
	s := start(t, setting{})
	const loop = `for i = 1, tonumber(ARGV[1]) do redis.pcall(ARGV[2], 'ann', 'SCORE', ARGV[3] .. i) end return 1`
	for _, command := range []string{"FRANK", "FTOP"} {
		script := func(calls string) msg.Command {
			return line("EVAL").With(loop, "0", calls, command, strings.Repeat("1+", 2000)+"absent")
		}
		require.EqualValues(t, 1, s.send(script("10")).Int)
		s.refuses("ERR", "passed its budget", script("100"))
	}
}
