package model

import (
	"cmp"
	"regexp"
	"slices"
)

var cursorForm = regexp.MustCompile(`^[A-Za-z0-9._~-]{1,64}$`)

// cursor is what one of the server's cursors stands for.
type cursor struct {
	gap    position
	issued int64    // the last write before it was given out
	ranked []ranked // in a ranking: those still to give
}

func (m *Model) cursor(name string) cursor {
	c, ok := m.cursors[name]
	if !ok {
		panic("the model was not shown the reply that gave the cursor " + name)
	}
	return c
}

// issue expects a cursor, and records what the server's one stands for.
func (m *Model) issue(got Reply, c cursor) Reply {
	if got.Kind != String || !cursorForm.MatchString(got.Text) {
		return text("<a cursor>")
	}
	c.issued = m.writes
	m.cursors[got.Text] = c
	return got
}

// next expects the cursor to what follows a page. After a full page a server
// need not know yet that nothing does.
func (m *Model) next(got Reply, c cursor, more, full bool) Reply {
	if more || full && got.Kind != Nil {
		return m.issue(got, c)
	}
	return Reply{}
}

// narrow keeps the posts that a request's options ask for.
func (m *Model) narrow(r request, posts []*post) []*post {
	return slices.DeleteFunc(posts, func(p *post) bool {
		labelled := func(label string) bool { return slices.Contains(m.content(p).labels, label) }
		return r.has("NOREPLIES") && p.parent != "" || r.has("NOREPOSTS") && p.original != "" ||
			r.has("WITH") && !slices.ContainsFunc(r.options["WITH"], labelled) || slices.ContainsFunc(r.options["WITHOUT"], labelled)
	})
}

// page cuts the page that r asks for out of posts, which are newest first.
func (m *Model) page(r request, reader string, posts []*post) Reply {
	posts = m.narrow(r, posts)
	var gap position
	start := 0
	if name := r.option("BEFORE") + r.option("AFTER"); name != "" {
		gap = m.cursor(name).gap
		for start < len(posts) && gap.below(posts[start].position) {
			start++
		}
	}
	end := min(start+r.count(), len(posts))
	if r.has("AFTER") {
		start, end = max(start-r.count(), 0), start
	}
	older, newer := gap, gap
	if start < end {
		older, newer = posts[end-1].gapBelow(), posts[start].gapAbove()
	}
	return array(
		m.next(r.got.At(0), cursor{gap: older}, end < len(posts), end-start == r.count() || r.has("AFTER")),
		m.issue(r.got.At(1), cursor{gap: newer}),
		arrayOf(posts[start:end], func(p *post) Reply { return m.entryFor(r, reader, p) }),
	)
}

// row is an item of a list that is paged with CURSOR. Higher ranks come first, and equal ones in any order.
type row struct {
	name  string
	rank  position
	reply Reply
}

func nameRow(name string, write int64) row { return row{name, position{order: write}, text(name)} }

func rowsOf(names []string, rowOf func(name string) row) []row {
	rows := make([]row, len(names))
	for i, name := range names {
		rows[i] = rowOf(name)
	}
	return rows
}

// namesPage expects a page of a list of users or feeds.
func (m *Model) namesPage(r request, rows []row) Reply {
	drop(&rows, func(x row) bool { return m.suspended[x.name] })
	return array(m.cut(r, r.got.At(1).Names(), rows))
}

// cut expects the first COUNT of the rows that earlier pages have not given, and
// breaks ties as in the names that it got. The rows must not change between the pages.
func (m *Model) cut(r request, got []string, rows []row) (next, page Reply) {
	// Two lists may have the same cursor.
	list := Command{r.name, r.option("AS"), r.option("DEPTH"), r.option("ORDER")}.With(r.args...)
	given := slices.Clone(m.namesGiven[list.With(r.option("CURSOR")).String()])
	drop(&rows, func(x row) bool { return slices.Contains(given, x.name) })
	sortRows(rows, got)
	page = array()
	for _, x := range rows[:min(r.count(), len(rows))] {
		given, page.Items = append(given, x.name), append(page.Items, x.reply)
	}
	next = m.next(r.got.At(0), cursor{}, len(page.Items) < len(rows), len(page.Items) == r.count())
	if next.Kind != Nil {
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
