package model

import (
	"cmp"
	"slices"

	"feedline/server/model/msg"
	"feedline/server/model/scoring"
)

// cursor is what one of the server's cursors stands for.
type cursor struct {
	gap    position
	issued int64            // the last write before it was given out
	ranked []scoring.Ranked // in a ranking: those still to give
}

func (m *Model) cursor(name string) cursor {
	c, ok := m.cursors[name]
	if !ok {
		panic("the model was not shown the reply that gave the cursor " + name)
	}
	return c
}

// issue expects a cursor, and records what the server's one stands for.
func (m *Model) issue(got msg.Reply, c cursor) msg.Reply {
	if !got.IsCursor() {
		return msg.Text("<a cursor>")
	}
	c.issued = m.writes
	m.cursors[got.Text] = c
	return got
}

// next expects the cursor to what follows a page. After a full page a server
// need not know yet that nothing does.
func (m *Model) next(got msg.Reply, c cursor, more, full bool) msg.Reply {
	if more || full && got.Kind != msg.Nil {
		return m.issue(got, c)
	}
	return msg.Reply{}
}

// narrow keeps the posts that a request's options ask for.
func (m *Model) narrow(r msg.Request, posts []*Post) []*Post {
	return slices.DeleteFunc(posts, func(p *Post) bool {
		labelled := func(label string) bool { return slices.Contains(m.content(p).labels, label) }
		return r.Has("NOREPLIES") && p.Parent != "" || r.Has("NOREPOSTS") && p.Original != "" ||
			r.Has("WITH") && !slices.ContainsFunc(r.Options["WITH"], labelled) || slices.ContainsFunc(r.Options["WITHOUT"], labelled)
	})
}

// page cuts the page that r asks for out of posts, which are newest first.
func (m *Model) page(r msg.Request, reader string, posts []*Post) msg.Reply {
	posts = m.narrow(r, posts)
	var gap position
	start := 0
	if name := r.Option("BEFORE") + r.Option("AFTER"); name != "" {
		gap = m.cursor(name).gap
		for start < len(posts) && gap.below(posts[start].position) {
			start++
		}
	}
	end := min(start+r.Count(), len(posts))
	if r.Has("AFTER") {
		start, end = max(start-r.Count(), 0), start
	}
	older, newer := gap, gap
	if start < end {
		older, newer = posts[end-1].gapBelow(), posts[start].gapAbove()
	}
	return msg.List(
		m.next(r.Got.At(0), cursor{gap: older}, end < len(posts), end-start == r.Count() || r.Has("AFTER")),
		m.issue(r.Got.At(1), cursor{gap: newer}),
		msg.ListOf(posts[start:end], func(p *Post) msg.Reply { return m.entryFor(r, reader, p) }),
	)
}

// row is an item of a list that is paged with CURSOR. Higher ranks come first, and equal ones in any order.
type row struct {
	name  string
	rank  position
	reply msg.Reply
}

func nameRow(name string, write int64) row { return row{name, position{order: write}, msg.Text(name)} }

func rowsOf(names []string, rowOf func(name string) row) []row {
	rows := make([]row, len(names))
	for i, name := range names {
		rows[i] = rowOf(name)
	}
	return rows
}

// namesPage expects a page of a list of users or feeds.
func (m *Model) namesPage(r msg.Request, rows []row) msg.Reply {
	drop(&rows, func(x row) bool { return m.Suspended[x.name] })
	return msg.List(m.cut(r, r.Got.At(1).Names(), rows))
}

// cut expects the first COUNT of the rows that earlier pages have not given, and
// breaks ties as in the names that it got. The rows must not change between the pages.
func (m *Model) cut(r msg.Request, got []string, rows []row) (next, page msg.Reply) {
	// Two lists may have the same cursor.
	list := msg.Command{r.Name, r.Option("AS"), r.Option("DEPTH"), r.Option("ORDER")}.With(r.Args...)
	given := slices.Clone(m.namesGiven[list.With(r.Option("CURSOR")).String()])
	drop(&rows, func(x row) bool { return slices.Contains(given, x.name) })
	sortRows(rows, got)
	page = msg.List()
	for _, x := range rows[:min(r.Count(), len(rows))] {
		given, page.Items = append(given, x.name), append(page.Items, x.reply)
	}
	next = m.next(r.Got.At(0), cursor{}, len(page.Items) < len(rows), len(page.Items) == r.Count())
	if next.Kind != msg.Nil {
		m.namesGiven[list.With(next.Text).String()] = given
	}
	return next, page
}

// sortRows breaks ties as in the names that a server gave.
func sortRows(rows []row, got []string) {
	place := func(x row) uint { return uint(slices.Index(got, x.name)) } // last if it is not there
	slices.SortFunc(rows, func(a, b row) int {
		return cmp.Or(b.rank.compare(a.rank), cmp.Compare(place(a), place(b)), cmp.Compare(a.name, b.name))
	})
}
