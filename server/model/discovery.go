package model

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// FTOP's order and FTRENDS's counts may lag on a busy server, and a large feed's count may be a little off.
// A history is slow and small, so a server has no excuse here: the model takes only the exact answer.

func (r request) spanMs() int64 { return 1000 * int64(r.number("SINCE", 86400)) }

// top expects a page of a feed's top posts. It needs the clock, and a server with no background work left.
func (m *Model) top(r request) Reply {
	viewer := r.option("AS")
	posts := m.livePosts(func(p *post) bool {
		return p.isIn(r.args[0]) && p.original == "" && p.time >= m.now-r.spanMs() && m.shows(viewer, p)
	})
	var rest []ranked
	switch {
	case r.has("CURSOR"): // nothing may have changed since the first page
		rest = slices.Clone(m.cursor(r.option("CURSOR")).ranked)
	case r.has("SCORE") && len(posts) > 0:
		rest = m.scored(r, viewer, posts, posts[0].time)
	default:
		for _, p := range posts {
			rest = append(rest, ranked{p.id, [4]float64{float64(m.engagement(p))}})
		}
		slices.SortStableFunc(rest, func(a, b ranked) int { return cmp.Compare(b.score(), a.score()) })
	}
	got, page := r.got.At(1).Names(), array()
	for ; len(rest) > 0 && len(page.Items) < r.count(); rest = rest[1:] {
		var score []Reply
		if n := len(page.Items); r.has("SCORE") && n < len(got) {
			preferInTie(rest, got[n])
			score = []Reply{text("score"), scoreReply(rest[0].score())}
		}
		page.Items = append(page.Items, m.entryFor(r, viewer, m.find(rest[0].id), score...))
	}
	return array(m.next(r.got.At(0), cursor{ranked: rest}, len(rest) > 0, len(page.Items) == r.count()), page)
}

// trends needs the clock.
func (m *Model) trends(r request) Reply {
	// authors gives, for each feed, those who wrote its public posts of the span that ended some spans ago.
	authors := func(ago int64) map[string]map[string]bool {
		byFeed, from := map[string]map[string]bool{}, m.now-(ago+1)*r.spanMs()
		for _, p := range m.livePosts(func(p *post) bool { return p.time >= from && (ago == 0 || p.time < from+r.spanMs()) && m.maySee("", p) }) {
			for _, feed := range p.to {
				byFeed[feed] = copyOf(byFeed[feed])
				byFeed[feed][p.author] = true
			}
		}
		return byFeed
	}
	current, previous := authors(0), authors(1)
	feeds := slices.DeleteFunc(slices.Collect(maps.Keys(current)), func(feed string) bool { return !strings.HasPrefix(feed, r.args[0]) || m.suspended[feed] })
	return leading(r, r.got.Names(), rowsOf(feeds, func(feed string) row {
		now, before := int64(len(current[feed])), int64(len(previous[feed]))
		return row{feed, position{now - before, now}, array(text(feed), integer(now), integer(before))}
	}))
}

func (m *Model) shuns(user, other string) bool { return m.suspended[other] || m.hidden(user, other) }

// between lists those whom user follows and who follow other.
func (m *Model) between(user, other string) []string {
	return slices.DeleteFunc(others(m.follows, user), func(name string) bool {
		return name == user || name == other || m.shuns(user, name) || !m.isFollowing(name, other)
	})
}

func (m *Model) mutuals(r request) Reply {
	user, other := r.args[0], r.args[1]
	if m.suspended[other] || m.blockBetween(user, other) {
		return array(integer(0), array())
	}
	rows := rowsOf(m.between(user, other), func(name string) row { return nameRow(name, m.follows[pair{user, name}]) })
	return array(integer(len(rows)), leading(r, r.got.At(1).Names(), rows))
}

func (m *Model) suggest(r request) Reply {
	user, offered := r.args[0], map[string]bool{}
	for p := range m.follows {
		if m.isFollowing(user, p.user) && p.other != user && !m.isFollowing(user, p.other) && !has(m.requests, pair{user, p.other}) && !m.shuns(user, p.other) {
			offered[p.other] = true
		}
	}
	rows := rowsOf(slices.Collect(maps.Keys(offered)), func(name string) row {
		n := int64(len(m.between(user, name)))
		return row{name, position{order: n}, array(text(name), integer(n))}
	})
	drop(&rows, func(x row) bool { return x.rank.order == 0 })
	return leading(r, r.got.Names(), rows)
}

// leading expects the first COUNT of some rows.
func leading(r request, got []string, rows []row) Reply {
	sortRows(rows, got)
	return arrayOf(rows[:min(r.count(), len(rows))], func(x row) Reply { return x.reply })
}

func (g *Generator) span() []string {
	return g.maybe(70, "SINCE", pick(g, "1", "60", "3600", "604800"))
}

// Discovery returns a read of trends, top posts or people.
func (g *Generator) Discovery() Command {
	switch n := g.random.IntN(10); {
	case n < 2:
		return Command{"FSUGGEST", g.user()}.With(g.count()...)
	case n < 4:
		return Command{"FMUTUALS", g.user(), g.feed()}.With(g.count()...)
	case n < 7 || g.model.Sweeping:
		return g.withOptions(Command{"FTRENDS", pick(g, "", "", "#", "an")}, g.span(), g.count())
	}
	return g.pageRead("FTOP", g.feed(), g.span(), g.viewer(), g.scoreOptions(30))
}
