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
	for _, narrow := range []string{"FRETAG top AUDIENCE mentioned", "FPRIVATE b yes", "FSUSPEND b"} {
		s := start(t, setting{})
		s.run("FFOLLOW r tag", "FFOLLOW b a", "FPUBLISH a text ID top AUDIENCE followers MENTION r")
		s.times(600, "FPUBLISH b text REPLYTO top")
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

func TestErasingAListsOwnerBeforeThePollGivesAReload(t *testing.T) {
	for name, secret := range map[string]string{"a reply that inherits the list": "b text REPLYTO top", "a post for the list": "a text AUDIENCE list close"} {
		for _, members := range []string{"b", "b r"} {
			t.Run(name+" of "+members, func(t *testing.T) {
				s := start(t, setting{})
				s.run("FLISTADD a close "+members, "FFOLLOW r tag", "FPUBLISH a text ID top AUDIENCE list close")
				s.do("FPUBLISH %s ID secret TO tag", secret)
				cursor := s.newest("r")
				s.run("FDEL secret", "FERASE a")
				s.awaitSweeps()
				s.refuses("RELOAD", "first page", line("FCHANGES r %s", cursor))
			})
		}
	}
}

func TestAPostForAListLeavesTheScreenWithItsAuthor(t *testing.T) {
	s := start(t, setting{})
	s.run("FLISTADD a close r", "FFOLLOW r tag", "FPUBLISH a text ID secret AUDIENCE list close TO tag")
	s.lists("secret", "FTIMELINE r")
	live, cursor := s.subscribe("timeline:r"), s.newest("r")
	s.do("FERASE a")
	require.Equal(t, "reload", live.next().Payload)
	s.refuses("RELOAD", "first page", line("FCHANGES r %s", cursor))
}

func TestTheNextOwnerOfANameHearsNoIDThatWasForTheLast(t *testing.T) {
	s := start(t, setting{})
	s.run("FPUBLISH a text ID top AUDIENCE mentioned MENTION b MENTION r", "FPUBLISH r text ID between REPLYTO top")
	s.run("FPUBLISH b text ID secret REPLYTO between TO tag", "FERASE r", "FFOLLOW r a tag")
	s.awaitSweeps()
	s.hearsNoDelete("FDEL secret")
}

// The erasure's sweep is still deleting the last owner's posts when the name is followed again.
func TestFollowingANameThatIsBeingErasedTellsNoID(t *testing.T) {
	for name, c := range map[string]struct{ author, private, audience string }{
		"posts for followers":          {"c", "no", "AUDIENCE followers"},
		"a private account's posts":    {"c", "yes", ""},
		"the last owner's own letters": {"r", "no", "AUDIENCE mentioned"},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, setting{})
			s.do("FPRIVATE %s %s", c.author, c.private)
			s.times(500, "FPUBLISH "+c.author+" text "+c.audience)
			s.hearsNoDelete("MULTI", "FERASE "+c.author, "FFOLLOW r a "+c.author, "EXEC")
		})
	}
}

func TestJoiningTheAudienceOfARemovedPostTellsNoID(t *testing.T) {
	for _, remove := range []string{"FTAKEDOWN secret", "FSUSPEND c"} {
		s := start(t, setting{})
		s.run("FPUBLISH c text ID secret AUDIENCE followers", remove, "FFOLLOW r a c")
		s.hearsNoDelete("FDEL secret")
	}
}

// hearsNoDelete checks what r, who must end up following a, is told of some writes, live and in polls.
func (s *site) hearsNoDelete(writes ...string) {
	s.t.Helper()
	live, cursor := s.subscribe("timeline:r"), s.newest("r")
	s.run(writes...)
	if s.send(line("FCHANGES r %s", cursor)).Code() == "RELOAD" {
		cursor = s.newest("r")
	}
	s.awaitSweeps()
	s.do("FPUBLISH a text ID last")
	for _, event := range slices.Concat(live.until("post last"), s.changes(cursor)) {
		require.NotContains(s.t, event, "delete")
	}
}

func TestARestoredDeletedPostsListStillGuardsItsReplies(t *testing.T) {
	s := start(t, setting{})
	s.run("FLISTADD a close b r", "FFOLLOW r a b", "FDEL top")
	s.do(`FRESTORE {"type":"post","id":"top","author":"a","time":1700000000000,"audience":"list","list":"close","deleted":true}`)
	s.do(`FRESTORE {"type":"post","id":"secret","author":"b","time":1700000000001,"replyto":"top","replyto_author":"a","audience":"inherited","audienceof":"top"}`)
	s.lists("secret", "FTIMELINE r")
	cursor := s.newest("r")
	s.do("FLISTREM a close r")
	s.lists("", "FTIMELINE r")
	s.refuses("RELOAD", "first page", line("FCHANGES r %s", cursor))
}

func TestAReplyThatOnlyItsAuthorMaySeeIsNotNamedToThoseAboveIt(t *testing.T) {
	s := start(t, setting{})
	s.run("FFOLLOW b a", "FFOLLOW r a b", "FPUBLISH a text ID top AUDIENCE followers", "FPUBLISH r text ID mine REPLYTO top",
		"FPUBLISH b text ID answer REPLYTO mine", "FERASE a", "FPUBLISH b text ID secret REPLYTO answer")
	s.awaitSweeps()
	s.seenBy("b", "secret", "b r")
	live := s.subscribe("timeline:r")
	s.run("FDEL secret", "FPUBLISH b text ID last")
	require.NotContains(t, live.until("post last"), "delete secret")
}
