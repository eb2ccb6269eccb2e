package model

import (
	"math"
	"slices"
	"strings"
)

const maxUnread = 1000

// view is one reader's home timeline, or one of their lists.
type view struct {
	*Model
	reader, list string
}

func (v view) subscribed(feed string) bool {
	if v.list != "" {
		return v.members[member{v.reader, v.list, feed}]
	}
	return v.follows[pair{v.reader, feed}]
}

func (v view) source(feed string) bool { return v.subscribed(feed) && !v.hidden(v.reader, feed) }

// reaches reports whether p is in any feed that accept picks.
func (p *post) reaches(accept func(feed string) bool) bool {
	return slices.ContainsFunc(p.to, accept) || !p.only && accept(p.author)
}

func (m *Model) hidesAuthor(reader string, p *post) bool {
	return m.hidden(reader, p.author) || m.hidden(reader, m.content(p).author)
}

// obstacle applies rules 1 to 4, and returns FEXPLAIN's word for the first that fails, or "".
func (v view) obstacle(p *post) string {
	_, anyMute := v.muteOf(v.reader, p.author)
	switch {
	case v.blockBetween(v.reader, p.author) || v.blockBetween(v.reader, v.content(p).author):
		return "blocked"
	case v.hidesAuthor(v.reader, p) || p.original != "" && anyMute:
		return "muted"
	case !p.reaches(v.source) && p.reaches(v.subscribed): // by a muted feed; a blocked one is never followed
		return "muted"
	case !p.reaches(v.source):
		return "unfollowed"
	case p.parent != "" && !slices.ContainsFunc(p.to, v.source):
		if to := v.find(p.parent).author; to != v.reader && to != p.author && !v.source(to) {
			return "reply"
		}
	}
	return ""
}

// shadows reports whether p, if it passes rules 1 to 4, hides repost under rule 5.
func (m *Model) shadows(p, repost *post) bool {
	if repost.original == "" || !p.below(repost.position) || p.id != repost.original && p.original != repost.original {
		return false
	}
	period := func(copied *post) float64 {
		return math.Floor(float64(copied.time-m.find(repost.original).time) / float64(dayMs))
	}
	return period(p) == period(repost)
}

// timeline is the query itself.
func (v view) timeline() []*post {
	passing := v.livePosts(func(p *post) bool { return v.obstacle(p) == "" })
	var shown []*post
	for i, p := range passing {
		if p.original == "" || !slices.ContainsFunc(passing[i:], func(q *post) bool { return v.shadows(q, p) }) {
			shown = append(shown, p)
		}
	}
	return shown
}

func (m *Model) timelinePage(r request) Reply {
	return m.page(r, r.args[0], view{m, r.args[0], r.option("LIST")}.timeline())
}

func (m *Model) postsPage(r request) Reply {
	reader := r.option("AS")
	return m.page(r, reader, m.livePosts(func(p *post) bool {
		return p.reaches(func(feed string) bool { return feed == r.args[0] }) && !m.hidesAuthor(reader, p)
	}))
}

// inAudience reports whether p is public, or reader wrote it or follows one of its feeds.
func (m *Model) inAudience(reader string, p *post) bool {
	return !p.only || p.author == reader || slices.ContainsFunc(p.to, view{Model: m, reader: reader}.subscribed)
}

func (m *Model) repliesPage(r request) Reply {
	reader, parent := r.option("AS"), r.args[0]
	if p := m.target(parent); p != nil {
		parent = p.id
	}
	return m.page(r, reader, m.livePosts(func(p *post) bool {
		return p.parent == parent && m.inAudience(reader, p) && !m.hidesAuthor(reader, p)
	}))
}

func (m *Model) explain(r request) Reply {
	v, p := view{Model: m, reader: r.args[0]}, m.find(r.args[1])
	word := "shown"
	switch {
	case m.deleted[r.args[1]]:
		word = "deleted"
	case p == nil:
		word = "unknown"
	case v.obstacle(p) != "":
		word = v.obstacle(p)
	case !slices.Contains(v.timeline(), p):
		word = "duplicate"
	}
	return array(text(word), Reply{Kind: anything})
}

func aboutNotifications(r request) bool {
	return len(r.args) > 1 && strings.EqualFold(r.args[1], "NOTIFICATIONS")
}

func (m *Model) seen(r request) Reply {
	if aboutNotifications(r) {
		return m.seeNotifications(r)
	}
	to := cursor{gap: position{m.present(), 2 * m.writes}}
	if len(r.args) > 1 {
		to = m.cursor(r.args[1])
	} else {
		m.latest = to.gap.time
	}
	mark := m.marks[r.args[0]]
	if to.gap.below(mark.gap) { // the client has still seen the late posts that came before its page
		mark.issued = max(mark.issued, to.issued)
	} else {
		mark = cursor{gap: to.gap, issued: m.writes}
	}
	m.marks[r.args[0]] = mark
	return text("OK")
}

func (m *Model) unread(r request) Reply {
	if aboutNotifications(r) {
		return m.unseenGroups(r.args[0])
	}
	mark, unread := m.marks[r.args[0]], 0
	for _, p := range (view{Model: m, reader: r.args[0]}).timeline() {
		if mark.gap.below(p.position) || p.arrivedAfter(mark.issued) && mark.gap.time-p.time <= graceMs {
			unread++
		}
	}
	return integer(min(unread, maxUnread))
}
