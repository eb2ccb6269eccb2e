package generator

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"feedline/server/model"
	"feedline/server/model/msg"
)

// Write returns the next write.
func (g *Generator) Write() msg.Command {
	if len(g.pending) > 0 {
		write := g.pending[0]
		g.pending = g.pending[1:]
		return write
	}
	m := g.model
	return g.choose([]weighted{
		{300, g.publish},
		{90, func() msg.Command { return g.repost(g.user(), g.id()) }},
		{25, g.retry},
		{15, g.unrepost},
		{30, g.edit},
		{35, func() msg.Command { return msg.Command{"FDEL"}.With(g.several(g.id)...) }},
		{90, func() msg.Command { return msg.Command{"FFOLLOW", g.user()}.With(g.several(g.feed)...) }},
		{25, func() msg.Command { return msg.Command{"FUNFOLLOW", g.user()}.With(g.several(g.feed)...) }},
		{20, g.mute},
		{15, func() msg.Command { return msg.Command{"FUNMUTE"}.With(existingPair(g, m.Mutes)...) }},
		{7, func() msg.Command { return msg.Command{"FBLOCK", g.user(), g.feed()} }},
		{12, func() msg.Command { return msg.Command{"FUNBLOCK"}.With(existingPair(g, m.Blocks)...) }},
		{20, func() msg.Command { return g.editList("FLISTADD") }},
		{10, func() msg.Command { return g.editList("FLISTREM") }},
		{3, func() msg.Command { return msg.Command{"FERASE", g.feed()} }},
		{30, g.seen},
		{40, func() msg.Command { return msg.Command{"FVIEWED", g.user(), g.id()}.With(g.several(g.id)...) }},
		{70, g.react},
		{15, g.unreact},
		{15, func() msg.Command { return msg.Command{"FSCORE", g.id(), pick(g, "0.001", "0.5", "1", "3.7", "1e6")} }},
		{50, g.notify},
		{15, g.unnotify},
		{15, func() msg.Command { return msg.Command{"FMARKREAD"}.With(g.topic()...) }},
		{170, g.privacyWrite},
		{1, g.burst},
	})
}

func (g *Generator) publish() msg.Command {
	const century = "3153600000" // an expiry that no server's clock has reached
	expiry := g.expiry(6)
	if g.expiring {
		expiry = g.maybe(35, "EX", pick(g, "1", century, century, century))
	} else if g.Explicit {
		expiry = g.maybe(3, "EX", century)
	}
	options := append(g.tags(), g.newID(), g.at(), expiry, g.maybe(35, "REPLYTO", g.id()), g.maybe(8, "QUOTE", g.id()), g.maybe(40, "NOTIFY"))
	return g.remember(g.withOptions(msg.Command{"FPUBLISH", g.user(), g.body()}, options...))
}

func (g *Generator) repost(user, id string) msg.Command {
	return g.remember(g.withOptions(msg.Command{"FREPOST", user, id}, g.newID(), g.at(), g.maybe(40, "NOTIFY")))
}

func (g *Generator) remember(post msg.Command) msg.Command {
	const kept = 30
	g.recent = append(g.recent[max(0, len(g.recent)-kept):], post)
	return post
}

// retry sends a recent post again, at times with one thing changed.
func (g *Generator) retry() msg.Command {
	if len(g.recent) == 0 {
		return g.publish()
	}
	again := slices.Clone(pick(g, g.recent...))
	switch {
	case g.chance(70) || again[0] != "FPUBLISH":
	case g.chance(30):
		again[1] = g.user()
	case g.chance(50):
		again[2] = g.body()
	default:
		again = again.With("TO", g.feed())
	}
	return again
}

// edit often goes back to a post that has been edited, so that edits arrive out of order.
func (g *Generator) edit() msg.Command {
	if edited := g.model.LivePosts(func(p *model.Post) bool { return p.Edited != 0 }); len(edited) > 0 && g.chance(30) {
		p := pick(g, edited...)
		return msg.Command{"FEDIT", p.ID, g.body(), "AT", strconv.FormatInt(p.Edited-pick[int64](g, 0, 1), 10)}
	}
	return g.withOptions(msg.Command{"FEDIT", g.id(), g.body()}, g.at())
}

func (g *Generator) unrepost() msg.Command {
	if p := g.model.Find(g.id()); p != nil && p.Original != "" {
		return msg.Command{"FUNREPOST", p.Author, pick(g, p.Original, p.Original, p.ID)}
	}
	return msg.Command{"FUNREPOST", g.user(), g.id()}
}

func (g *Generator) mute() msg.Command {
	return g.withOptions(msg.Command{"FMUTE", g.user(), g.feed()}, g.maybe(35, "REPOSTS"), g.expiry(40))
}

