package contract

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// trending has three posts in #go, the oldest most liked, and one in #art.
func trending(t *testing.T) *site {
	s := start(t, setting{})
	s.run("FPUBLISH ann x ID a TO #go", "FPUBLISH bob x ID b TO #go", "FPUBLISH cat x ID c TO #go", "FPUBLISH dan x ID d TO #art",
		"FREACT u1 a like", "FREACT u2 a like", "FREPOST u1 b ID r")
	s.lists("a b c", "FTOP #go COUNT 1")
	s.is("[[#go 3 0] [#art 1 0]]", "FTRENDS #")
	return s
}

func TestWhatIsWithdrawnLeavesTopPostsAndTrendsAtOnce(t *testing.T) {
	for withdraw, restore := range map[string]string{
		"FDEL d": "", "FERASE dan": "", "FTAKEDOWN d": "FREINSTATE d", "FSUSPEND dan": "FUNSUSPEND dan", "FPRIVATE dan yes": "FPRIVATE dan no",
		"FRETAG d": "FRETAG d TO #art", "FRETAG d TO #art AUDIENCE followers": "FRETAG d TO #art AUDIENCE public", "FRETAG d TO #art ONLY": "",
	} {
		s := trending(t)
		s.lists("d", "FTOP #art")
		s.do("%s", withdraw)
		s.lists("", "FTOP #art")
		s.is("[[#go 3 0]]", "FTRENDS #")
		if restore != "" {
			s.do("%s", restore)
			s.lists("d", "FTOP #art")
			s.is("[[#go 3 0] [#art 1 0]]", "FTRENDS #")
		}
	}
}

func TestTopPostsAndTrendsFollowTheClock(t *testing.T) {
	s := trending(t)
	s.advance(day)
	s.run("FPUBLISH ann x ID e TO #art EX 60", "FPUBLISH ann x ID f TO #go", "FPUBLISH ann x ID g TO #go")
	s.lists("a b g f c", "FTOP #go")
	s.advance(time.Millisecond)
	s.lists("g f", "FTOP #go")
	s.lists("a b g f c", "FTOP #go SINCE 604800")
	s.is("[[#art 1 1] [#go 1 3]]", "FTRENDS #")
	s.is("[[#go 3 0]]", "FTRENDS # SINCE 604800 COUNT 1")
	s.advance(time.Minute)
	s.is("[[#go 1 3]]", "FTRENDS #")
	s.is("[]", "FTRENDS #a")
	s.lists("", "FTOP #art")
}

func TestTopPostsAreThoseThatTheViewerIsShown(t *testing.T) {
	s := trending(t)
	s.run("FFOLLOW eve #go", "FPUBLISH cat x ID o TO #go ONLY", "FMUTE eve ann", "FBLOCK bob fay")
	s.lists("a b c", "FTOP #go")
	s.lists("b o c", "FTOP #go AS eve COUNT 1")
	s.lists("a c", "FTOP #go AS fay")
	s.lists("c b a", "FTOP #go COUNT 2 SCORE w*engagement PARAM w -1")
	s.is("-2", "EVAL return(redis.call('FTOP','#go','SCORE','-engagement')[2][3][5][2]) 0")
	s.is("[[#go 3 0] [#art 1 0]]", "EVAL return(redis.call('FTRENDS','#')) 0")
}

func TestDiscoveryIsRightAfterARestartAndCountsItsMemory(t *testing.T) {
	s := trending(t)
	for _, reopen := range []func(){s.restart, s.losePower} {
		require.Positive(t, s.gauge("discovery_bytes"))
		reopen()
		require.Zero(t, s.gauge("discovery_bytes"))
		s.lists("a b c", "FTOP #go")
		s.is("[[#go 3 0] [#art 1 0]]", "FTRENDS #")
	}
	next := s.do("FTOP #go COUNT 1").At(0).Text
	s.restart()
	s.is("[nil [b c]]", "FTOP #go IDS CURSOR %s", next)
	s.advance(time.Hour)
	s.eventually("idle views are dropped", func() bool { return s.gauge("discovery_bytes") == 0 })
}

func TestSuggestionsAndMutualsGoByFollowsThatTheUserMaySee(t *testing.T) {
	s := start(t, setting{})
	s.run("FFOLLOW me me ann", "FFOLLOW me bob", "FFOLLOW me cat", "FFOLLOW ann me bob star niche", "FFOLLOW bob star", "FFOLLOW cat star niche shy",
		"FPRIVATE shy yes", "FPRIVATE closed yes", "FFOLLOW closed secret")
	s.is("[[star 3] [niche 2] [shy 1]]", "FSUGGEST me")
	s.is("[3 [cat bob]]", "FMUTUALS me star COUNT 2")
	s.run("FFOLLOW me shy closed", "FMUTE me niche", "FSUSPEND bob")
	s.is("[[star 2]]", "FSUGGEST me")
	s.is("[0 []]", "FMUTUALS me secret")
	s.run("FACCEPT closed me", "FMUTE me cat")
	s.is("[[star 1] [secret 1]]", "FSUGGEST me")
	s.is("[1 [ann]]", "FMUTUALS me star")
	s.do("FBLOCK star me")
	s.is("[[secret 1]]", "FSUGGEST me")
	s.is("[0 []]", "FMUTUALS me star")
	s.is("[]", "FSUGGEST nobody")
	s.is("[0 []]", "FMUTUALS nobody none")
}

func TestDiscoveryRefusesBadArguments(t *testing.T) {
	s := trending(t)
	for command, cause := range map[string]string{
		"FTOP #go SINCE 604801": "SINCE", "FTRENDS # SINCE 0": "SINCE", "FTRENDS # COUNT 1001": "COUNT", "FTOP #go SCORE age+": "SCORE",
		"FTOP #go CURSOR nonsense": "cursor", "FSUGGEST ann AS bob": "unknown option", "FMUTUALS ann bob COUNT": "COUNT",
		"FTRENDS " + strings.Repeat("#", 256):                                  "prefix",
		fmt.Sprint("FTOP #go SCORE 1 CURSOR ", s.do("FTOP #go COUNT 1").At(0)): "first page",
	} {
		s.refuses("ERR", cause, line("%s", command))
	}
	s.is("[]", "FTRENDS %s", strings.Repeat("#", 255))
}
