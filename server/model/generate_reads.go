package model

import "slices"

// savedCursor is a cursor that a client might come back with much later.
type savedCursor struct {
	read   Command // without its cursor
	cursor string
	top    bool // it is a first page's newer, as FSEEN takes
}

// Read returns a read. Some use a cursor that Observe saw, however long ago.
func (g *Generator) Read() Command {
	return g.choose([]weighted{
		{30, func() Command { return g.pageRead("FTIMELINE", g.user(), g.kindFilter(), g.labelFilter()) }},
		{6, func() Command {
			return g.pageRead("FTIMELINE", g.user(), g.kindFilter(), []string{"LIST", pick(g, listNames...)})
		}},
		{10, func() Command { return g.pageRead("FPOSTS", g.feed(), g.kindFilter(), g.labelFilter(), g.viewer()) }},
		{5, func() Command { return g.pageRead("FREPLIES", g.id(), g.viewer()) }},
		{2, func() Command { return g.pageRead("FQUOTES", g.id(), g.viewer()) }},
		{4, func() Command { return g.pageRead("FMENTIONS", g.user(), g.maybe(30, "DIRECT")) }},
		{3, func() Command { return g.withOptions(Command{"FPOSTS", g.feed(), "PINNED"}, g.viewer(), g.entryForm()) }},
		{8, g.thread},
		{5, func() Command { return View(g.user(), g.several(g.id)...).With(g.decorations()...) }},
		{2, func() Command { return Command{"FINSPECT", g.id()} }},
		{2, func() Command { return Command{"FFILTERS", g.user()} }},
		{2, func() Command { return Command{"FMUTED", g.user(), "DETAILS"}.With(g.count()...) }},
		{2, func() Command { return Command{"FACTORS"}.With(g.topic()...).With(g.count()...) }},
		{1, func() Command {
			return g.withOptions(Command{"FSCAN", "0"}, g.maybe(50, "COUNT", "1000"), g.maybe(50, "MATCH", "an*"))
		}},
		{25, g.resume},
		{8, func() Command {
			return g.withOptions(Command{"FUNREAD", g.user()}, g.maybe(25, "LIST", pick(g, listNames...)), g.labelFilter())
		}},
		{3, func() Command { return Command{"FUNREAD", g.user(), "NOTIFICATIONS"}.With(g.verbFilter()...) }},
		{8, func() Command { return Command{"FEXPLAIN", g.user(), g.id()} }},
		{6, func() Command { return Command{pick(g, "FGET", "FCOUNTS")}.With(g.several(g.id)...) }},
		{6, func() Command {
			return Command{pick(g, "FFOLLOWING", "FFOLLOWERS", "FMUTED", "FBLOCKED", "FREQUESTS"), g.feed()}.With(g.count()...)
		}},
		{2, func() Command { return Command{"FRELATION", g.user()}.With(g.several(g.feed)...) }},
		{3, func() Command { return Command{"FSTATS", g.feed()} }},
		{2, func() Command { return Command{"FLISTS", g.user()}.With(g.maybe(50, pick(g, listNames...))...) }},
		{3, func() Command {
			return Command{"FREACTORS", g.id(), pick(g, kinds[0], kinds[1], "reposts")}.With(g.count()...).With(g.viewer()...)
		}},
		{3, func() Command {
			return g.withOptions(Command{"FREACTED", g.user(), pick(g, kinds...)}, g.count(), g.entryForm(), g.maybe(40, "AS", g.user()))
		}},
		{5, func() Command { return g.withOptions(Command{"FNOTIFICATIONS", g.user()}, g.count(), g.verbFilter()) }},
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

func (g *Generator) thread() Command {
	id, order := g.id(), pick(g, "oldest", "newest", "top")
	if p := g.model.find(id); p != nil && g.chance(60) {
		id = p.thread()
	}
	if order == "top" && g.model.Sweeping {
		order = "newest"
	}
	return g.pageRead("FTHREAD", id, g.viewer(), g.maybe(60, "ORDER", order), g.maybe(30, "DEPTH", pick(g, "1", "2", "3")))
}

func (g *Generator) kindFilter() []string {
	return append(g.maybe(10, "NOREPLIES"), g.maybe(10, "NOREPOSTS")...)
}

func (g *Generator) pageRead(name, subject string, options ...[]string) Command {
	return g.withOptions(Command{name, subject}, append(options, g.count(), g.entryForm())...)
}

func (g *Generator) resume() Command {
	if len(g.saved) == 0 {
		return g.pageRead("FTIMELINE", g.user())
	}
	saved := pick(g, g.saved...)
	if onward := onwardOption(saved.read); onward == "CURSOR" || saved.read[0] == "FNOTIFICATIONS" {
		return saved.read.With(onward, saved.cursor)
	}
	return saved.read.With(pick(g, "BEFORE", "AFTER"), saved.cursor)
}

// Observe keeps the cursors of a reply, if they are of a kind that lasts.
func (g *Generator) Observe(read Command, got Reply) {
	const kept = 200
	cursors := []Reply{got.At(0)}
	switch {
	case slices.Contains(read, "PINNED"):
		return
	case onwardOption(read) == "BEFORE" && len(got.At(2).Items) > 0:
		cursors = append(cursors, got.At(1))
	case read[0] != "FREACTED":
		return
	}
	for i, c := range cursors {
		if c.Kind == String {
			g.saved = append(g.saved, savedCursor{withoutCursor(read), c.Text, i == 1 && len(withoutCursor(read)) == len(read)})
		}
	}
	for len(g.saved) > kept {
		i := g.random.IntN(len(g.saved))
		g.saved = slices.Delete(g.saved, i, i+1)
	}
}

// onwardOption is the option that takes the first item of a read's reply to the next page, or "".
func onwardOption(read Command) string {
	switch read[0] {
	case "FTIMELINE", "FPOSTS", "FREPLIES", "FQUOTES", "FMENTIONS", "FNOTIFICATIONS":
		return "BEFORE"
	case "FFOLLOWING", "FFOLLOWERS", "FMUTED", "FBLOCKED", "FREACTORS", "FREACTED", "FRANK", "FREQUESTS", "FACTORS", "FTHREAD", "FTOP":
		return "CURSOR"
	}
	return ""
}

func withoutCursor(read Command) Command {
	if n := len(read) - 2; n > 0 && slices.Contains([]string{"BEFORE", "AFTER", "CURSOR"}, read[n]) {
		return read[:n]
	}
	return read
}

// NextPage returns the read that follows read, or nil if got is its last page.
func NextPage(read Command, got Reply) Command {
	if read[0] == "FSCAN" && got.At(0).Kind == String && got.At(0).Text != "0" {
		return Command{"FSCAN", got.At(0).Text}.With(read[2:]...)
	}
	if onwardOption(read) == "" || got.At(0).Kind != String {
		return nil
	}
	return withoutCursor(read).With(onwardOption(read), got.At(0).Text)
}
