package model

import (
	"math"
	"slices"
	"strings"

	"feedline/server/model/msg"
)

const maxUnread = 1000

// view is one reader's home timeline, or one of their lists.
type view struct {
	*Model
	reader, list string
}

func (m *Model) home(reader string) view { return view{Model: m, reader: reader} }

func (m *Model) viewOf(r msg.Request) view { return view{m, r.Args[0], r.Option("LIST")} }

func (v view) subscribed(feed string) bool {
	if v.list != "" {
		return v.Members[Member{v.reader, v.list, feed}]
	}
	return v.isFollowing(v.reader, feed)
}

func (v view) source(feed string) bool { return v.subscribed(feed) && !v.hidden(v.reader, feed) }

// screen is obstacle for the rules that do not ask how p came to the reader.
func (v view) screen(p *Post) string {
	content := v.content(p)
	blocked := func(other string) bool { return v.blockBetween(v.reader, other) }
	muted := func(other string) bool { return v.mutesAll(v.reader, other) }
	people, feeds := []string{p.Author, content.Author}, []string(nil)
	if content.Author != v.reader {
		people, feeds = append(append(people, content.addressee), v.mentionedIn(content)...), content.To
	}
	switch {
	case v.removed(p) || v.removed(content):
		return "removed"
	case slices.ContainsFunc(people, blocked):
		return "blocked"
	case slices.ContainsFunc(people, muted) || slices.ContainsFunc(feeds, muted):
		return "muted"
	case p.Original != "" && v.mutesReposts(v.reader, p.Author):
		return "muted"
	case v.filtered(v.reader, p):
		return "filtered"
	}
	return ""
}

// obstacle returns FEXPLAIN's word for the first rule, short of duplicates, that leaves p out, or "".
func (v view) obstacle(p *Post) string {
	switch word := v.screen(p); {
	case word != "":
		return word
	case !p.reaches(v.source) && p.reaches(v.subscribed): // by a muted feed; a blocked one is never followed
		return "muted"
	case !p.reaches(v.source):
		return "unfollowed"
	case !v.maySee(v.reader, p):
		return "private"
	case p.addressee != "" && p.addressee != v.reader && !v.source(p.addressee) && !slices.ContainsFunc(p.To, v.source):
		return "reply"
	}
	return ""
}

// shadows reports whether p, if it has no obstacle, makes repost a duplicate.
func (m *Model) shadows(p, repost *Post) bool {
	if repost.Original == "" || !p.below(repost.position) || p.ID != repost.Original && p.Original != repost.Original {
		return false
	}
	period := func(copied *Post) float64 {
		return math.Floor(float64(copied.Time-m.Find(repost.Original).Time) / float64(dayMs))
	}
	return period(p) == period(repost)
}

// timeline is the query itself.
func (v view) timeline() []*Post {
	passing := v.LivePosts(func(p *Post) bool { return p.reaches(v.subscribed) && v.obstacle(p) == "" })
	var shown []*Post
	for i, p := range passing {
		if p.Original == "" || !slices.ContainsFunc(passing[i:], func(q *Post) bool { return v.shadows(q, p) }) {
			shown = append(shown, p)
		}
	}
	return shown
}

// timelineOf is the whole of the timeline that a request is about.
func (m *Model) timelineOf(r msg.Request) []*Post {
	return m.narrow(r, m.viewOf(r).timeline())
}

func (m *Model) timelinePage(r msg.Request) msg.Reply { return m.page(r, r.Args[0], m.timelineOf(r)) }

func (m *Model) explain(r msg.Request) msg.Reply {
	v, p := m.home(r.Args[0]), m.Find(r.Args[1])
	word := "shown"
	switch {
	case m.Deleted[r.Args[1]]:
		word = "deleted"
	case p == nil:
		word = "unknown"
	case v.obstacle(p) != "":
		word = v.obstacle(p)
	case !slices.Contains(v.timeline(), p):
		word = "duplicate"
	}
	if len(r.Options) > 0 {
		return m.explainRank(r, word)
	}
	return msg.List(msg.Text(word), msg.Reply{Kind: msg.Anything})
}

func (m *Model) seen(r msg.Request) msg.Reply {
	key, rest := Pair{User: r.Args[0]}, r.Args[1:]
	if len(rest) > 0 && strings.EqualFold(rest[0], "NOTIFICATIONS") {
		return m.seeNotifications(r)
	}
	if len(rest) > 1 {
		key.Other, rest = rest[1], rest[2:] // LIST name
	}
	to := cursor{gap: position{m.present(), 2 * m.writes}}
	if len(rest) > 0 {
		to = m.cursor(rest[0])
	} else {
		m.latest = to.gap.Time
	}
	mark := m.Marks[key]
	if to.gap.below(mark.gap) { // the client has still seen the late posts that came before its page
		mark.issued = max(mark.issued, to.issued)
	} else {
		mark = cursor{gap: to.gap, issued: m.writes}
	}
	m.Marks[key] = mark
	return msg.Text("OK")
}

func (m *Model) unread(r msg.Request) msg.Reply {
	if r.Has("NOTIFICATIONS") {
		return m.unseenGroups(r)
	}
	mark, unread := m.Marks[Pair{r.Args[0], r.Option("LIST")}], 0
	for _, p := range m.timelineOf(r) {
		late := p.arrivedAfter(mark.issued) && mark.gap.Time-p.Time <= GraceMs
		if p.Author != r.Args[0] && (mark.gap.below(p.position) || late) {
			unread++
		}
	}
	return msg.Int(min(unread, maxUnread))
}
