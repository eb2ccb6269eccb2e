package contract

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/server/model/checker"
	"feedline/server/model/msg"
)

// These tests put a write in the middle of other work: a cold read, a transaction or a sweep.

// transaction runs commands in one MULTI. They must succeed.
func (w wire) transaction(lines ...string) []msg.Reply {
	w.t.Helper()
	commands := make([]msg.Command, len(lines))
	for i, text := range lines {
		commands[i] = strings.Fields(text)
	}
	replies := checker.SendAll(w.t.Context(), w.client.TxPipeline(), commands)
	for i, got := range replies {
		w.accepted(commands[i], got)
	}
	return replies
}

func TestAnIdleReaderMustReloadAfterTheirSourcesChange(t *testing.T) {
	for _, change := range []string{"FFOLLOW r b", "FUNFOLLOW r a", "FMUTE r a", "FBLOCK a r", "FERASE a"} {
		t.Run(change, func(t *testing.T) {
			s := start(t, setting{activeWindow: time.Hour})
			s.run("FFOLLOW r a", "FPUBLISH a text", "FPUBLISH b text")
			cursor := s.newest("r")
			s.advance(day)
			s.eventually("r is idle", func() bool { return s.do("FSTATS r").Field("active").Int == 0 })
			s.do("%s", change)
			s.refuses("RELOAD", "follows or filters", line("FCHANGES r %s", cursor))
		})
	}
}

// A page that was read from the old follows must not carry a cursor from after the new one.
func TestAFollowDuringAColdReadIsOnThePageOrForcesAReload(t *testing.T) {
	const rounds, feeds = 8, 20_000 // enough feeds that loading them outlasts a write
	s := start(t, setting{})
	for some := range slices.Chunk(numbered("f", feeds), 10_000) {
		s.do("FFOLLOW r %s", strings.Join(some, " "))
	}
	for round := range rounds {
		s.do("FPUBLISH new%[1]d text ID p%[1]d", round)
		s.losePower()
		reader := s.node.Dial()
		reader.Send("FTIMELINE", "r", "IDS", "COUNT", "1")
		s.eventually("the read has begun", func() bool { return s.do("FSTATS r").Field("active").Int == 1 })
		s.do("FFOLLOW r new%d", round)
		if page := reader.Receive(); page.Items[2].String() != fmt.Sprintf("[p%d]", round) {
			s.refuses("RELOAD", "follows or filters", line("FCHANGES r %s", page.Items[1].Text))
		}
	}
}

func TestCountsChangedAroundAReadInATransactionAreStored(t *testing.T) {
	s := start(t, setting{})
	s.run("FPUBLISH a text ID p", "FPUBLISH a text ID q", "FPUBLISH a text ID once")
	replies := s.transaction(
		"FREACT b p like", "FREACT b q like", "FREACT b once like", "FCOUNTS p q once",
		"FREACT c p like", "FREPOST c p", "FUNREACT b q like", "FCOUNTS p q once",
		"FPUBLISH d text REPLYTO p",
	)
	require.Equal(t, "[[like 1] [like 1] [like 1]]", replies[3].String())
	require.Equal(t, "[[like 2 reposts 1] [] [like 1]]", replies[7].String())
	const final = "[[like 2 replies 1 reposts 1] [] [like 1]]"
	s.is(final, "FCOUNTS p q once")
	s.losePower()
	s.is(final, "FCOUNTS p q once")
}

func TestEditsOfAMuchRepostedPostShareOneSweepThatMissesNoRepost(t *testing.T) {
	const reposts, pastFirstStep = 2000, 100
	s := start(t, setting{})
	s.do("FPUBLISH a first ID p")
	s.repeat(reposts, func(i int) string { // over a day apart, so that none is a duplicate
		return fmt.Sprintf("FREPOST u%d p ID copy%[1]d AT %d", i, s.ms(time.Duration(i-reposts)*(day+time.Hour)))
	})
	s.run("FFOLLOW r "+strings.Join(numbered("u", reposts), " "), "FFOLLOW early u"+strconv.Itoa(pastFirstStep))

	early := s.newest("early")
	s.do("FEDIT p second")
	s.eventually("the sweep is under way", func() bool { return len(s.do("FCHANGES early %s", early).At(1).Items) > 0 })
	replies := s.transaction("FTIMELINE r", "FEDIT p third", "FEDIT p last", "INFO feeds")
	require.Regexp(t, `sweep_backlog:[01]\s`, replies[3].Text)
	s.losePower()
	s.awaitSweeps()

	heard := map[string]bool{}
	for _, event := range s.changes(replies[0].At(1).Text) {
		heard[event] = true
	}
	for _, want := range numbered("edit copy", reposts) {
		require.True(t, heard[want], want)
	}
	require.Equal(t, "last", s.do("FGET copy%d", reposts).At(0, 3).Text)
}
