package contract

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAPostHasAtMost100MentionsAnd32Labels(t *testing.T) {
	s := start(t, setting{})
	for option, limit := range map[string]int{"MENTION": 100, "LABEL": 32} {
		full := strings.Join(numbered(option+" x", limit), " ")
		for _, write := range []string{"FPUBLISH a text ID " + option, "FRETAG " + option} {
			s.refuses("ERR", strconv.Itoa(limit), line("%s %s %s extra", write, full, option))
			s.do("%s %s", write, full)
		}
	}
	s.lists("MENTION", "FMENTIONS x100")
	s.lists("LABEL", "FPOSTS a WITH x32")
}

func TestAFeedHasAtMost100Pins(t *testing.T) {
	s := start(t, setting{})
	s.times(102, "FPUBLISH a text ID p#")
	s.times(100, "FPIN a p#")
	s.refuses("ERR", "100", line("FPIN a p101"))
	s.is("0", "FPIN a p1")
	s.run("FUNPIN a p1", "FPIN a p101", "FDEL p2", "FPIN a p102")
	require.Equal(t, "["+countdown("p", 102, 3)+"]", s.do("FPOSTS a PINNED IDS").At(2).String())
}

func TestAUserHasAtMost1000Filters(t *testing.T) {
	s := start(t, setting{})
	s.times(999, "FFILTER r WORD word#")
	s.do("FFILTER r LABEL timed EX 60")
	s.refuses("ERR", "filters", line("FFILTER r LABEL extra"))
	s.is("0", "FFILTER r WORD word1")
	s.advance(time.Minute)
	s.is("1", "FFILTER r LABEL extra")
	require.Len(t, s.do("FFILTERS r").Items, 1000)
}

func TestAThreadsPathIsCutAt1000(t *testing.T) {
	s := start(t, setting{})
	s.do("FPUBLISH a text ID p0")
	s.repeat(1000, func(i int) string { return fmt.Sprintf("FPUBLISH a text ID p%d REPLYTO p%d", i, i-1) })
	require.Equal(t, append([]string{"p0"}, numbered("p", 999)...), s.do("FTHREAD p999 IDS").At(1).Names())
	require.Equal(t, numbered("p", 1000), s.do("FTHREAD p1000 IDS").At(1).Names())
	require.Equal(t, numbered("p", 1000), s.all("FTHREAD p0 IDS COUNT 300"))
}
