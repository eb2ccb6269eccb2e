package contract

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/model/checker"
	"feedline/server/model/generator"
	"feedline/server/model/msg"
)

// These tests reach the sizes at which the engine changes method, which random histories are too small for.

// each sends the commands for 1 to n, with each # replaced by the number, and shows them to the model.
func (r *trial) each(n int, templates ...string) {
	r.t.Helper()
	var commands []msg.Command
	for _, number := range numbered("", n) {
		for _, template := range templates {
			commands = append(commands, strings.Fields(strings.ReplaceAll(template, "#", number)))
		}
	}
	r.pipeline(commands...)
}

func (r *trial) reads(lines ...string) {
	r.t.Helper()
	for _, text := range lines {
		r.must(checker.CheckReads(r.t.Context(), r.client, r.model, []msg.Command{strings.Fields(text)}))
	}
}

// The crowd's accounts are the oldest, so a sweep gets to the model's users last.
func TestLifeGoesOnDuringALongErasure(t *testing.T) {
	const crowd = 300
	eachSeed(t, func(t *testing.T, seed uint64) {
		t.Parallel()
		r := newTrial(t, setting{inbox: 16}, seed)
		r.each(crowd, "FFOLLOW fan# nobody")
		for round := range steps(t, 1200) / 100 {
			for range 30 {
				r.step()
			}
			user := func(i int) string { return generator.Users[(round+i)%len(generator.Users)] }
			star, fan, foe := user(0), user(1), user(2)
			r.pipeline(msg.Command{"FFOLLOW", fan, star}, msg.Command{"FBLOCK", star, foe}, msg.Command{"FNOTIFY", fan, star, "like", "a"})
			for _, name := range numbered("fan", crowd) {
				r.pipeline(msg.Command{"FFOLLOW", name, star})
			}
			r.pollAll()

			r.model.Sweeping = true
			commands := []msg.Command{
				{"FERASE", star}, {"FPUBLISH", star, "reborn"}, {"FTIMELINE", fan}, {"FFOLLOW", foe, star}, {"FTIMELINE", foe},
				{"FFOLLOWING", fan}, {"FNOTIFICATIONS", fan}, {[]string{"FFOLLOW", "FUNFOLLOW"}[round%2], fan, star}, {"FTIMELINE", fan},
			}
			if round%3 == 0 {
				commands = append(commands, msg.Command{"FERASE", user(round % 2)})
			}
			for range 10 {
				commands = append(commands, r.mixture()...)
			}
			r.pipeline(commands...)
			r.pollAll()
		}
		r.must(checker.Compare(t.Context(), r.client, r.model))
	})
}

func TestAClientCatchesUpOnThousandsOfChanges(t *testing.T) {
	t.Parallel()
	r := newTrial(t, setting{}, 0)
	r.each(1, "FFOLLOW ann a b tag")
	r.each(800, "FPUBLISH a text ID old# TO tag")
	r.poll(r.mirrors[0])
	r.each(700, "FEDIT old# better", "FPUBLISH b text ID late# TO tag AT 1700000000000", "FPUBLISH a text ID new#")
	r.each(300, "FDEL old# late#")
	r.must(r.mirrors[0].Poll(t.Context(), r.client, r.model, "1000"))
	require.Zero(t, r.mirrors[0].Reloads)
}

func TestAReaderWithManyReactionsGetsTheirOwnAndTheirRanking(t *testing.T) {
	large(t)
	r := newTrial(t, setting{}, 0)
	r.each(4200, "FPUBLISH a# text ID p#", "FREACT r p# like")
	r.each(1, "FFOLLOW r a1 a3900 a3944 a3945 a3946 a4096 a4097 a4098 a4200", "FREACT r p3945 save", "FREACT r p4200 save",
		"FUNREACT r p3900 like", "FREACT other p3900 like")
	r.reads("FTIMELINE r WITHCOUNTS", "FTIMELINE r WITHCOUNTS", "FRANK r WITHCOUNTS")
}

func TestAPageOfLargeBodiesIsWhole(t *testing.T) {
	t.Parallel()
	r := newTrial(t, setting{}, 0)
	r.each(1, "FFOLLOW r a", "FFOLLOW s b")
	r.each(12, "FPUBLISH a #"+strings.Repeat("x", 600<<10)+" ID p#", "FREPOST b p#", "FREACT s p# like")
	r.each(2, "FEDIT p# #"+strings.Repeat("y", 600<<10))
	r.reads("FTIMELINE r", "FTIMELINE s WITHCOUNTS", "FTIMELINE s IDS", "FRANK r", "FREACTED s like", "FGET "+countdown("p", 13, 1))
}

func TestAReaderWhoFallsFarBehindTheCelebritiesMissesNothing(t *testing.T) {
	large(t)
	s := start(t, setting{celebrity: zero})
	s.run("FFOLLOW r a", "FFOLLOW fan loud", "FPUBLISH a text ID p1")
	s.activate("r")
	s.activate("fan")
	s.do("FPUBLISH a text ID p2")
	s.times(66_000, "FPUBLISH loud x")
	s.do("FPUBLISH a text ID p3")
	s.lists("p3 p2 p1", "FTIMELINE r")
}

func TestAnInboxOutlivesTheEvictionOfItsOlderPosts(t *testing.T) {
	t.Parallel()
	s := startReading(t, "a")
	s.run("FFOLLOW fan loud", "FTIMELINE fan")
	s.node.Engine.SetMemory(500 << 10)
	for i := 1; i <= 40; i++ {
		s.do("FPUBLISH a text ID p%d", i)
		s.times(200, "FPUBLISH loud x")
		require.Equal(t, "["+countdown("p", i, max(1, i-2))+"]", s.do("FTIMELINE r IDS COUNT 3").At(2).String())
	}
	s.lists(countdown("p", 40, 1), "FTIMELINE r")
}
