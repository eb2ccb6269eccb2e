package model

import (
	"cmp"
	"maps"
	"slices"

	"feedline/server/model/msg"
)

// Reaction is one user's reaction of one kind to a post.
type Reaction struct {
	User, ID, Kind  string
	write           int64
	private, notify bool
}

// reserved reports whether no reaction has ever been of a kind. One of "quotes" may have been stored.
func reserved(kind string) bool { return kind == "replies" || kind == "reposts" }

// reactionIndex finds the reaction that FREACT's or FUNREACT's arguments name, or returns -1.
func (m *Model) reactionIndex(r msg.Request) int {
	p := m.target(r.Args[1])
	return slices.IndexFunc(m.Reactions, func(x Reaction) bool {
		return p != nil && x.ID == p.ID && x.User == r.Args[0] && x.Kind == r.Args[2]
	})
}

func (m *Model) react(r msg.Request) msg.Reply {
	user, kind := r.Args[0], r.Args[2]
	objections := append(m.suspension(user), m.objections(user, r.Args[1])...)
	if reserved(kind) || kind == "quotes" {
		objections = append(objections, "ERR")
	}
	switch {
	case m.reactionIndex(r) >= 0:
		return repeated(msg.Int(0), objections)
	case len(objections) > 0:
		return msg.Refused(objections...)
	}
	p, notify := m.target(r.Args[1]), r.Has("NOTIFY") && !r.Has("PRIVATE")
	m.Reactions = append(m.Reactions, Reaction{user, p.ID, kind, m.writes, r.Has("PRIVATE"), notify})
	if notify {
		m.tell(p.Author, user, kind, p.ID)
	}
	return msg.Int(1)
}

func (m *Model) unreact(r msg.Request) msg.Reply {
	if reserved(r.Args[2]) {
		return msg.Refused("ERR")
	}
	i := m.reactionIndex(r)
	if i >= 0 {
		if x := m.Reactions[i]; x.notify {
			m.dropNotice(topic{m.Find(x.ID).Author, x.Kind, x.ID}, x.User)
		}
		m.Reactions = slices.Delete(m.Reactions, i, i+1)
	}
	return msg.Bool(i >= 0)
}

// counts tallies the reactions, replies, quotes and reposts that p shows.
func (m *Model) counts(p *Post) map[string]int {
	id, counts := m.content(p).ID, map[string]int{}
	for i := range m.Reactions {
		if x := &m.Reactions[i]; x.ID == id && !x.private {
			counts[x.Kind]++
		}
	}
	for i := range m.Posts {
		q := &m.Posts[i]
		tally := func(kind, of string) {
			if of == id && q.Audience == Public && !m.Deleted[q.ID] {
				counts[kind]++
			}
		}
		tally("replies", q.Parent)
		tally("quotes", q.Quote)
		tally("reposts", q.Original)
	}
	return counts
}

// engagement is the sum of a post's counts, or 0 if it is deleted.
func (m *Model) engagement(p *Post) int {
	if m.Deleted[p.ID] {
		return 0
	}
	sum := 0
	for _, n := range m.counts(p) {
		sum += n
	}
	return sum
}

func (m *Model) countsReply(p *Post) msg.Reply {
	counts, pairs := m.counts(p), msg.List()
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		pairs.Items = append(pairs.Items, msg.Text(kind), msg.Int(counts[kind]))
	}
	return m.onceSwept(pairs)
}

func (m *Model) kindsGiven(user string, p *Post) []string {
	var kinds []string
	id := m.content(p).ID
	for i := range m.Reactions {
		if x := &m.Reactions[i]; x.ID == id && x.User == user {
			kinds = append(kinds, x.Kind)
		}
	}
	slices.Sort(kinds)
	return kinds
}

func (m *Model) reactors(r msg.Request) msg.Reply {
	id, kind, viewer := m.meant(r.Args[0]), r.Args[1], r.Option("AS")
	var rows []row
	for _, x := range m.Reactions {
		if x.ID == id && x.Kind == kind && !x.private {
			rows = append(rows, nameRow(x.User, max(x.write, m.reactorsTieUpTo)))
		}
	}
	for _, p := range m.LivePosts(func(p *Post) bool { return kind == "reposts" && p.Original == id && m.maySee(viewer, p) }) {
		rows = append(rows, row{p.Author, p.position, msg.Text(p.Author)})
	}
	drop(&rows, func(x row) bool { return !m.MaySee(viewer, r.Args[0]) || m.hidden(viewer, x.name) })
	return m.namesPage(r, rows)
}

// showsReaction reports whether FREACTED gives x to viewer.
func (m *Model) showsReaction(viewer string, x Reaction) bool {
	shared := !x.private && !m.Suspended[x.User] && !m.blockBetween(viewer, x.User)
	return m.MaySee(x.User, x.ID) && (viewer == x.User || shared && m.MaySee(viewer, x.ID))
}

func (m *Model) reacted(r msg.Request) msg.Reply {
	user, viewer, before := r.Args[0], cmp.Or(r.Option("AS"), r.Args[0]), m.writes+1
	if r.Has("CURSOR") {
		before = m.cursor(r.Option("CURSOR")).gap.order
	}
	var found []Reaction
	for _, x := range slices.Backward(m.Reactions) {
		if x.User == user && x.Kind == r.Args[1] && x.write < before && m.showsReaction(viewer, x) {
			found = append(found, x)
		}
	}
	page := found[:min(r.Count(), len(found))]
	if len(page) > 0 {
		before = page[len(page)-1].write
	}
	return msg.List(
		m.next(r.Got.At(0), cursor{gap: position{order: before}}, len(page) < len(found), len(page) == r.Count()),
		msg.ListOf(page, func(x Reaction) msg.Reply { return m.entryFor(r, viewer, m.Find(x.ID)) }),
	)
}

func (m *Model) score(r msg.Request) msg.Reply {
	p := m.target(r.Args[0])
	if p == nil {
		return msg.Refused("NOPOST")
	}
	p.prediction = msg.MustParse(r.Args[1])
	return msg.Text("OK")
}
