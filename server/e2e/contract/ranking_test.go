package contract

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/server/model"
)

func TestRankingRefusesBadOptionsAndThosePastALimit(t *testing.T) {
	s := start(t, setting{})
	s.run("FPUBLISH ann text ID p", "FFOLLOW bob ann")
	repeated := func(n int, option string) model.Command { return line("FRANK bob %s", strings.Repeat(option+" ", n)) }
	scored := func(bytes int) model.Command { return line("FRANK bob SCORE").With(fmt.Sprintf("%*s", bytes, "age")) }
	for _, command := range []model.Command{repeated(100, "FROM ann"), repeated(100, "PARAM w 1"), repeated(19, "FROM ann WINDOW 5000"), scored(4096)} {
		require.Equal(t, []string{"p"}, s.accepted(command, s.send(command)).At(1).Names())
	}
	for cause, command := range map[string]model.Command{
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
