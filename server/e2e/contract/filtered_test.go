package contract

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/server/model/msg"
)

// These tests put many posts, reposts, mutes or blocks in a read's way.

// pulls reports how many times some reads had to go to the reader's sources.
func (w wire) pulls(reads func()) int {
	before := w.gauge("inbox_misses")
	reads()
	return w.gauge("inbox_misses") - before
}

func TestBadgesRankingAndChangesAreExactPastAnyNumberOfFilteredPosts(t *testing.T) {
	large(t)
	s := start(t, setting{})
	s.run("FFOLLOW r friend tag", "FMUTE r spam")
	cursor := s.newest("r")
	s.do("FPUBLISH friend text ID first")
	s.times(110_000, "FPUBLISH spam x TO tag")
	s.do("FPUBLISH friend text ID last")
	reads := func() {
		s.is("2", "FUNREAD r")
		s.lists("last first", "FRANK r")
		require.Len(t, s.do("FCHANGES r %s", cursor).At(1).Items, 2)
		s.lists("last first", "FTIMELINE r")
	}
	reads()
	require.Zero(t, s.pulls(reads), "a repeat")
	s.times(100, "FPUBLISH spam x TO tag")
	require.Zero(t, s.pulls(reads), "after more than a ring holds")
}

func TestAnInboxThatWasCostlyToFillStaysExact(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) {
		for _, with := range []setting{{name: "pushed", inbox: 4}, {name: "merged", celebrity: zero}} {
			t.Run(with.name, func(t *testing.T) {
				t.Parallel()
				r := newTrial(t, with, seed)
				reads := []string{"FUNREAD ann", "FRANK ann", "FTIMELINE ann"}
				r.each(1, "FFOLLOW ann a b tag", "FMUTE ann spam", "FPUBLISH star text ID hit")
				r.poll(r.mirrors[0])
				r.each(8, "FPUBLISH a text ID old#")
				r.each(1100, "FPUBLISH spam x TO tag AT 1700000000000")
				r.each(1, "FREPOST a hit ID one", "FREPOST b hit ID two")
				for round, write := range []string{
					"FPUBLISH a text", "FPUBLISH b text AT 1700000000001", "FDEL old3", "FDEL one", "FREPOST a hit AT 1700000000002",
					"FFOLLOW ann star", "FUNFOLLOW ann b",
				} {
					r.reads(reads...)
					r.each(1, write)
					r.each(40, "FPUBLISH spam x TO tag", fmt.Sprintf("FPUBLISH a text ID new%d.#", round))
					r.poll(r.mirrors[0])
				}
				r.reads(reads...)
			})
		}
	})
}

func TestARepeatedCursorGetsTheSameChangesPastFilteredOnes(t *testing.T) {
	s := start(t, setting{})
	s.run("FFOLLOW r a tag", "FMUTE r spam", "FPUBLISH a text ID old")
	cursor := s.newest("r")
	s.do("FEDIT old better")
	s.times(1500, "FPUBLISH spam x TO tag AT 1700000000000")
	s.run("FPUBLISH a text ID late AT 1700000000000", "FPUBLISH a text ID new")
	for range 3 {
		require.Equal(t, []string{"edit old", "post late", "post new"}, s.changes(cursor))
	}
}

func TestAPostThatIsStillRepostedComesBackOnceADay(t *testing.T) {
	s := startReading(t, "a b1 b2 b3 b4")
	s.do("FPUBLISH a text ID p")
	for i := 1; i <= 4; i++ {
		s.advance(15 * time.Hour)
		s.do("FREPOST b%d p ID r%d", i, i)
	}
	s.lists("r4 r2 p", "FTIMELINE r")
	require.Contains(t, s.do("FEXPLAIN r r1").At(1).Text, `"p"`)
	require.Contains(t, s.do("FEXPLAIN r r3").At(1).Text, `"r2"`)
}

