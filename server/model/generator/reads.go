package generator

import (
	"slices"

	"feedline/server/model/msg"
	"feedline/server/model/scoring"
)

// savedCursor is a cursor that a client might come back with much later.
type savedCursor struct {
	read   msg.Command // without its cursor
	cursor string
	top    bool // it is a first page's newer, as FSEEN takes
}

// Read returns a read. Some use a cursor that Observe saw, however long ago.
func (g *Generator) Read() msg.Command {
	return g.choose([]weighted{
		{30, func() msg.Command { return g.pageRead("FTIMELINE", g.user(), g.kindFilter(), g.labelFilter()) }},
		{6, func() msg.Command {
			return g.pageRead("FTIMELINE", g.user(), g.kindFilter(), []string{"LIST", pick(g, listNames...)})
		}},
		{10, func() msg.Command { return g.pageRead("FPOSTS", g.feed(), g.kindFilter(), g.labelFilter(), g.viewer()) }},
		{5, func() msg.Command { return g.pageRead("FREPLIES", g.id(), g.viewer()) }},
		{2, func() msg.Command { return g.pageRead("FQUOTES", g.id(), g.viewer()) }},
		{4, func() msg.Command { return g.pageRead("FMENTIONS", g.user(), g.maybe(30, "DIRECT")) }},
		{3, func() msg.Command {
			return g.withOptions(msg.Command{"FPOSTS", g.feed(), "PINNED"}, g.viewer(), g.entryForm())
		}},
		{8, g.thread},
		{5, func() msg.Command { return msg.View(g.user(), g.several(g.id)...).With(g.decorations()...) }},
		{2, func() msg.Command { return msg.Command{"FINSPECT", g.id()} }},
		{2, func() msg.Command { return msg.Command{"FFILTERS", g.user()} }},
		{2, func() msg.Command { return msg.Command{"FMUTED", g.user(), "DETAILS"}.With(g.count()...) }},
		{2, func() msg.Command { return msg.Command{"FACTORS"}.With(g.topic()...).With(g.count()...) }},
		{1, func() msg.Command {
			return g.withOptions(msg.Command{"FSCAN", "0"}, g.maybe(50, "COUNT", "1000"), g.maybe(50, "MATCH", "an*"))
		}},
		{25, g.resume},
		{8, func() msg.Command {
			return g.withOptions(msg.Command{"FUNREAD", g.user()}, g.maybe(25, "LIST", pick(g, listNames...)), g.labelFilter())
		}},
		{3, func() msg.Command { return msg.Command{"FUNREAD", g.user(), "NOTIFICATIONS"}.With(g.verbFilter()...) }},
		{8, func() msg.Command { return msg.Command{"FEXPLAIN", g.user(), g.id()} }},
		{6, func() msg.Command { return msg.Command{pick(g, "FGET", "FCOUNTS")}.With(g.several(g.id)...) }},
		{6, func() msg.Command {
			return msg.Command{pick(g, "FFOLLOWING", "FFOLLOWERS", "FMUTED", "FBLOCKED", "FREQUESTS"), g.feed()}.With(g.count()...)
		}},
		{2, func() msg.Command { return msg.Command{"FRELATION", g.user()}.With(g.several(g.feed)...) }},
		{3, func() msg.Command { return msg.Command{"FSTATS", g.feed()} }},
		{2, func() msg.Command { return msg.Command{"FLISTS", g.user()}.With(g.maybe(50, pick(g, listNames...))...) }},
		{3, func() msg.Command {
			return msg.Command{"FREACTORS", g.id(), pick(g, kinds[0], kinds[1], "reposts")}.With(g.count()...).With(g.viewer()...)
		}},
		{3, func() msg.Command {
			return g.withOptions(msg.Command{"FREACTED", g.user(), pick(g, kinds...)}, g.count(), g.entryForm(), g.maybe(40, "AS", g.user()))
		}},
		{5, func() msg.Command {
			return g.withOptions(msg.Command{"FNOTIFICATIONS", g.user()}, g.count(), g.verbFilter())
		}},
		{14, g.rank},
		{16, g.Discovery},
	})
}

func (g *Generator) count() []string {
	return g.maybe(80, "COUNT", pick(g, "1", "2", "3", "5", "10", "70"))
}

func (g *Generator) viewer() []string { return g.maybe(70, "AS", g.user()) }

func (g *Generator) entryForm() []string {
	if g.chance(25) {
		return []string{"IDS"}
	}
	return g.decorations()
}

func (g *Generator) decorations() []string {
	return slices.Concat(g.maybe(35, "WITHCOUNTS"), g.maybe(35, "EXPAND"), g.maybe(20, "PROFILES", profilePrefix))
}