// existingPair is mostly one of pairs, so that undoing keeps up with doing.
func existingPair[V any](g *Generator, pairs map[model.Pair]V) []string {
	if len(pairs) == 0 || g.chance(15) {
		i := g.random.IntN(len(Users))
		return []string{Users[i], Users[(i+1)%len(Users)]}
	}
	p := pick(g, slices.SortedFunc(maps.Keys(pairs), func(a, b model.Pair) int {
		return cmp.Or(cmp.Compare(a.User, b.User), cmp.Compare(a.Other, b.Other))
	})...)
	return []string{p.User, p.Other}
}

func (g *Generator) editList(name string) msg.Command {
	return msg.Command{name, g.user(), pick(g, listNames...)}.With(g.several(g.feed)...)
}

func (g *Generator) seen() msg.Command {
	command, page := msg.Command{"FSEEN", g.user()}, "FTIMELINE"
	if g.chance(35) {
		command, page = command.With("NOTIFICATIONS"), "FNOTIFICATIONS"
	} else if g.chance(25) {
		command = command.With("LIST", pick(g, listNames...))
	}
	for _, saved := range slices.Backward(g.saved) {
		if saved.top && saved.read[0] == page && saved.read[1] == command[1] && g.chance(40) {
			return command.With(saved.cursor)
		}
	}
	return command
}

func (g *Generator) react() msg.Command {
	kind := pick(g, kinds...)
	if g.chance(2) {
		kind = pick(g, "replies", "reposts", "quotes")
	}
	return g.withOptions(msg.Command{"FREACT", g.user(), g.id(), kind}, g.maybe(20, "PRIVATE"), g.maybe(40, "NOTIFY"))
}

func (g *Generator) unreact() msg.Command {
	if len(g.model.Reactions) == 0 || g.chance(30) {
		return msg.Command{"FUNREACT", g.user(), g.id(), pick(g, kinds...)}
	}
	x := pick(g, g.model.Reactions...)
	return msg.Command{"FUNREACT", x.User, x.ID, x.Kind}
}

// notify keeps tied groups apart from others by their verb.
func (g *Generator) notify() msg.Command {
	if id := g.id(); g.chance(25) {
		return msg.Command{"FNOTIFY", g.user(), g.user(), "poll", id, "POST", id}
	}
	return msg.Command{"FNOTIFY", g.user(), g.user(), pick(g, verbs...), pick(g, objects...)}
}

// topic is a user, verb and object, mostly those of a group.
func (g *Generator) topic() []string {
	if len(g.model.Notices) == 0 || g.chance(30) {
		return []string{g.user(), pick(g, verbs...), pick(g, objects...)}
	}
	n := pick(g, g.model.Notices...)
	return []string{n.User, n.Verb, n.Object}
}

func (g *Generator) unnotify() msg.Command {
	if len(g.model.Notices) == 0 || g.chance(20) {
		return msg.Command{"FUNNOTIFY", g.user(), g.user(), pick(g, verbs...), pick(g, objects...)}
	}
	n := pick(g, g.model.Notices...)
	return msg.Command{"FUNNOTIFY", n.User, n.Actor, n.Verb, n.Object}
}

func (g *Generator) burst() msg.Command {
	g.Burst()
	return g.Write()
}

// Burst makes the next writes a large fan-out and then something that has to
// sweep it: a crowd reposts, likes or follows, or one user does much.
func (g *Generator) Burst() {
	g.serial++
	star, other, id := g.user(), g.user(), "viral"+strconv.Itoa(g.serial)
	now := []string{"AT", strconv.FormatInt(g.model.Now, 10)}
	g.pending = append(g.pending, msg.Command{"FUNSUSPEND", star}, msg.Command{"FPRIVATE", star, "no"}, msg.Command{"FPUBLISH", star, g.body(), "ID", id}.With(now...))
	shapes := [2]int{g.random.IntN(4), g.random.IntN(8)}
	for i := range crowdSize {
		fan, own := "fan"+strconv.Itoa(i), id+"."+strconv.Itoa(i)
		if i%30 == 29 {
			fan = g.user()
		}
		writes := []msg.Command{
			msg.Command{"FREPOST", fan, id, "ID", own + "r"}.With(now...),
			{"FREACT", fan, id, kinds[0], "NOTIFY"},
			{"FFOLLOW", fan, star},
			msg.Command{"FPUBLISH", star, g.body(), "ID", own, "TO", g.feed()}.With(now...),
			{"FFOLLOW", star, fan},
			{"FNOTIFY", fan, star, verbs[0], objects[0]},
			{"FNOTIFY", other, fan, verbs[0], objects[0]},
			msg.Command{"FPUBLISH", fan, "", "ID", own + "a", "REPLYTO", id}.With(now...),
		}
		g.pending = append(g.pending, writes[shapes[0]], writes[shapes[1]])
	}
	g.pending = append(g.pending, msg.Command{"FEDIT", id, g.body()}.With(now...))
	g.pending = append(g.pending, pick(g, msg.Command{"FDEL", id}, msg.Command{"FERASE", star}))
}

// Pending is how many writes of a burst are still to come.
func (g *Generator) Pending() int { return len(g.pending) }
