package model

import (
	"cmp"
	"math"
	"slices"
)

// roundingError is how far apart two scores can be and still be ordered either way.
const roundingError = 1e-9

// ranked is an entry of a frozen ranking.
type ranked struct {
	id      string
	factors [4]float64 // see termsOf
}

func (x ranked) score() float64 { return x.factors[0] + x.factors[1] + x.factors[2] + x.factors[3] }

// drawn reports whether FROM may take p from a feed: the reader would be shown it if they followed the feed and everyone in the thread.
func (m *Model) drawn(reader, feed string, p *post) bool {
	return p.isIn(feed) && !m.hidden(reader, feed) && m.home(reader).screen(p) == "" && m.maySee(reader, p)
}

// offers returns all the posts of each of a ranking's sources.
func (m *Model) offers(r request) (sources [][]*post) {
	if !r.has("NOHOME") {
		sources = append(sources, m.timelineOf(r))
	}
	for _, feed := range r.set("FROM") {
		sources = append(sources, m.narrow(r, m.livePosts(func(p *post) bool { return m.drawn(r.args[0], feed, p) })))
	}
	return sources
}

// gathered returns the windows of all the sources together, newest first.
func (m *Model) gathered(r request) (posts []*post) {
	for _, source := range m.offers(r) {
		posts = append(posts, source[:min(len(source), int(r.number("WINDOW", 500)))]...)
	}
	slices.SortFunc(posts, func(a, b *post) int { return b.compare(a.position) })
	return slices.Compact(posts)
}

func (m *Model) leftOutAsViewed(r request, p *post) bool {
	return r.has("UNVIEWED") && slices.Contains(m.viewsOf(r.args[0]), m.content(p).id)
}

// scored orders posts, which are newest first, as a viewer has them.
func (m *Model) scored(r request, viewer string, posts []*post, newest int64) []ranked {
	affinities, ranking := m.affinities(viewer), make([]ranked, len(posts))
	for i, p := range posts {
		ranking[i] = ranked{p.id, termsOf(r, m.inputsOf(r, viewer, affinities, p, newest))}
	}
	slices.SortStableFunc(ranking, func(a, b ranked) int { return cmp.Compare(b.score(), a.score()) })
	return ranking
}

func (m *Model) ranking(r request) []ranked {
	all := m.gathered(r)
	if len(all) == 0 {
		return nil
	}
	kept := slices.DeleteFunc(slices.Clone(all), func(p *post) bool {
		return m.leftOutAsViewed(r, p) || slices.ContainsFunc(all, func(earlier *post) bool { return m.shadows(earlier, p) })
	})
	return m.scored(r, r.args[0], kept, all[0].time)
}

// stillRanked reports whether a post of a frozen ranking may be on a later page.
func (m *Model) stillRanked(r request, p *post) bool {
	reader := r.args[0]
	return !m.deleted[p.id] && !m.leftOutAsViewed(r, p) && len(m.narrow(r, []*post{p})) > 0 &&
		(!r.has("NOHOME") && m.home(reader).obstacle(p) == "" || slices.ContainsFunc(r.options["FROM"], func(feed string) bool { return m.drawn(reader, feed, p) }))
}

