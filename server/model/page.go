package model

import (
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

// page cuts the page that r asks for out of posts, which are newest first.
func (m *Model) page(r request, reader string, posts []*post) Reply {
	posts = slices.DeleteFunc(posts, func(p *post) bool {
		return r.has("NOREPLIES") && p.parent != "" || r.has("NOREPOSTS") && p.original != ""
	})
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

// namesPage expects any COUNT of the names that earlier pages have not given.
// The names must not change between the pages.
func (m *Model) namesPage(r request, names []string) Reply {
	list := Command{r.name}.With(r.args...) // two lists may have the same cursor
	given := m.namesGiven[list.With(r.option("CURSOR")).String()]
	names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(given, name) })
	slices.Sort(names)
	var chosen []string
	for _, name := range r.got.At(1).Names() {
		if i, ok := slices.BinarySearch(names, name); ok {
			chosen, names = append(chosen, name), slices.Delete(names, i, i+1)
		}
	}
	names = append(chosen, names...)
	page := names[:min(r.count(), len(names))]
	next := m.next(r.got.At(0), cursor{}, len(page) < len(names), len(page) == r.count())
	if next.Kind != Nil {
		m.namesGiven[list.With(next.Text).String()] = slices.Concat(given, page)
	}
	return array(next, arrayOf(page, text))
}
