package model

import (
	"maps"
	"slices"
)

type reaction struct {
	user, id, kind string
	write          int64
}

func reserved(kind string) bool { return kind == "replies" || kind == "reposts" }

// reactionIndex finds the reaction that FREACT's or FUNREACT's arguments name, or returns -1.
func (m *Model) reactionIndex(r request) int {
	p := m.target(r.args[1])
	return slices.IndexFunc(m.reactions, func(x reaction) bool {
		return p != nil && x.id == p.id && x.user == r.args[0] && x.kind == r.args[2]
	})
}

func (m *Model) react(r request) Reply {
	objections := m.objections(r.args[0], r.args[1])
	if reserved(r.args[2]) {
		objections = append(objections, "ERR")
	}
	repeated := m.reactionIndex(r) >= 0
	switch {
	case repeated && len(objections) > 0:
		return oneOf(integer(0), refused(objections...))
	case repeated:
		return integer(0)
	case len(objections) > 0:
		return refused(objections...)
	}
	m.reactions = append(m.reactions, reaction{r.args[0], m.target(r.args[1]).id, r.args[2], m.writes})
	return integer(1)
}

func (m *Model) unreact(r request) Reply {
	if reserved(r.args[2]) {
		return refused("ERR")
	}
	i := m.reactionIndex(r)
	if i >= 0 {
		m.reactions = slices.Delete(m.reactions, i, i+1)
	}
	return boolean(i >= 0)
}

// counts tallies the reactions, replies and reposts that p shows.
func (m *Model) counts(p *post) map[string]int {
	id, counts := m.content(p).id, map[string]int{}
	for i := range m.reactions {
		if x := &m.reactions[i]; x.id == id {
			counts[x.kind]++
		}
	}
	for i := range m.posts {
		switch q := &m.posts[i]; {
		case q.parent == id && !m.deleted[q.id]:
			counts["replies"]++
		case q.original == id && !m.deleted[q.id]:
			counts["reposts"]++
		}
	}
	return counts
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
	var names []string
	if target, kind := m.target(r.args[0]), r.args[1]; target != nil {
		for _, x := range m.reactions {
			if x.id == target.id && x.kind == kind {
				names = append(names, x.user)
			}
		}
		for _, p := range m.livePosts(func(p *post) bool { return kind == "reposts" && p.original == target.id }) {
			names = append(names, p.author)
		}
	}
	return m.namesPage(r, names)
}

func (m *Model) reacted(r request) Reply {
	user, before := r.args[0], m.writes+1
	if r.has("CURSOR") {
		before = m.cursor(r.option("CURSOR")).gap.order
	}
	var found []reaction
	for _, x := range slices.Backward(m.reactions) {
		if x.user == user && x.kind == r.args[1] && x.write < before && m.inAudience(user, m.find(x.id)) {
			found = append(found, x)
		}
	}
	page := found[:min(r.count(), len(found))]
	if len(page) > 0 {
		before = page[len(page)-1].write
	}
	return array(
		m.next(r.got.At(0), cursor{gap: position{order: before}}, len(page) < len(found), len(page) == r.count()),
		arrayOf(page, func(x reaction) Reply { return m.entryFor(r, user, m.find(x.id)) }),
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