func TestCopiesOfAMuchRepostedPostFollowTheModel(t *testing.T) {
	for _, with := range []setting{{name: "cached"}, {name: "starved", starved: true}} {
		t.Run(with.name, func(t *testing.T) {
			t.Parallel()
			r := newTrial(t, with, 0)
			r.each(1, "FPUBLISH star text ID hit")
			r.each(1200, "FREPOST fan# hit ID copy#")
			r.each(1, "FFOLLOW ann fan700 fan1100 fan1200 late", "FFOLLOW bob fan1200", "FLISTADD bob l fan600 fan1000 late")
			reads := []string{"FTIMELINE ann", "FTIMELINE bob", "FTIMELINE bob LIST l", "FEXPLAIN ann copy1200"}
			for _, write := range []string{
				"FREPOST late hit", "FUNREPOST fan700 hit", "FREPOST fan700 hit", "FERASE fan1100", "FDEL copy600",
				"FREPOST fan1100 hit", "FFOLLOW ann fan1100", "FMUTE ann fan1200 REPOSTS", "FDEL hit",
			} {
				r.reads(reads...)
				r.each(1, write)
			}
			r.reads(reads...)
		})
	}
}

func TestManyMutesAndBlocksAreKeptAndFollowEveryChange(t *testing.T) {
	r := newTrial(t, setting{}, 0)
	r.each(200, "FBLOCK foe# ann")
	r.each(4, "FPUBLISH a# text ID p# TO tag", "FNOTIFY ann a# like thing", "FREPOST b# p#", "FFOLLOW ann tag b#")
	live := r.subscribe("timeline:ann")
	for i, write := range []string{
		"FBLOCK a1 ann", "FBLOCK ann a1", "FMUTE ann a2", "FUNBLOCK a1 ann", "FMUTE ann a3 EX 10", "FUNBLOCK ann a1",
		"FMUTE ann a2 REPOSTS", "FBLOCK a4 ann", "FERASE a4",
	} {
		r.each(1, write)
		r.pass(4 * time.Second)
		r.reads("FNOTIFICATIONS ann", "FPOSTS tag AS ann", "FUNREAD ann NOTIFICATIONS", "FTIMELINE ann")
		r.awaitSweeps()
		r.each(4, fmt.Sprintf("FPUBLISH a# text ID n%d.# TO tag", i))
		r.each(1, fmt.Sprintf("FPUBLISH b1 text ID bell%d", i))
		heard := strings.Join(live.until(fmt.Sprint("post bell", i)), " ")
		for _, id := range numbered(fmt.Sprint("n", i, "."), 4) {
			shown := r.send(msg.Command{"FEXPLAIN", "ann", id}).At(0).Text == "shown"
			require.Equal(t, shown, strings.Contains(heard, id), "%s after %s", id, write)
		}
	}
}

func TestAGroupFindsItsLatestActorPastManyWhoLeft(t *testing.T) {
	r := newTrial(t, setting{}, 0)
	r.each(2, "FNOTIFY ann stays# like p")
	r.each(300, "FNOTIFY ann a# like p", "FNOTIFY ann b# like p", "FUNNOTIFY ann a# like p", "FUNNOTIFY ann b# like p")
	r.reads("FNOTIFICATIONS ann")
	r.each(1, "FNOTIFY ann c like p", "FUNNOTIFY ann stays2 like p", "FUNNOTIFY ann c like p")
	r.reads("FNOTIFICATIONS ann")
}

func TestABurstToManySubscribersKeepsItsOrderAndLetsOthersPass(t *testing.T) {
	const fans, posts = 500, 400
	s := start(t, setting{})
	s.times(fans, "FFOLLOW fan# star")
	s.run("FFOLLOW r star quiet")
	s.subscribe(numbered("notifications:fan", fans)...) // each is judged, and none is sent anything
	live := s.subscribe("timeline:r")
	tx := s.client.TxPipeline()
	for _, id := range numbered("p", posts) {
		tx.Do(t.Context(), "FPUBLISH", "star", "text", "ID", id)
	}
	tx.Do(t.Context(), "FPUBLISH", "quiet", "text", "ID", "other")
	_, err := tx.Exec(t.Context())
	require.NoError(t, err)

	before := live.until("post other")
	require.Less(t, len(before), posts/2)
	require.Equal(t, numbered("post p", posts-1), append(before, live.until(fmt.Sprint("post p", posts))...))
	s.eventually("nothing waits", func() bool { return s.gauge("live_update_backlog")+s.gauge("live_update_lag_seconds") == 0 })
}