// rank expects a page of a ranking. A first page needs a server with no background work left.
func (m *Model) rank(r request) Reply {
	var rest []ranked
	if r.has("CURSOR") {
		rest = slices.DeleteFunc(slices.Clone(m.cursor(r.option("CURSOR")).ranked), func(x ranked) bool { return !m.stillRanked(r, m.find(x.id)) })
	} else {
		rest = m.ranking(r)
	}
	got, byAuthor, byFeed, page := r.got.At(1).Names(), map[string]float64{}, map[string]float64{}, array()
	feedIsFull := func(feed string) bool { return byFeed[feed] == r.number("PERFEED", -1) }
	for i := 0; i < len(rest) && len(page.Items) < r.count(); {
		if n := len(page.Items); n < len(got) {
			preferInTie(rest[i:], got[n])
		}
		p := m.find(rest[i].id)
		if byAuthor[p.author] == r.number("PERAUTHOR", -1) || slices.ContainsFunc(m.content(p).to, feedIsFull) {
			i++
			continue
		}
		byAuthor[p.author]++
		for _, feed := range m.content(p).to {
			byFeed[feed]++
		}
		page.Items = append(page.Items, m.entryFor(r, r.args[0], p, text("score"), scoreReply(rest[i].score())))
		rest = slices.Delete(rest, i, i+1)
	}
	return array(m.next(r.got.At(0), cursor{ranked: rest}, len(rest) > 0, len(page.Items) == r.count()), page)
}

// nearlyTied reports whether only rounding can tell two entries apart. Equal factors are a true tie, which stays newest first.
func nearlyTied(a, b ranked) bool {
	return math.Abs(a.score()-b.score()) <= roundingError && a.factors != b.factors
}

// preferInTie moves id to the front if only rounding can have put it behind.
func preferInTie(rest []ranked, id string) {
	i := slices.IndexFunc(rest, func(x ranked) bool { return x.id == id })
	if i > 0 && !slices.ContainsFunc(rest[:i], func(x ranked) bool { return !nearlyTied(x, rest[i]) }) {
		chosen := rest[i]
		copy(rest[1:], rest[:i])
		rest[0] = chosen
	}
}

// explainRank is FEXPLAIN with options, given the word that it has without them.
func (m *Model) explainRank(r request, word string) Reply {
	reader, p := r.args[0], m.live(r.args[1])
	if p == nil {
		return array(text(word), Reply{Kind: anything}, Reply{})
	}
	ranking, gathered := m.ranking(r), m.gathered(r)
	place := slices.IndexFunc(ranking, func(x ranked) bool { return x.id == p.id })
	offered := slices.Contains(slices.Concat(m.offers(r)...), p)
	held := slices.ContainsFunc(r.options["FROM"], func(feed string) bool { return p.isIn(feed) && !m.hidden(reader, feed) })
	switch {
	case place >= 0:
		word = "shown"
	case offered && m.leftOutAsViewed(r, p):
		word = "viewed"
	case slices.Contains(gathered, p):
		word = "duplicate"
	case offered:
		word = "window"
	case m.home(reader).screen(p) != "":
	case held && !m.maySee(reader, p):
		word = "private"
	case !held && r.has("NOHOME"):
		word = "unfollowed"
	case held || (word == "shown" || word == "duplicate") && len(m.narrow(r, []*post{p})) == 0:
		word = "filtered"
	}
	if !m.maySee(reader, p) {
		return array(text(word), Reply{Kind: anything}, Reply{})
	}
	newest := p.time
	if len(gathered) > 0 {
		newest = max(newest, gathered[0].time)
	}
	in, details := m.inputsOf(r, reader, m.affinities(reader), p, newest), array()
	for _, name := range slices.Concat(plainInputs, formulas[r.option("SCORE")].named) {
		details.Items = append(details.Items, text(name), scoreReply(in[name]))
	}
	own, places := ranked{p.id, termsOf(r, in)}, integer(place+1)
	if place >= 0 && slices.ContainsFunc(ranking, func(x ranked) bool { return nearlyTied(x, own) }) {
		places = Reply{Kind: anything}
	}
	details.Items = append(details.Items, text("score"), scoreReply(own.score()), text("place"), places)
	return array(text(word), Reply{Kind: anything}, details)
}

func (g *Generator) rank() Command {
	if g.model.Sweeping {
		return g.pageRead("FTIMELINE", g.user())
	}
	command := Command{"FRANK", pick(g, append([]string{"newcomer"}, Users...)...)}
	if g.chance(30) {
		command = Command{"FEXPLAIN", command[1], g.id(), "COUNT", "1"}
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
