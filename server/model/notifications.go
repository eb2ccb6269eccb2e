package model

import "slices"

// topic names one of a user's groups.
type topic struct{ user, verb, object string }

// notice is one actor in one group.
type notice struct {
	topic
	actor       string
	post        string // the id that the group is tied to, or ""
	time, write int64
}

// group is the notices of one topic whose actors are not hidden or suspended, latest first.
type group []notice

// addNotice reports whether the actor is new to the group. A tie of "" leaves the group's as it is.
func (m *Model) addNotice(about topic, actor, tie string) bool {
	if slices.ContainsFunc(m.notices, func(n notice) bool { return n.topic == about && n.actor == actor }) {
		return false
	}
	for i := range m.notices {
		if n := &m.notices[i]; n.topic == about && tie == "" {
			tie = n.post
		} else if n.topic == about {
			n.post = tie
		}
	}
	m.notices = append(m.notices, notice{about, actor, tie, m.now, m.writes})
	return true
}

func (m *Model) dropNotice(about topic, actor string) bool {
	return drop(&m.notices, func(n notice) bool { return n.topic == about && n.actor == actor })
}

// tell is what NOTIFY does for one of those concerned.
func (m *Model) tell(user, actor, verb, id string) {
	if user != actor {
		m.addNotice(topic{user, verb, id}, actor, id)
	}
}

// announce is NOTIFY on a new post or repost.
func (m *Model) announce(p *post) {
	if p.original != "" {
		m.tell(m.content(p).author, p.author, "repost", p.original)
	}
	repliedTo := ""
	if p.parent != "" {
		repliedTo = m.find(p.parent).author
		m.tell(repliedTo, p.author, "reply", p.id)
	}
	if p.quote != "" {
		m.tell(m.find(p.quote).author, p.author, "quote", p.id)
	}
	for _, user := range p.mentions {
		if user != repliedTo {
			m.tell(user, p.author, "mention", p.id)
		}
	}
}

func (m *Model) notify(r request) Reply {
	about, actor, tie := topic{r.args[0], r.args[2], r.args[3]}, r.args[1], m.meant(r.option("POST"))
	objections := m.suspension(actor)
	if r.has("POST") && m.live(tie) == nil {
		objections = append(objections, "NOPOST")
	}
	switch {
	case len(objections) == 0:
		return boolean(m.addNotice(about, actor, tie))
	case slices.ContainsFunc(m.notices, func(n notice) bool { return n.topic == about && n.actor == actor }):
		return repeated(integer(0), objections)
	}
	return refused(objections...)
}

// lostItsPost reports whether a group is tied to a deleted post, so that a server need not keep it.
func (m *Model) lostItsPost(about topic) bool {
	return slices.ContainsFunc(m.notices, func(n notice) bool { return n.topic == about && m.deleted[n.post] })
}

func (m *Model) unnotify(r request) Reply {
	about := topic{r.args[0], r.args[2], r.args[3]}
	if m.lostItsPost(about) {
		return oneOf(integer(0), integer(1))
	}
	return boolean(m.dropNotice(about, r.args[1]))
}

func (m *Model) showsNotice(n notice) bool {
	if m.hidden(n.user, n.actor) || m.suspended[n.actor] {
		return false
	}
	p := m.find(n.post)
	return p == nil || m.MaySee(n.user, p.id) && !m.filtered(n.user, p) && !m.inForce(filter{user: n.user, kind: "thread", value: p.thread()})
}

// groups returns a user's groups, latest activity first. If there are verbs, it keeps to those.
func (m *Model) groups(user string, verbs ...string) []group {
	var groups []group
	for _, n := range slices.Backward(m.notices) {
		if n.user != user || len(verbs) > 0 && !slices.Contains(verbs, n.verb) || !m.showsNotice(n) {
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

func (m *Model) actors(r request) Reply {
	var rows []row
	for _, n := range m.notices {
		if n.topic == (topic{r.args[0], r.args[1], r.args[2]}) && m.showsNotice(n) {
			rows = append(rows, nameRow(n.actor, n.write))
		}
	}
	return m.namesPage(r, rows)
}

func (m *Model) state(latest notice) string {
	switch {
	case latest.write <= m.noticesRead[latest.topic]:
		return "read"
	case latest.write <= m.noticesSeen[latest.user]:
		return "seen"
	}
	return "unseen"
}

func (m *Model) groupReply(g group) Reply {
	time := Reply{Kind: anything}
	if m.knowsClock {
		time = integer(g[0].time)
	}
	actors := arrayOf(g[:min(3, len(g))], func(n notice) Reply { return text(n.actor) })
	return array(text(g[0].verb), text(g[0].object), integer(len(g)), actors, time, text(m.state(g[0])))
}

func (m *Model) notifications(r request) Reply {
	groups := m.groups(r.args[0], r.options["VERB"]...)
	var older, newer position
	if r.has("BEFORE") {
		newer = m.cursor(r.option("BEFORE")).gap
		groups = slices.DeleteFunc(groups, func(g group) bool { return g[0].write > newer.order })
	}
	page := groups[:min(r.count(), len(groups))]
	if len(page) > 0 {
		older.order, newer.order = page[len(page)-1][0].write-1, page[0][0].write
	}
	return array(
		m.next(r.got.At(0), cursor{gap: older}, len(page) < len(groups), len(page) == r.count()),
		m.issue(r.got.At(1), cursor{gap: newer}),
		arrayOf(page, m.groupReply),
	)
}

func (m *Model) seeNotifications(r request) Reply {
	upTo := m.writes
	if len(r.args) > 2 {
		upTo = m.cursor(r.args[2]).gap.order
	}
	m.noticesSeen[r.args[0]] = max(m.noticesSeen[r.args[0]], upTo)
	return text("OK")
}

func (m *Model) unseenGroups(r request) Reply {
	return integer(len(slices.DeleteFunc(m.groups(r.args[0], r.options["VERB"]...), func(g group) bool { return m.state(g[0]) != "unseen" })))
}

func (m *Model) markRead(r request) Reply {
	about := topic{r.args[0], r.args[1], r.args[2]}
	changed := slices.ContainsFunc(m.notices, func(n notice) bool { return n.topic == about && m.state(n) != "read" })
	m.noticesRead[about] = m.writes
	if m.Sweeping && !changed || m.lostItsPost(about) { // the first may yet cover an erased actor
		return oneOf(integer(0), integer(1))
	}
	return boolean(changed)
}
