package model

import (
	"cmp"
	"slices"

	"feedline/server/model/msg"
	"feedline/server/model/scoring"
)

// drawn reports whether FROM may take p from a feed: the reader would be shown it if they followed the feed and everyone in the thread.
func (m *Model) drawn(reader, feed string, p *Post) bool {
	return p.isIn(feed) && !m.hidden(reader, feed) && m.home(reader).screen(p) == "" && m.maySee(reader, p)
}

// offers returns all the posts of each of a ranking's sources.
func (m *Model) offers(r msg.Request) (sources [][]*Post) {
	if !r.Has("NOHOME") {
		sources = append(sources, m.timelineOf(r))
	}
	for _, feed := range r.Set("FROM") {
		sources = append(sources, m.narrow(r, m.LivePosts(func(p *Post) bool { return m.drawn(r.Args[0], feed, p) })))
	}
	return sources
}

// gathered returns the windows of all the sources together, newest first.
func (m *Model) gathered(r msg.Request) (posts []*Post) {
	for _, source := range m.offers(r) {
		posts = append(posts, source[:min(len(source), int(r.Number("WINDOW", 500)))]...)
	}
	slices.SortFunc(posts, func(a, b *Post) int { return b.compare(a.position) })
	return slices.Compact(posts)
}

func (m *Model) leftOutAsViewed(r msg.Request, p *Post) bool {
	return r.Has("UNVIEWED") && slices.Contains(m.viewsOf(r.Args[0]), m.content(p).ID)
}

// scored orders posts, which are newest first, as a viewer has them.
func (m *Model) scored(r msg.Request, viewer string, posts []*Post, newest int64) []scoring.Ranked {
	affinities, ranking := m.affinities(viewer), make([]scoring.Ranked, len(posts))
	for i, p := range posts {
		ranking[i] = scoring.Ranked{ID: p.ID, Factors: scoring.Terms(r, m.inputsOf(r, viewer, affinities, p, newest))}
	}
	slices.SortStableFunc(ranking, func(a, b scoring.Ranked) int { return cmp.Compare(b.Score(), a.Score()) })
	return ranking
}

func (m *Model) ranking(r msg.Request) []scoring.Ranked {
	all := m.gathered(r)
	if len(all) == 0 {
		return nil
	}
	kept := slices.DeleteFunc(slices.Clone(all), func(p *Post) bool {
		return m.leftOutAsViewed(r, p) || slices.ContainsFunc(all, func(earlier *Post) bool { return m.shadows(earlier, p) })
	})
	return m.scored(r, r.Args[0], kept, all[0].Time)
}

// stillRanked reports whether a post of a frozen ranking may be on a later page.
func (m *Model) stillRanked(r msg.Request, p *Post) bool {
	reader := r.Args[0]
	return !m.Deleted[p.ID] && !m.leftOutAsViewed(r, p) && len(m.narrow(r, []*Post{p})) > 0 &&
		(!r.Has("NOHOME") && m.home(reader).obstacle(p) == "" || slices.ContainsFunc(r.Options["FROM"], func(feed string) bool { return m.drawn(reader, feed, p) }))
}

// rank expects a page of a ranking. A first page needs a server with no background work left.
func (m *Model) rank(r msg.Request) msg.Reply {
	var rest []scoring.Ranked
	if r.Has("CURSOR") {
		rest = slices.DeleteFunc(slices.Clone(m.cursor(r.Option("CURSOR")).ranked), func(x scoring.Ranked) bool { return !m.stillRanked(r, m.Find(x.ID)) })
	} else {
		rest = m.ranking(r)
	}
	got, byAuthor, byFeed, page := r.Got.At(1).Names(), map[string]float64{}, map[string]float64{}, msg.List()
	feedIsFull := func(feed string) bool { return byFeed[feed] == r.Number("PERFEED", -1) }
	for i := 0; i < len(rest) && len(page.Items) < r.Count(); {
		if n := len(page.Items); n < len(got) {
			scoring.PreferInTie(rest[i:], got[n])
		}
		p := m.Find(rest[i].ID)
		if byAuthor[p.Author] == r.Number("PERAUTHOR", -1) || slices.ContainsFunc(m.content(p).To, feedIsFull) {
			i++
			continue
		}
		byAuthor[p.Author]++
		for _, feed := range m.content(p).To {
			byFeed[feed]++
		}
		page.Items = append(page.Items, m.entryFor(r, r.Args[0], p, msg.Text("score"), scoring.Reply(rest[i].Score())))
		rest = slices.Delete(rest, i, i+1)
	}
	return msg.List(m.next(r.Got.At(0), cursor{ranked: rest}, len(rest) > 0, len(page.Items) == r.Count()), page)
}

// explainRank is FEXPLAIN with options, given the word that it has without them.
func (m *Model) explainRank(r msg.Request, word string) msg.Reply {
	reader, p := r.Args[0], m.live(r.Args[1])
	if p == nil {
		return msg.List(msg.Text(word), msg.Reply{Kind: msg.Anything}, msg.Reply{})
	}
	ranking, gathered := m.ranking(r), m.gathered(r)
	place := slices.IndexFunc(ranking, func(x scoring.Ranked) bool { return x.ID == p.ID })
	offered := slices.Contains(slices.Concat(m.offers(r)...), p)
	held := slices.ContainsFunc(r.Options["FROM"], func(feed string) bool { return p.isIn(feed) && !m.hidden(reader, feed) })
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
	case !held && r.Has("NOHOME"):
		word = "unfollowed"
	case held || (word == "shown" || word == "duplicate") && len(m.narrow(r, []*Post{p})) == 0:
		word = "filtered"
	}
	if !m.maySee(reader, p) {
		return msg.List(msg.Text(word), msg.Reply{Kind: msg.Anything}, msg.Reply{})
	}
	newest := p.Time
	if len(gathered) > 0 {
		newest = max(newest, gathered[0].Time)
	}
	in, details := m.inputsOf(r, reader, m.affinities(reader), p, newest), msg.List()
	for _, name := range scoring.InputNames(r) {
		details.Items = append(details.Items, msg.Text(name), scoring.Reply(in[name]))
	}
	own, places := scoring.Ranked{ID: p.ID, Factors: scoring.Terms(r, in)}, msg.Int(place+1)
	if place >= 0 && slices.ContainsFunc(ranking, func(x scoring.Ranked) bool { return scoring.NearlyTied(x, own) }) {
		places = msg.Reply{Kind: msg.Anything}
	}
	details.Items = append(details.Items, msg.Text("score"), scoring.Reply(own.Score()), msg.Text("place"), places)
	return msg.List(msg.Text(word), msg.Reply{Kind: msg.Anything}, details)
}
