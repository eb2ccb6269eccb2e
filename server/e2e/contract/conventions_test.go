package contract

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestReadingAnUnknownNameStoresNothing(t *testing.T) {
	s := start(t, setting{})
	s.do("FPUBLISH a text ID p")
	before := s.do("FEXPORT 0").Text
	require.Contains(t, before, `{"type":"account","user":"a"}`)
	s.run(
		"FTIMELINE x", "FTIMELINE x LIST x", "FPOSTS x AS x", "FREPLIES x AS x", "FGET x", "FCOUNTS x", "FFOLLOWING x", "FFOLLOWERS x",
		"FMUTED x", "FBLOCKED x", "FRELATION x y", "FSTATS x", "FLISTS x", "FLISTS x x", "FUNREAD x", "FUNREAD x NOTIFICATIONS",
		"FEXPLAIN x p", "FCHANGES x "+s.newest("x"), "FREACTORS x x", "FREACTED x x", "FRANK x", "FNOTIFICATIONS x",
		"FVIEW x 2 x p", "FINSPECT x", "FTHREAD x AS x", "FQUOTES x AS x", "FMENTIONS x", "FPOSTS x PINNED", "FREQUESTS x",
		"FFILTERS x", "FACTORS x x x", "FUNREAD x LIST x WITH x",
	)
	require.Equal(t, before, s.do("FEXPORT 0").Text)
}

// Client libraries hide these differences, so the test reads the wire itself.
func TestOnlyMapsAndNilDifferBetweenProtocols(t *testing.T) {
	s := start(t, setting{})
	s.run("FFOLLOW r a", "FPUBLISH a text ID 1", "FREACT r 1 like")
	resp2, resp3 := s.node.Dial(), s.node.Dial()
	resp3.Do("HELLO", "3")
	for _, read := range []string{"FGET 1 2", "FCOUNTS 1 2", "FTIMELINE r WITHCOUNTS", "FRANK r", "FRELATION r a", "FFOLLOWING r", "FEXPLAIN r 1"} {
		resp3.Expect(read, resp2.Do(strings.Fields(read)...).String())
	}
	const stats = "[followers :1 following :0 posts :1 active :0 delivery push received :0 requests :0 private :0 suspended :0]"
	resp2.Expect("FSTATS a", stats)
	resp3.Expect("FSTATS a", "%"+stats)
	require.Equal(t, byte('_'), resp3.Do("FGET", "2").Items[0].Kind)
	require.Equal(t, byte('$'), resp3.Do("FPUBLISH", "a", "text").Kind, "a made id is a string")
}

// 2^(-age/HALFLIFE) is 0 as a float for all of these but the newest.
func TestARankingKeepsItsOrderWhenPostsAreYearsApart(t *testing.T) {
	s := startReading(t, "a")
	s.do("FPUBLISH a text ID new")
	s.do("FPUBLISH a text ID oldest AT %d", s.ms(-4000*day))
	s.do("FPUBLISH a text ID scored AT %d", s.ms(-2001*day))
	s.do("FPUBLISH a text ID plain AT %d", s.ms(-2000*day))
	s.do("FSCORE scored 32")
	s.lists("new scored plain oldest", "FRANK r IDS")
	require.Equal(t, "[score -7999]", s.do("FRANK r").At(1, 1, 4).String())
}
