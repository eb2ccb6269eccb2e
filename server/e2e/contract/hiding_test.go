package contract

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/server/model/msg"
)

// Each test here is a way in which a reader could get what they did not want, or miss what they did. The reader is r.

func (w wire) explains(word, id string) {
	w.t.Helper()
	require.Equal(w.t, word, w.do("FEXPLAIN r %s", id).At(0).Text, id)
}

// Damus 2140.
func TestMutingATagHidesAFriendsPostToIt(t *testing.T) {
	s := startReading(t, "a r")
	s.run("FMUTE r #tag", "FPUBLISH a text ID theirs TO #tag", "FPUBLISH r text ID own TO #tag")
	s.lists("own", "FTIMELINE r")
	s.explains("muted", "theirs")
}

// GoToSocial 501.
func TestASelfReplyInAStrangersThreadStaysOutOfHome(t *testing.T) {
	s := startReading(t, "a")
	s.run("FPUBLISH stranger text ID p", "FPUBLISH a text ID first REPLYTO p", "FPUBLISH a text ID second REPLYTO first",
		"FPUBLISH a text ID own", "FPUBLISH a text ID more REPLYTO own")
	s.lists("more own", "FTIMELINE r")
	s.explains("reply", "second")
}

// Misskey 3327.
func TestARepostOfAReplyToSomeoneBlockedIsHidden(t *testing.T) {
	s := startReading(t, "a")
	s.run("FPUBLISH foe text ID p", "FPUBLISH b text ID reply REPLYTO p", "FREPOST a reply ID copy")
	s.lists("copy", "FTIMELINE r")
	s.do("FBLOCK r foe")
	s.lists("", "FTIMELINE r")
	s.explains("blocked", "copy")
}

func TestAPostRepostedEvery23HoursComesBack(t *testing.T) {
	s := startReading(t, "a b1 b2 b3")
	s.do("FPUBLISH a text ID p")
	for i := 1; i <= 3; i++ {
		s.advance(23 * time.Hour)
		s.do("FREPOST b%d p ID r%d", i, i)
	}
	s.lists("r3 r2 p", "FTIMELINE r")
}

func TestAMuteOfRepostsOutlastsATimedMute(t *testing.T) {
	s := startReading(t, "a")
	s.run("FPUBLISH b text ID p", "FREPOST a p", "FPUBLISH a text ID own", "FMUTE r a REPOSTS", "FMUTE r a EX 60")
	s.lists("", "FTIMELINE r")
	s.advance(time.Minute)
	s.lists("own", "FTIMELINE r")
	s.is("[nil [[a reposts 0]]]", "FMUTED r DETAILS")
}

// Lemmy 3863.
func TestOnesOwnPostsAreNotUnread(t *testing.T) {
	s := startReading(t, "r")
	s.run("FPUBLISH r text ID own", "FPUBLISH a text ID p", "FREPOST r p ID copy")
	s.lists("copy own", "FTIMELINE r")
	s.is("0", "FUNREAD r")
}

// Lemmy PR 2472.
func TestADeletedReplyTakesItsNotificationAndLeavesAPlaceholder(t *testing.T) {
	s := start(t, setting{})
	s.run("FPUBLISH r text ID root", "FPUBLISH a text ID middle REPLYTO root NOTIFY", "FPUBLISH b text ID leaf REPLYTO middle")
	s.lists("reply", "FNOTIFICATIONS r")
	s.do("FDEL middle")
	s.lists("", "FNOTIFICATIONS r")
	s.is("0", "FUNREAD r NOTIFICATIONS")
	s.lists("middle leaf", "FTHREAD root")
	require.Equal(t, "[middle nil 0 nil [replyto root]]", s.do("FTHREAD root").At(2, 0).String())
	s.do("FDEL leaf")
	s.lists("", "FTHREAD root")
}

func TestSeeingNotificationsOnOneDeviceTellsTheOther(t *testing.T) {
	s := start(t, setting{})
	other := s.subscribe("notifications:r")
	for _, write := range []string{"FNOTIFY r a like p", "FSEEN r NOTIFICATIONS", "FMARKREAD r like p"} {
		s.run(write)
		require.Equal(t, "notify", other.next().Payload, write)
	}
}

func TestAFloodOfLikesKeepsAFollowRequest(t *testing.T) {
	s := start(t, setting{})
	s.do("FNOTIFY r a request r")
	s.times(1001, "FNOTIFY r fan like p#")
	s.lists("request", "FNOTIFICATIONS r VERB request")
	s.is("999", "FUNREAD r NOTIFICATIONS VERB like")
	s.lists("", "FACTORS r like p2")
	s.lists("fan", "FACTORS r like p3")
}

func TestAWordFilterMatchesWholeWordsInAnyScript(t *testing.T) {
	s := start(t, setting{})
	s.run("FFOLLOW r a", "FPUBLISH a text ID p")
	for _, c := range []struct{ word, body, want string }{
		{"cat", "My CAT!", "filtered"},
		{"cat", "concatenate cats", "shown"},
		{"big game", "the Big\n game", "filtered"},
		{"big game", "big old game", "shown"},
		{"caf\u00e9", "CAFE\u0301", "filtered"},
		{"cafe", "cafe\u0301", "shown"},
		{"straße", "STRASSE", "filtered"},
		{"кот", "Мой КОТ.", "filtered"},
		{"кот", "который", "shown"},
		{"東京", "明日は東京に行く", "filtered"},
		{"text", `{"text":"hello"}`, "shown"},
		{"cat", `{"text":"my\n\u0063at"}`, "filtered"},
	} {
		for _, write := range []msg.Command{{"FEDIT", "p", c.body}, {"FFILTER", "r", "WORD", c.word}} {
			s.accepted(write, s.send(write))
		}
		require.Equal(t, c.want, s.do("FEXPLAIN r p").At(0).Text, "%q in %q", c.word, c.body)
		require.EqualValues(t, 1, s.send(msg.Command{"FUNFILTER", "r", "WORD", c.word}).Int)
	}
}
