package contract

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOnlyItsAudienceHearsThatAPostWasDeleted(t *testing.T) {
	for name, c := range map[string]struct{ audience, secret, admit string }{
		"a reply to a direct message": {"FPUBLISH a text ID top AUDIENCE mentioned MENTION b", "b text REPLYTO top", "FRETAG top MENTION b MENTION r"},
		"a reply to close friends":    {"FPUBLISH a text ID top AUDIENCE list close", "b text REPLYTO top", "FLISTADD a close r"},
		"a private account's post":    {"FPRIVATE c yes", "c text TO tag", "FACCEPT c r"},
	} {
		for _, admitted := range []bool{false, true} {
			s := start(t, setting{})
			s.run("FLISTADD a close b", c.audience, "FFOLLOW r a b c tag")
			if s.do("FPUBLISH %s ID secret", c.secret); admitted {
				s.do("%s", c.admit)
			}
			s.awaitSweeps()
			live, cursor := s.subscribe("timeline:r"), s.newest("r")
			s.run("FDEL top secret", "FPUBLISH a text ID last")
			for _, heard := range [][]string{live.until("post last"), s.changes(cursor)} {
				require.Equal(t, admitted, slices.Contains(heard, "delete secret"), "%s: %v", name, heard)
			}
		}
	}
}

// The sweep that has readers reload is still on earlier posts when the last is deleted.
func TestAPostThatIsDeletedJustAfterItsAudienceNarrowsDoesNotStayOnScreen(t *testing.T) {
	for _, narrow := range []string{"FRETAG top AUDIENCE mentioned", "FPRIVATE b yes"} {
		s := start(t, setting{})
		s.run("FFOLLOW r tag", "FFOLLOW b a", "FPUBLISH a text ID top AUDIENCE followers MENTION r")
		s.times(300, "FPUBLISH b text REPLYTO top")
		s.run("FPUBLISH b text ID reply REPLYTO top TO tag", "FPUBLISH b text ID plain TO tag")
		s.awaitSweeps()
		s.lists("plain reply", "FTIMELINE r")
		cursor := s.newest("r")
		s.run("MULTI", narrow, "FDEL reply plain", "EXEC")
		s.refuses("RELOAD", "first page", line("FCHANGES r %s", cursor))
	}
}

func TestDeletingTheTopReplyBetweenPagesLosesNoOther(t *testing.T) {
	s := start(t, setting{})
	s.run("FPUBLISH a text ID root", "FPUBLISH a text ID liked REPLYTO root", "FREACT u liked like", "FPUBLISH a text ID best REPLYTO root")
	s.times(2, "FPUBLISH a text ID below# REPLYTO best")
	first := s.do("FTHREAD root ORDER top IDS COUNT 2")
	require.Equal(t, []string{"best", "below1"}, first.At(2).Names())
	s.do("FDEL best")
	require.Equal(t, []string{"below2", "liked"}, s.do("FTHREAD root ORDER top IDS COUNT 2 CURSOR %s", first.At(0).Text).At(2).Names())
}

func TestErasingAPrivateAccountTellsOutsidersNoID(t *testing.T) {
	s := start(t, setting{})
	s.run("FPRIVATE c yes", "FFOLLOW r a tag", "FPUBLISH c text TO tag ID secret")
	s.awaitSweeps()
	live := s.subscribe("timeline:r")
	s.run("FERASE c", "FPUBLISH a text ID last")
	require.NotContains(t, live.until("post last"), "delete secret")
}
