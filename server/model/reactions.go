package model

import (
	"cmp"
	"maps"
	"slices"
)

type reaction struct {
	user, id, kind  string
	write           int64
	private, notify bool
}

// reserved reports whether no reaction has ever been of a kind. One of "quotes" may have been stored.
func reserved(kind string) bool { return kind == "replies" || kind == "reposts" }

// reactionIndex finds the reaction that FREACT's or FUNREACT's arguments name, or returns -1.
func (m *Model) reactionIndex(r request) int {
	p := m.target(r.args[1])
	return slices.IndexFunc(m.reactions, func(x reaction) bool {
		return p != nil && x.id == p.id && x.user == r.args[0] && x.kind == r.args[2]
	})
}

func (m *Model) react(r request) Reply {
	user, kind := r.args[0], r.args[2]
	objections := append(m.suspension(user), m.objections(user, r.args[1])...)
	if reserved(kind) || kind == "quotes" {
		objections = append(objections, "ERR")
	}
	switch {
	case m.reactionIndex(r) >= 0:
		return repeated(integer(0), objections)
	case len(objections) > 0:
		return refused(objections...)
	}
	p, notify := m.target(r.args[1]), r.has("NOTIFY") && !r.has("PRIVATE")
	m.reactions = append(m.reactions, reaction{user, p.id, kind, m.writes, r.has("PRIVATE"), notify})
	if notify {
		m.tell(p.author, user, kind, p.id)
	}
	return integer(1)
}

func (m *Model) unreact(r request) Reply {
	if reserved(r.args[2]) {
		return refused("ERR")
	}
	i := m.reactionIndex(r)
	if i >= 0 {
		if x := m.reactions[i]; x.notify {
			m.dropNotice(topic{m.find(x.id).author, x.kind, x.id}, x.user)
		}
		m.reactions = slices.Delete(m.reactions, i, i+1)
	}
	return boolean(i >= 0)
}

// counts tallies the reactions, replies, quotes and reposts that p shows.
func (m *Model) counts(p *post) map[string]int {
	id, counts := m.content(p).id, map[string]int{}
	for i := range m.reactions {
		if x := &m.reactions[i]; x.id == id && !x.private {
			counts[x.kind]++
		}
	}
	for i := range m.posts {
		q := &m.posts[i]
		tally := func(kind, of string) {
			if of == id && q.audience == public && !m.deleted[q.id] {
				counts[kind]++
			}
		}
		tally("replies", q.parent)
		tally("quotes", q.quote)
		tally("reposts", q.original)
	}
	return counts
}

// engagement is the sum of a post's counts, or 0 if it is deleted.
func (m *Model) engagement(p *post) int {
	if m.deleted[p.id] {
		return 0
	}
	sum := 0
	for _, n := range m.counts(p) {
		sum += n
	}
	return sum
}

func (m *Model) countsReply(p *post) Reply {
	counts, pairs := m.counts(p), array()
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		pairs.Items = append(pairs.Items, text(kind), integer(counts[kind]))
	}
	return m.onceSwept(pairs)
}

func (m *Model) kindsGiven(user string, p *post) []string {
	var kinds []string
	id := m.content(p).id
	for i := range m.reactions {
		if x := &m.reactions[i]; x.id == id && x.user == user {
			kinds = append(kinds, x.kind)
		}
	}
	slices.Sort(kinds)
	return kinds
}

func (m *Model) reactors(r request) Reply {
	id, kind, viewer := m.meant(r.args[0]), r.args[1], r.option("AS")
	var rows []row
	for _, x := range m.reactions {
		if x.id == id && x.kind == kind && !x.private {
			rows = append(rows, nameRow(x.user, max(x.write, m.reactorsTieUpTo)))
		}
	}
	for _, p := range m.livePosts(func(p *post) bool { return kind == "reposts" && p.original == id && m.maySee(viewer, p) }) {
		rows = append(rows, row{p.author, p.position, text(p.author)})
	}
	drop(&rows, func(x row) bool { return !m.MaySee(viewer, r.args[0]) || m.hidden(viewer, x.name) })
	return m.namesPage(r, rows)
}

// showsReaction reports whether FREACTED gives x to viewer.
func (m *Model) showsReaction(viewer string, x reaction) bool {
	shared := !x.private && !m.suspended[x.user] && !m.blockBetween(viewer, x.user)
	return m.MaySee(x.user, x.id) && (viewer == x.user || shared && m.MaySee(viewer, x.id))
}

func (m *Model) reacted(r request) Reply {
	user, viewer, before := r.args[0], cmp.Or(r.option("AS"), r.args[0]), m.writes+1
	if r.has("CURSOR") {
		before = m.cursor(r.option("CURSOR")).gap.order
	}
	var found []reaction
	for _, x := range slices.Backward(m.reactions) {
		if x.user == user && x.kind == r.args[1] && x.write < before && m.showsReaction(viewer, x) {
			found = append(found, x)
		}
	}
	page := found[:min(r.count(), len(found))]
	if len(page) > 0 {
		before = page[len(page)-1].write
	}
	return array(
		m.next(r.got.At(0), cursor{gap: position{order: before}}, len(page) < len(found), len(page) == r.count()),
		arrayOf(page, func(x reaction) Reply { return m.entryFor(r, viewer, m.find(x.id)) }),
	)
}

func (m *Model) score(r request) Reply {
	p := m.target(r.args[0])
	if p == nil {
		return refused("NOPOST")
	}
	p.prediction = mustParse(r.args[1])
	return text("OK")
}
