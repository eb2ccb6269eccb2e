package model

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// estranged reports whether p is a reply whose author has a block with its parent's.
func (m *Model) estranged(p *post) bool {
	return p.parent != "" && m.blockBetween(p.author, m.find(p.parent).author)
}

func (m *Model) repliesPage(r request) Reply {
	parent := m.meant(r.args[0])
	return m.pageOf(r, r.option("AS"), func(p *post) bool { return p.parent == parent && !m.estranged(p) })
}

func (m *Model) showsInThread(r request, p *post) bool {
	return !m.deleted[p.id] && m.shows(r.option("AS"), p) && !m.estranged(p)
}

// children returns a post's direct replies, deleted ones too, in the order that r asks for.
func (m *Model) children(r request, parent *post) []*post {
	var posts []*post
	for i := range m.posts {
		if m.posts[i].parent == parent.id {
			posts = append(posts, &m.posts[i])
		}
	}
	slices.SortFunc(posts, func(a, b *post) int { return a.compare(b.position) })
	switch strings.ToLower(r.option("ORDER")) {
	case "newest":
		slices.Reverse(posts)
	case "top":
		slices.SortStableFunc(posts, func(a, b *post) int { return cmp.Compare(m.engagement(b), m.engagement(a)) })
	}
	return posts
}

// descendants returns, depth first, the posts below parent that are shown or lead to one that is.
func (m *Model) descendants(r request, parent *post, depth int) []*post {
	if depth == 0 {
		return nil
	}
	var posts []*post
	for _, child := range m.children(r, parent) {
		if below := m.descendants(r, child, depth-1); len(below) > 0 || m.showsInThread(r, child) {
			posts = append(append(posts, child), below...)
		}
	}
	return posts
}

// threadEntry is an entry or a placeholder.
func (m *Model) threadEntry(r request, p *post) Reply {
	if r.has("IDS") || m.showsInThread(r, p) {
		return m.entryFor(r, r.option("AS"), p)
	}
	details := array()
	if p.parent != "" {
		details = array(text("replyto"), text(p.parent))
	}
	return array(text(p.id), Reply{}, integer(0), Reply{}, details)
}

// threadPage expects a thread that does not change between its pages.
func (m *Model) threadPage(r request) Reply {
	nothing := array(Reply{}, array(), array())
	focus := m.find(m.meant(r.args[0]))
	if focus == nil {
		return nothing
	}
	below := m.descendants(r, focus, int(r.number("DEPTH", math.MaxInt32)))
	if len(below) == 0 && !m.showsInThread(r, focus) {
		return nothing
	}
	var path []Reply
	for p := focus; p != nil; p = m.find(p.parent) {
		path = slices.Insert(path, 0, m.threadEntry(r, p))
	}
	rows := make([]row, len(below))
	for i, p := range below {
		rows[i] = row{p.id, position{order: int64(-i)}, m.threadEntry(r, p)}
	}
	next, replies := m.cut(r, r.got.At(2).Names(), rows)
	return array(next, array(path...), replies)
}
