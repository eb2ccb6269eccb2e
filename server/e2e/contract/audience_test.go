package contract

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/server/model/msg"
)

// Each test here is a way in which a restricted post could reach the wrong person.

// seenBy checks who of some viewers may see a post. "-" is the public.
func (w wire) seenBy(want, id, viewers string) {
	w.t.Helper()
	sighted := slices.DeleteFunc(strings.Fields(viewers), func(viewer string) bool {
		read := msg.View(viewer, id)
		if viewer == "-" {
			read = line("FGET %s", id)
		}
		return w.accepted(read, w.send(read)).At(0).Kind == msg.Nil
	})
	require.Equal(w.t, want, strings.Join(sighted, " "), "who may see %s", id)
}

func TestAnOutsiderCannotListFetchOrLikeAnONLYPost(t *testing.T) {
	s := start(t, setting{})
	s.run("FFOLLOW amy fo:bob", "FPUBLISH bob s ID a TO fo:bob ONLY")
	s.lists("", "FPOSTS fo:bob AS eve")
	s.lists("", "FPOSTS fo:bob")
	s.lists("a", "FPOSTS fo:bob AS amy")
	s.seenBy("bob amy", "a", "bob amy eve -")
	s.is("[nil]", "FCOUNTS a")
	s.refuses("NOPOST", "", line("FREACT eve a like"))
}

// Mastodon 3964.
func TestAReplyToARestrictedPostIsKeptToItsAudience(t *testing.T) {
	const all = "bob amy cy eve -"
	s := start(t, setting{})
	s.run("FFOLLOW amy fo:bob", "FFOLLOW cy fo:bob", "FFOLLOW eve amy", "FPUBLISH bob s ID a TO fo:bob ONLY",
		"FPUBLISH amy s ID b REPLYTO a MENTION eve", "FPUBLISH cy s ID c REPLYTO b")
	s.seenBy("bob amy cy", "b", all)
	s.lists("", "FTIMELINE eve")

	s.do("FRETAG a AUDIENCE mentioned")
	s.seenBy("bob amy", "b", all)
	s.seenBy("bob amy cy", "c", all)
	s.do("FDEL a")
	s.seenBy("bob amy", "b", all)
	s.do("FERASE bob")
	s.seenBy("amy", "b", all)
	s.seenBy("cy", "c", all)
}

func TestADirectMessageDoesNotReachItsRecipientsFollowers(t *testing.T) {
	s := start(t, setting{})
	s.run("FFOLLOW fan amy ben", "FPUBLISH ben s ID dm MENTION amy AUDIENCE mentioned")
	s.seenBy("ben amy", "dm", "ben amy fan -")
	s.lists("", "FTIMELINE fan")
	s.lists("dm", "FMENTIONS amy DIRECT")
}

// Pixelfed 4304.
func TestABlockEndsACloseFriendshipForGood(t *testing.T) {
	s := start(t, setting{})
	s.run("FLISTADD bo friends cy", "FFOLLOW cy bo", "FPUBLISH bo s ID old AUDIENCE list friends")
	s.lists("old", "FTIMELINE cy")
	s.run("FBLOCK bo cy", "FUNBLOCK bo cy", "FFOLLOW cy bo", "FPUBLISH bo s ID new AUDIENCE list friends")
	s.lists("", "FTIMELINE cy")
	s.is("[]", "FLISTS bo friends")
}

func TestPuttingAFeedInAListGrantsNothing(t *testing.T) {
	s := start(t, setting{})
	s.run("FPUBLISH ann s TO friends:ann ONLY", "FPUBLISH ann s AUDIENCE followers", "FPUBLISH ann open ID open",
		"FLISTADD zed l friends:ann ann")
	s.lists("open", "FTIMELINE zed LIST l")
	s.do("FPRIVATE ann yes")
	s.lists("", "FTIMELINE zed LIST l")
}

func TestANamesNextOwnerInheritsNothing(t *testing.T) {
	s := start(t, setting{})
	s.run("FFOLLOW vic vic", "FFOLLOW fan vic", "FLISTADD ann friends vic", "FPUBLISH ann s ID dm MENTION vic AUDIENCE mentioned",
		"FPUBLISH ann s ID close AUDIENCE list friends", "FPUBLISH ann s ID sent TO vic ONLY")
	for _, id := range []string{"dm", "close", "sent"} {
		s.seenBy("vic", id, "vic")
	}
	s.run("FERASE vic", "FFOLLOW vic vic", "FPUBLISH vic s ID mine AUDIENCE followers", "FPUBLISH ann s ID fresh MENTION vic AUDIENCE mentioned")
	for range 2 {
		s.is("[nil nil nil]", "FVIEW vic 3 dm close sent")
		s.lists("fresh", "FMENTIONS vic")
		s.lists("mine", "FTIMELINE vic")
		s.seenBy("vic", "mine", "vic fan")
		s.restart()
	}
}

func TestABookmarkShowsNothingAcrossABlock(t *testing.T) {
	s := start(t, setting{})
	s.run("FPUBLISH ann first ID p", "FREACT zed p bookmark PRIVATE NOTIFY")
	s.lists("p", "FREACTED zed bookmark")
	s.lists("", "FREACTED zed bookmark AS ann")
	s.lists("", "FREACTORS p bookmark")
	s.lists("", "FNOTIFICATIONS ann")
	s.is("[[]]", "FCOUNTS p")
	s.run("FBLOCK ann zed", "FEDIT p second")
	s.lists("", "FREACTED zed bookmark")
	s.seenBy("-", "p", "zed -")
}

func TestAnExpiredPostGoesAtItsMomentAndSubscribersAreTold(t *testing.T) {
	s := startReading(t, "a b")
	s.run("FPUBLISH c text ID p", "FPUBLISH a text ID story QUOTE p EX 60", "FPIN a story")
	live, cursor := s.subscribe("timeline:r"), s.newest("r")
	s.advance(time.Minute - time.Millisecond)
	s.lists("story", "FTIMELINE r")
	require.Equal(t, fmt.Sprint(s.ms(time.Millisecond)), s.do("FGET story").At(0, 4).Field("expires").String())
	s.advance(time.Millisecond)
	s.lists("", "FTIMELINE r")
	s.lists("", "FPOSTS a PINNED")
	s.refuses("NOPOST", "story", line("FREPOST b story"))
	live.until("delete story")
	s.awaitSweeps()
	s.is("[[]]", "FCOUNTS p")
	require.Contains(t, s.changes(cursor), "delete story")
}

func TestMakingAPostPublicTakesAPrivateAccountsReplyFromNobodyInTheConversation(t *testing.T) {
	s := start(t, setting{})
	s.run("FFOLLOW fan cy", "FPRIVATE cy yes", "FFOLLOW r tag", "FFOLLOW eve tag", "FPUBLISH r s ID a AUDIENCE mentioned MENTION amy MENTION cy",
		"FPUBLISH amy s ID b REPLYTO a", "FPUBLISH cy s ID c REPLYTO b TO tag")
	s.seenBy("r amy cy", "c", "r amy cy fan eve -")
	s.do("FRETAG a AUDIENCE public")
	s.seenBy("r amy cy fan", "c", "r amy cy fan eve -")

	s.awaitSweeps()
	cursor, outsiders := s.newest("r"), s.newest("eve")
	s.do("FDEL c")
	require.Equal(t, []string{"delete c"}, s.changes(cursor))
	require.Empty(t, s.do("FCHANGES eve %s", outsiders).At(1).Items)
}
