package generator

import (
	"feedline/server/model"
	"feedline/server/model/msg"
)

// Tangle returns one of the writes that make each user's timeline depend on the others in every way:
// by follows, feeds, mentions, replies, reposts and audiences.
func (g *Generator) Tangle() msg.Command {
	return g.choose([]weighted{
		{4, func() msg.Command { return msg.Command{"FFOLLOW", g.user(), g.feed(), g.feed()} }},
		{1, func() msg.Command { return g.editList("FLISTADD") }},
		{2, func() msg.Command { return g.repost(g.user(), g.id()) }},
		{1, g.react},
		{10, func() msg.Command {
			return g.withOptions(msg.Command{"FPUBLISH", g.user(), g.body()}, g.newID(), g.maybe(40, "TO", g.feed()), g.maybe(40, "MENTION", g.user()),
				g.maybe(50, "REPLYTO", g.id()), g.maybe(30, "AUDIENCE", pick(g, "followers", "mentioned")), g.maybe(20, "LABEL", g.label()), g.maybe(70, "NOTIFY"))
		}},
	})
}

// Upheaval returns a write that changes who sees the posts that there are. Most of them concern one user, so that they meet.
func (g *Generator) Upheaval(focus string) msg.Command {
	m, user, other := g.model, g.user(), g.feed()
	if g.chance(60) {
		other = focus
	}
	post := g.postThat(func(p *model.Post) bool { return p.Author == other && !m.Deleted[p.ID] })
	either := func(undo bool, do, undoing string) string {
		if undo {
			return undoing
		}
		return do
	}
	toggle := func(command ...string) func() msg.Command { return func() msg.Command { return command } }
	return g.choose([]weighted{
		{20, toggle(pick(g, "FFOLLOW", "FUNFOLLOW"), user, other)},
		{8, toggle(pick(g, "FMUTE", "FUNMUTE"), user, other)},
		{4, toggle(pick(g, "FBLOCK", "FUNBLOCK"), user, other)},
		{8, toggle(either(m.Suspended[other] || g.chance(50) && other != focus, "FSUSPEND", "FUNSUSPEND"), other)},
		{6, toggle("FPRIVATE", other, either(m.Private[other], "yes", "no"))},
		{6, toggle(pick(g, "FTAKEDOWN", "FREINSTATE"), post)},
		{6, toggle("FRETAG", post, "AUDIENCE", pick(g, "public", "public", "followers"))},
		{2, toggle("FDEL", post)},
		{2, toggle("FERASE", other)},
		{6, g.privacyWrite},
		{3, g.edit},
		{3, func() msg.Command { return g.editList(pick(g, "FLISTADD", "FLISTREM")) }},
		{10, g.Tangle},
	})
}
