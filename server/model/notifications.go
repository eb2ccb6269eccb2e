package model

import (
	"slices"

	"feedline/server/model/msg"
)

// topic names one of a user's groups.
type topic struct{ User, Verb, Object string }

// Notice is one actor in one group.
type Notice struct {
	topic
	Actor       string
	post        string // the id that the group is tied to, or ""
	time, write int64
}

// group is the notices of one topic whose actors are not hidden or suspended, latest first.
type group []Notice

// addNotice reports whether the actor is new to the group. A tie of "" leaves the group's as it is.
func (m *Model) addNotice(about topic, actor, tie string) bool {
	if slices.ContainsFunc(m.Notices, func(n Notice) bool { return n.topic == about && n.Actor == actor }) {
		return false
	}
	for i := range m.Notices {
		if n := &m.Notices[i]; n.topic == about && tie == "" {
			tie = n.post
		} else if n.topic == about {
			n.post = tie
		}
	}
	m.writes++ // one post can notify a user twice, and a page can end between the two
	m.Notices = append(m.Notices, Notice{about, actor, tie, m.Now, m.writes})
	return true
}

func (m *Model) dropNotice(about topic, actor string) bool {
	return drop(&m.Notices, func(n Notice) bool { return n.topic == about && n.Actor == actor })
}

// tell is what NOTIFY does for one of those concerned.
func (m *Model) tell(user, actor, verb, id string) {
	if user != actor {
		m.addNotice(topic{user, verb, id}, actor, id)
	}
}

// announce is NOTIFY on a new post or repost.
func (m *Model) announce(p *Post) {
	if p.Original != "" {
		m.tell(m.content(p).Author, p.Author, "repost", p.Original)
	}
	repliedTo := ""
	if p.Parent != "" {
		repliedTo = m.Find(p.Parent).Author
		m.tell(repliedTo, p.Author, "reply", p.ID)
	}
	if p.Quote != "" {
		m.tell(m.Find(p.Quote).Author, p.Author, "quote", p.ID)
	}
	for _, user := range p.mentions {
		if user != repliedTo {
			m.tell(user, p.Author, "mention", p.ID)
		}
	}
}

func (m *Model) notify(r msg.Request) msg.Reply {
	about, actor, tie := topic{r.Args[0], r.Args[2], r.Args[3]}, r.Args[1], m.meant(r.Option("POST"))
	objections := m.suspension(actor)
	if r.Has("POST") && m.live(tie) == nil {
		objections = append(objections, "NOPOST")
	}
	switch {
	case len(objections) == 0:
		return msg.Bool(m.addNotice(about, actor, tie))
	case slices.ContainsFunc(m.Notices, func(n Notice) bool { return n.topic == about && n.Actor == actor }):
		return repeated(msg.Int(0), objections)
	}
	return msg.Refused(objections...)
}

// lostItsPost reports whether a group is tied to a deleted post, so that a server need not keep it.
func (m *Model) lostItsPost(about topic) bool {
	return slices.ContainsFunc(m.Notices, func(n Notice) bool { return n.topic == about && m.Deleted[n.post] })
}

func (m *Model) unnotify(r msg.Request) msg.Reply {
	about := topic{r.Args[0], r.Args[2], r.Args[3]}
	if m.lostItsPost(about) {
		return msg.OneOf(msg.Int(0), msg.Int(1))
	}
	return msg.Bool(m.dropNotice(about, r.Args[1]))
}

func (m *Model) showsNotice(n Notice) bool {
	if m.hidden(n.User, n.Actor) || m.Suspended[n.Actor] {
		return false
	}
	p := m.Find(n.post)
	return p == nil || m.MaySee(n.User, p.ID) && !m.filtered(n.User, p) && !m.inForce(Filter{User: n.User, Kind: "thread", Value: p.Thread()})
}

// groups returns a user's groups, latest activity first. If there are verbs, it keeps to those.
func (m *Model) groups(user string, verbs ...string) []group {
	var groups []group
	for _, n := range slices.Backward(m.Notices) {
		if n.User != user || len(verbs) > 0 && !slices.Contains(verbs, n.Verb) || !m.showsNotice(n) {
			continue
		}
		if i := slices.IndexFunc(groups, func(g group) bool { return g[0].topic == n.topic }); i >= 0 {
			groups[i] = append(groups[i], n)
		} else {
			groups = append(groups, group{n})
		}
	}
	return groups
}

func (m *Model) actors(r msg.Request) msg.Reply {
	var rows []row
	for _, n := range m.Notices {
		if n.topic == (topic{r.Args[0], r.Args[1], r.Args[2]}) && m.showsNotice(n) {
			rows = append(rows, nameRow(n.Actor, n.write))
		}
	}
	return m.namesPage(r, rows)
}

func (m *Model) state(latest Notice) string {
	switch {
	case latest.write <= m.noticesRead[latest.topic]:
		return "read"
	case latest.write <= m.noticesSeen[latest.User]:
		return "seen"
	}
	return "unseen"
}

func (m *Model) groupReply(g group) msg.Reply {
	time := msg.Reply{Kind: msg.Anything}
	if m.knowsClock {
		time = msg.Int(g[0].time)
	}
	actors := msg.ListOf(g[:min(3, len(g))], func(n Notice) msg.Reply { return msg.Text(n.Actor) })
	return msg.List(msg.Text(g[0].Verb), msg.Text(g[0].Object), msg.Int(len(g)), actors, time, msg.Text(m.state(g[0])))
}

func (m *Model) notifications(r msg.Request) msg.Reply {
	groups := m.groups(r.Args[0], r.Options["VERB"]...)
	var older, newer position
	if r.Has("BEFORE") {
		newer = m.cursor(r.Option("BEFORE")).gap
		groups = slices.DeleteFunc(groups, func(g group) bool { return g[0].write > newer.order })
	}
	page := groups[:min(r.Count(), len(groups))]
	if len(page) > 0 {
		older.order, newer.order = page[len(page)-1][0].write-1, page[0][0].write
	}
	return msg.List(
		m.next(r.Got.At(0), cursor{gap: older}, len(page) < len(groups), len(page) == r.Count()),
		m.issue(r.Got.At(1), cursor{gap: newer}),
		msg.ListOf(page, m.groupReply),
	)
}

func (m *Model) seeNotifications(r msg.Request) msg.Reply {
	upTo := m.writes
	if len(r.Args) > 2 {
		upTo = m.cursor(r.Args[2]).gap.order
	}
	m.noticesSeen[r.Args[0]] = max(m.noticesSeen[r.Args[0]], upTo)
	return msg.Text("OK")
}

func (m *Model) unseenGroups(r msg.Request) msg.Reply {
	return msg.Int(len(slices.DeleteFunc(m.groups(r.Args[0], r.Options["VERB"]...), func(g group) bool { return m.state(g[0]) != "unseen" })))
}

func (m *Model) markRead(r msg.Request) msg.Reply {
	about := topic{r.Args[0], r.Args[1], r.Args[2]}
	changed := slices.ContainsFunc(m.Notices, func(n Notice) bool { return n.topic == about && m.state(n) != "read" })
	m.noticesRead[about] = m.writes
	if m.Sweeping && !changed || m.lostItsPost(about) { // the first may yet cover an erased actor
		return msg.OneOf(msg.Int(0), msg.Int(1))
	}
	return msg.Bool(changed)
}
