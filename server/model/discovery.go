package model

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"feedline/server/model/msg"
	"feedline/server/model/scoring"
)

// FTOP's order and FTRENDS's counts may lag on a busy server, and a large feed's count may be a little off.
// A history is slow and small, so a server has no excuse here: the model takes only the exact answer.

func spanMs(r msg.Request) int64 { return 1000 * int64(r.Number("SINCE", 86400)) }

// top expects a page of a feed's top posts. It needs the clock, and a server with no background work left.
func (m *Model) top(r msg.Request) msg.Reply {
	viewer := r.Option("AS")
	posts := m.LivePosts(func(p *Post) bool {
		return p.isIn(r.Args[0]) && p.Original == "" && p.Time >= m.Now-spanMs(r) && m.shows(viewer, p)
	})
	var rest []scoring.Ranked
	switch {
	case r.Has("CURSOR"): // nothing may have changed since the first page
		rest = slices.Clone(m.cursor(r.Option("CURSOR")).ranked)
	case r.Has("SCORE") && len(posts) > 0:
		rest = m.scored(r, viewer, posts, posts[0].Time)
	default:
		for _, p := range posts {
			rest = append(rest, scoring.Ranked{ID: p.ID, Factors: [4]float64{float64(m.engagement(p))}})
		}
		slices.SortStableFunc(rest, func(a, b scoring.Ranked) int { return cmp.Compare(b.Score(), a.Score()) })
	}
	got, page := r.Got.At(1).Names(), msg.List()
	for ; len(rest) > 0 && len(page.Items) < r.Count(); rest = rest[1:] {
		var score []msg.Reply
		if n := len(page.Items); r.Has("SCORE") && n < len(got) {
			scoring.PreferInTie(rest, got[n])
			score = []msg.Reply{msg.Text("score"), scoring.Reply(rest[0].Score())}
		}
		page.Items = append(page.Items, m.entryFor(r, viewer, m.Find(rest[0].ID), score...))
	}
	return msg.List(m.next(r.Got.At(0), cursor{ranked: rest}, len(rest) > 0, len(page.Items) == r.Count()), page)
}

// trends needs the clock.
func (m *Model) trends(r msg.Request) msg.Reply {
	// authors gives, for each feed, those who wrote its public posts of the span that ended some spans ago.
	authors := func(ago int64) map[string]map[string]bool {
		byFeed, from := map[string]map[string]bool{}, m.Now-(ago+1)*spanMs(r)
		for _, p := range m.LivePosts(func(p *Post) bool { return p.Time >= from && (ago == 0 || p.Time < from+spanMs(r)) && m.maySee("", p) }) {
			for _, feed := range p.To {
				byFeed[feed] = copyOf(byFeed[feed])
				byFeed[feed][p.Author] = true
			}
		}
		return byFeed
	}
	current, previous := authors(0), authors(1)
	feeds := slices.DeleteFunc(slices.Collect(maps.Keys(current)), func(feed string) bool { return !strings.HasPrefix(feed, r.Args[0]) || m.Suspended[feed] })
	return leading(r, r.Got.Names(), rowsOf(feeds, func(feed string) row {
		now, before := int64(len(current[feed])), int64(len(previous[feed]))
		return row{feed, position{now - before, now}, msg.List(msg.Text(feed), msg.Int(now), msg.Int(before))}
	}))
}

func (m *Model) shuns(user, other string) bool { return m.Suspended[other] || m.hidden(user, other) }

// between lists those whom user follows and who follow other.
func (m *Model) between(user, other string) []string {
	return slices.DeleteFunc(others(m.Follows, user), func(name string) bool {
		return name == user || name == other || m.shuns(user, name) || !m.isFollowing(name, other)
	})
}

func (m *Model) mutuals(r msg.Request) msg.Reply {
	user, other := r.Args[0], r.Args[1]
	if m.Suspended[other] || m.blockBetween(user, other) {
		return msg.List(msg.Int(0), msg.List())
	}
	rows := rowsOf(m.between(user, other), func(name string) row { return nameRow(name, m.Follows[Pair{user, name}]) })
	return msg.List(msg.Int(len(rows)), leading(r, r.Got.At(1).Names(), rows))
}

func (m *Model) suggest(r msg.Request) msg.Reply {
	user, offered := r.Args[0], map[string]bool{}
	for p := range m.Follows {
		if m.isFollowing(user, p.User) && p.Other != user && !m.isFollowing(user, p.Other) && !has(m.Requests, Pair{user, p.Other}) && !m.shuns(user, p.Other) {
			offered[p.Other] = true
		}
	}
	rows := rowsOf(slices.Collect(maps.Keys(offered)), func(name string) row {
		n := int64(len(m.between(user, name)))
		return row{name, position{order: n}, msg.List(msg.Text(name), msg.Int(n))}
	})
	drop(&rows, func(x row) bool { return x.rank.order == 0 })
	return leading(r, r.Got.Names(), rows)
}

// leading expects the first COUNT of some rows.
func leading(r msg.Request, got []string, rows []row) msg.Reply {
	sortRows(rows, got)
	return msg.ListOf(rows[:min(r.Count(), len(rows))], func(x row) msg.Reply { return x.reply })
}
