package model

import (
	"fmt"
	"maps"
	"slices"
)

// privacyWrite changes who may see or wants to see something. Undoing is the more
// common, so that most of the world stays in sight.
func (g *Generator) privacyWrite() Command {
	m := g.model
	return g.choose([]weighted{
		{35, g.retag},
		{6, func() Command { return Command{"FPRIVATE", g.feed(), "yes"} }},
		{7, func() Command { return Command{"FPRIVATE", g.oneIn(m.private), "no"} }},
		{15, g.accept},
		{3, func() Command { return Command{"FUNFOLLOW"}.With(existingPair(g, m.requests)...) }},
		{4, func() Command { return Command{"FSUSPEND", g.user()} }},
		{12, func() Command { return Command{"FUNSUSPEND", g.oneIn(m.suspended)} }},
		{8, func() Command { return Command{"FTAKEDOWN", g.id()} }},
		{7, func() Command { return Command{"FREINSTATE", g.postThat(func(p *post) bool { return p.takenDown })} }},
		{15, g.pin},
		{4, g.unpin},
		{16, func() Command { return Command{"FFILTER"}.With(g.filter()...).With(g.expiry(40)...) }},
		{14, g.unfilter},
		{5, func() Command { return Command{"SET", profilePrefix + g.user(), fmt.Sprintf("%.100s", g.body())} }},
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
func (g *Generator) postThat(keep func(*post) bool) string {
	if posts := g.model.livePosts(keep); len(posts) > 0 && g.chance(85) {
		return pick(g, posts...).id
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
func (g *Generator) retag() Command {
	id := g.id()
	if g.chance(30) {
		if reply := g.model.find(g.postThat(func(p *post) bool { return p.audience == inherited })); reply != nil && reply.setter != "" {
			id = reply.setter
		}
	}
	return g.withOptions(Command{"FRETAG", id}, g.tags()...)
}

func (g *Generator) accept() Command {
	request := existingPair(g, g.model.requests)
	return Command{"FACCEPT", request[1], request[0]}.With(g.maybe(30, g.user())...)
}

func (g *Generator) pin() Command {
	if p := g.model.find(g.id()); p != nil && g.chance(90) {
		return Command{"FPIN", pick(g, append([]string{p.author}, p.to...)...), p.id}
	}
	return Command{"FPIN", g.feed(), g.id()}
}

func (g *Generator) unpin() Command {
	if len(g.model.pins) == 0 || g.chance(20) {
		return Command{"FUNPIN", g.feed(), g.id()}
	}
	x := pick(g, g.model.pins...)
	return Command{"FUNPIN", x.feed, x.id}
}

// filter is a user, a kind and a value.
func (g *Generator) filter() []string {
	return pick(g,
		[]string{g.user(), "WORD", pick(g, phrases...)}, []string{g.user(), "LABEL", g.label()}, []string{g.user(), "THREAD", g.id()})
}

func (g *Generator) unfilter() Command {
	if len(g.model.filters) == 0 || g.chance(20) {
		return Command{"FUNFILTER"}.With(g.filter()...)
	}
	f := pick(g, g.model.filters...)
	return Command{"FUNFILTER", f.user, f.kind, f.value}
}