func (g *Generator) labelFilter() []string {
	return append(g.repeat(12, "WITH", g.label), g.repeat(12, "WITHOUT", g.label)...)
}

func (g *Generator) verbFilter() []string {
	return g.repeat(30, "VERB", func() string { return pick(g, "like", "follow", "reply", "mention", "repost") })
}

func (g *Generator) thread() msg.Command {
	id, order := g.id(), pick(g, "oldest", "newest", "top")
	if p := g.model.Find(id); p != nil && g.chance(60) {
		id = p.Thread()
	}
	if order == "top" && g.model.Sweeping {
		order = "newest"
	}
	return g.pageRead("FTHREAD", id, g.viewer(), g.maybe(60, "ORDER", order), g.maybe(30, "DEPTH", pick(g, "1", "2", "3")))
}

func (g *Generator) kindFilter() []string {
	return append(g.maybe(10, "NOREPLIES"), g.maybe(10, "NOREPOSTS")...)
}

func (g *Generator) pageRead(name, subject string, options ...[]string) msg.Command {
	return g.withOptions(msg.Command{name, subject}, append(options, g.count(), g.entryForm())...)
}

func (g *Generator) resume() msg.Command {
	if len(g.saved) == 0 {
		return g.pageRead("FTIMELINE", g.user())
	}
	saved := pick(g, g.saved...)
	if onward := msg.OnwardOption(saved.read); onward == "CURSOR" || saved.read[0] == "FNOTIFICATIONS" {
		return saved.read.With(onward, saved.cursor)
	}
	return saved.read.With(pick(g, "BEFORE", "AFTER"), saved.cursor)
}

// Observe keeps the cursors of a reply, if they are of a kind that lasts.
func (g *Generator) Observe(read msg.Command, got msg.Reply) {
	const kept = 200
	cursors := []msg.Reply{got.At(0)}
	switch {
	case slices.Contains(read, "PINNED"):
		return
	case msg.OnwardOption(read) == "BEFORE" && len(got.At(2).Items) > 0:
		cursors = append(cursors, got.At(1))
	case read[0] != "FREACTED":
		return
	}
	for i, c := range cursors {
		if c.Kind == msg.String {
			g.saved = append(g.saved, savedCursor{msg.WithoutCursor(read), c.Text, i == 1 && len(msg.WithoutCursor(read)) == len(read)})
		}
	}
	for len(g.saved) > kept {
		i := g.random.IntN(len(g.saved))
		g.saved = slices.Delete(g.saved, i, i+1)
	}
}

func (g *Generator) span() []string {
	return g.maybe(70, "SINCE", pick(g, "1", "60", "3600", "604800"))
}

// Discovery returns a read of trends, top posts or people.
func (g *Generator) Discovery() msg.Command {
	switch n := g.random.IntN(10); {
	case n < 2:
		return msg.Command{"FSUGGEST", g.user()}.With(g.count()...)
	case n < 4:
		return msg.Command{"FMUTUALS", g.user(), g.feed()}.With(g.count()...)
	case n < 7 || g.model.Sweeping:
		return g.withOptions(msg.Command{"FTRENDS", pick(g, "", "", "#", "an")}, g.span(), g.count())
	}
	return g.pageRead("FTOP", g.feed(), g.span(), g.viewer(), g.scoreOptions(30))
}

func (g *Generator) rank() msg.Command {
	if g.model.Sweeping {
		return g.pageRead("FTIMELINE", g.user())
	}
	command := msg.Command{"FRANK", pick(g, append([]string{"newcomer"}, Users...)...)}
	if g.chance(30) {
		command = msg.Command{"FEXPLAIN", command[1], g.id(), "COUNT", "1"}
	}
	return g.withOptions(command, g.count(), g.entryForm(), g.labelFilter(), g.scoreOptions(50),
		g.repeat(50, "FROM", g.feed), g.maybe(15, "NOHOME"), g.maybe(40, "UNVIEWED"),
		g.maybe(70, "WINDOW", pick(g, "1", "7", "30", "100")),
		g.maybe(40, "HALFLIFE", pick(g, "1", "600", "31536000")),
		g.maybe(30, "AFFINITY", pick(g, "0", "0.3", "5")),
		g.maybe(30, "ENGAGEMENT", pick(g, "0", "0.7", "4")),
		g.maybe(30, "PERAUTHOR", pick(g, "1", "2", "3")),
		g.maybe(30, "PERFEED", pick(g, "1", "2")))
}

// scoreOptions is SCORE with its parameter, or nothing. Most expressions need the model to know the clock.
func (g *Generator) scoreOptions(percent int) []string {
	return g.maybe(percent, "SCORE", pick(g, scoring.Expressions()...), "PARAM", "w", pick(g, "0", "1", "-2.5", "7"))
}
