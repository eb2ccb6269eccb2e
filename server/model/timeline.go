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

func (m *Model) home(reader string) view { return view{Model: m, reader: reader} }

func (v view) subscribed(feed string) bool {
	if v.list != "" {
		return v.members[member{v.reader, v.list, feed}]
	}
	return v.isFollowing(v.reader, feed)
}

func (v view) source(feed string) bool { return v.subscribed(feed) && !v.hidden(v.reader, feed) }

// screen is obstacle for the rules that do not ask how p came to the reader.
func (v view) screen(p *post) string {
	content := v.content(p)
	blocked := func(other string) bool { return v.blockBetween(v.reader, other) }
	muted := func(other string) bool { return v.mutesAll(v.reader, other) }
	people, feeds := []string{p.author, content.author}, []string(nil)
	if content.author != v.reader {
		people, feeds = append(append(people, content.addressee), v.mentionedIn(content)...), content.to
	}
	switch {
	case v.removed(p) || v.removed(content):
		return "removed"
	case slices.ContainsFunc(people, blocked):
		return "blocked"
	case slices.ContainsFunc(people, muted) || slices.ContainsFunc(feeds, muted):
		return "muted"
	case p.original != "" && v.mutesReposts(v.reader, p.author):
		return "muted"
	case v.filtered(v.reader, p):
		return "filtered"
	}
	return ""
}

// obstacle returns FEXPLAIN's word for the first rule, short of duplicates, that leaves p out, or "".
func (v view) obstacle(p *post) string {
	switch word := v.screen(p); {
	case word != "":
		return word
	case !p.reaches(v.source) && p.reaches(v.subscribed): // by a muted feed; a blocked one is never followed
		return "muted"
	case !p.reaches(v.source):
		return "unfollowed"
	case !v.maySee(v.reader, p):
		return "private"
	case p.addressee != "" && p.addressee != v.reader && !v.source(p.addressee) && !slices.ContainsFunc(p.to, v.source):
		return "reply"
	}
	return ""
}

// shadows reports whether p, if it has no obstacle, makes repost a duplicate.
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
	passing := v.livePosts(func(p *post) bool { return p.reaches(v.subscribed) && v.obstacle(p) == "" })
	var shown []*post
	for i, p := range passing {
		if p.original == "" || !slices.ContainsFunc(passing[i:], func(q *post) bool { return v.shadows(q, p) }) {
			shown = append(shown, p)
		}
	}
	return shown
}

// timelineOf is the whole of the timeline that a request is about.
func (m *Model) timelineOf(r request) []*post {
	return m.narrow(r, view{m, r.args[0], r.option("LIST")}.timeline())
}

func (m *Model) timelinePage(r request) Reply { return m.page(r, r.args[0], m.timelineOf(r)) }

func (m *Model) explain(r request) Reply {
	v, p := m.home(r.args[0]), m.find(r.args[1])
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
	if len(r.options) > 0 {
		return m.explainRank(r, word)
	}
	return array(text(word), Reply{Kind: anything})
}

func (m *Model) seen(r request) Reply {
	key, rest := pair{user: r.args[0]}, r.args[1:]
	if len(rest) > 0 && strings.EqualFold(rest[0], "NOTIFICATIONS") {
		return m.seeNotifications(r)
	}
	if len(rest) > 1 {
		key.other, rest = rest[1], rest[2:] // LIST name
	}
	to := cursor{gap: position{m.present(), 2 * m.writes}}
	if len(rest) > 0 {
		to = m.cursor(rest[0])
	} else {
		m.latest = to.gap.time
	}
	mark := m.marks[key]
	if to.gap.below(mark.gap) { // the client has still seen the late posts that came before its page
		mark.issued = max(mark.issued, to.issued)
	} else {
		mark = cursor{gap: to.gap, issued: m.writes}
	}
	m.marks[key] = mark
	return text("OK")
}

func (m *Model) unread(r request) Reply {
	if r.has("NOTIFICATIONS") {
		return m.unseenGroups(r)
	}
	mark, unread := m.marks[pair{r.args[0], r.option("LIST")}], 0
	for _, p := range m.timelineOf(r) {
		late := p.arrivedAfter(mark.issued) && mark.gap.time-p.time <= graceMs
		if p.author != r.args[0] && (mark.gap.below(p.position) || late) {
			unread++
		}
	}
	return integer(min(unread, maxUnread))
}
