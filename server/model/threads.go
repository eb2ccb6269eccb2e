package model

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"feedline/server/model/msg"
)

// estranged reports whether p is a reply whose author has a block with its parent's.
func (m *Model) estranged(p *Post) bool {
	return p.Parent != "" && m.blockBetween(p.Author, m.Find(p.Parent).Author)
}

func (m *Model) repliesPage(r msg.Request) msg.Reply {
	parent := m.meant(r.Args[0])
	return m.pageOf(r, r.Option("AS"), func(p *Post) bool { return p.Parent == parent && !m.estranged(p) })
}

func (m *Model) showsInThread(r msg.Request, p *Post) bool {
	return !m.Deleted[p.ID] && m.shows(r.Option("AS"), p) && !m.estranged(p)
}

// children returns a post's direct replies, deleted ones too, in the order that r asks for.
func (m *Model) children(r msg.Request, parent *Post) []*Post {
	var posts []*Post
	for i := range m.Posts {
		if m.Posts[i].Parent == parent.ID {
			posts = append(posts, &m.Posts[i])
		}
	}
	slices.SortFunc(posts, func(a, b *Post) int { return a.compare(b.position) })
	switch strings.ToLower(r.Option("ORDER")) {
	case "newest":
		slices.Reverse(posts)
	case "top":
		slices.SortStableFunc(posts, func(a, b *Post) int { return cmp.Compare(m.engagement(b), m.engagement(a)) })
	}
	return posts
}

// descendants returns, depth first, the posts below parent that are shown or lead to one that is.
func (m *Model) descendants(r msg.Request, parent *Post, depth int) []*Post {
	if depth == 0 {
		return nil
	}
	var posts []*Post
	for _, child := range m.children(r, parent) {
		if below := m.descendants(r, child, depth-1); len(below) > 0 || m.showsInThread(r, child) {
			posts = append(append(posts, child), below...)
		}
	}
	return posts
}

// threadEntry is an entry or a placeholder.
func (m *Model) threadEntry(r msg.Request, p *Post) msg.Reply {
	if r.Has("IDS") || m.showsInThread(r, p) {
		return m.entryFor(r, r.Option("AS"), p)
	}
	details := msg.List()
	if p.Parent != "" {
		details = msg.List(msg.Text("replyto"), msg.Text(p.Parent))
	}
	return msg.List(msg.Text(p.ID), msg.Reply{}, msg.Int(0), msg.Reply{}, details)
}

// threadPage expects a thread that does not change between its pages.
func (m *Model) threadPage(r msg.Request) msg.Reply {
	nothing := msg.List(msg.Reply{}, msg.List(), msg.List())
	focus := m.Find(m.meant(r.Args[0]))
	if focus == nil {
		return nothing
	}
	below := m.descendants(r, focus, int(r.Number("DEPTH", math.MaxInt32)))
	if len(below) == 0 && !m.showsInThread(r, focus) {
		return nothing
	}
	var path []msg.Reply
	for p := focus; p != nil; p = m.Find(p.Parent) {
		path = slices.Insert(path, 0, m.threadEntry(r, p))
	}
	rows := make([]row, len(below))
	for i, p := range below {
		rows[i] = row{p.ID, position{order: int64(-i)}, m.threadEntry(r, p)}
	}
	next, replies := m.cut(r, r.Got.At(2).Names(), rows)
	return msg.List(next, msg.List(path...), replies)
}
