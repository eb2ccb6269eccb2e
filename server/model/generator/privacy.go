package generator

import (
	"fmt"
	"maps"
	"slices"

	"feedline/server/model"
	"feedline/server/model/msg"
)

// privacyWrite changes who may see or wants to see something. Undoing is the more
// common, so that most of the world stays in sight.
func (g *Generator) privacyWrite() msg.Command {
	m := g.model
	return g.choose([]weighted{
		{35, g.retag},
		{6, func() msg.Command { return msg.Command{"FPRIVATE", g.feed(), "yes"} }},
		{7, func() msg.Command { return msg.Command{"FPRIVATE", g.oneIn(m.Private), "no"} }},
		{15, g.accept},
		{3, func() msg.Command { return msg.Command{"FUNFOLLOW"}.With(existingPair(g, m.Requests)...) }},
		{4, func() msg.Command { return msg.Command{"FSUSPEND", g.user()} }},
		{12, func() msg.Command { return msg.Command{"FUNSUSPEND", g.oneIn(m.Suspended)} }},
		{8, func() msg.Command { return msg.Command{"FTAKEDOWN", g.id()} }},
		{7, func() msg.Command {
			return msg.Command{"FREINSTATE", g.postThat(func(p *model.Post) bool { return p.TakenDown })}
		}},
		{15, g.pin},
		{4, g.unpin},
		{16, func() msg.Command { return msg.Command{"FFILTER"}.With(g.filter()...).With(g.expiry(40)...) }},
		{14, g.unfilter},
		{5, func() msg.Command {
			return msg.Command{"SET", profilePrefix + g.user(), fmt.Sprintf("%.100s", g.body())}
		}},
	})
}

// oneIn is mostly one of names.
func (g *Generator) oneIn(names map[string]bool) string {
	if len(names) == 0 || g.chance(10) {
		return g.user()
	}
	return pick(g, slices.Sorted(maps.Keys(names))...)
}

// postThat is mostly the id of a live post that keep accepts.
func (g *Generator) postThat(keep func(*model.Post) bool) string {
	if posts := g.model.LivePosts(keep); len(posts) > 0 && g.chance(85) {
		return pick(g, posts...).ID
	}
	return g.id()
}

// tags are the options that FPUBLISH and FRETAG share.
func (g *Generator) tags() [][]string {
	to, mentions := g.repeat(30, "TO", g.feed), g.repeat(15, "MENTION", g.user)
	var audience []string
	switch {
	case len(to) > 0 && g.chance(30):
		audience = []string{"ONLY"}
	case len(mentions) > 0 && g.chance(50):
		audience = []string{"AUDIENCE", pick(g, "mentioned", "mentioned", "followers")}
	case g.chance(10):
		audience = []string{"AUDIENCE", pick(g, "public", "followers", "followers")}
	case g.chance(5):
		audience = []string{"AUDIENCE", "list", pick(g, listNames...)}
	}
	return [][]string{
		to, mentions, audience, g.repeat(25, "LABEL", g.label),
		g.maybe(10, "REPLIES", pick(g, "everyone", "followers", "mentioned", "nobody")),
	}
}

// retag often picks a post whose audience a reply has inherited.
func (g *Generator) retag() msg.Command {
	id := g.id()
	if g.chance(30) {
		if reply := g.model.Find(g.postThat(func(p *model.Post) bool { return p.Audience == model.Inherited })); reply != nil && reply.Setter != "" {
			id = reply.Setter
		}
	}
	return g.withOptions(msg.Command{"FRETAG", id}, g.tags()...)
}

func (g *Generator) accept() msg.Command {
	request := existingPair(g, g.model.Requests)
	return msg.Command{"FACCEPT", request[1], request[0]}.With(g.maybe(30, g.user())...)
}

func (g *Generator) pin() msg.Command {
	if p := g.model.Find(g.id()); p != nil && g.chance(90) {
		return msg.Command{"FPIN", pick(g, append([]string{p.Author}, p.To...)...), p.ID}
	}
	return msg.Command{"FPIN", g.feed(), g.id()}
}

func (g *Generator) unpin() msg.Command {
	if len(g.model.Pins) == 0 || g.chance(20) {
		return msg.Command{"FUNPIN", g.feed(), g.id()}
	}
	x := pick(g, g.model.Pins...)
	return msg.Command{"FUNPIN", x.Feed, x.ID}
}

// filter is a user, a kind and a value.
func (g *Generator) filter() []string {
	return pick(g,
		[]string{g.user(), "WORD", pick(g, phrases...)}, []string{g.user(), "LABEL", g.label()}, []string{g.user(), "THREAD", g.id()})
}

func (g *Generator) unfilter() msg.Command {
	if len(g.model.Filters) == 0 || g.chance(20) {
		return msg.Command{"FUNFILTER"}.With(g.filter()...)
	}
	f := pick(g, g.model.Filters...)
	return msg.Command{"FUNFILTER", f.User, f.Kind, f.Value}
}
