package model

import "slices"

// topic names one of a user's groups.
type topic struct{ user, verb, object string }

// notice is one actor in one group.
type notice struct {
	topic
	actor       string
	time, write int64
}

// group is the notices of one topic whose actors are not hidden, latest first.
type group []notice

func (m *Model) noticeIndex(r request) int {
	about := topic{r.args[0], r.args[2], r.args[3]}
	return slices.IndexFunc(m.notices, func(n notice) bool { return n.topic == about && n.actor == r.args[1] })
}

func (m *Model) notify(r request) Reply {
	if m.noticeIndex(r) >= 0 {
		return integer(0)
	}
	m.notices = append(m.notices, notice{topic{r.args[0], r.args[2], r.args[3]}, r.args[1], m.now, m.writes})
	return integer(1)
}

func (m *Model) unnotify(r request) Reply {
	i := m.noticeIndex(r)
	if i >= 0 {
		m.notices = slices.Delete(m.notices, i, i+1)
	}
	return boolean(i >= 0)
}

// groups returns a user's groups, latest activity first.
func (m *Model) groups(user string) []group {
	var groups []group
	for _, n := range slices.Backward(m.notices) {
		if n.user != user || m.hidden(user, n.actor) {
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
	groups := m.groups(r.args[0])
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

func (m *Model) unseenGroups(user string) Reply {
	return integer(len(slices.DeleteFunc(m.groups(user), func(g group) bool { return m.state(g[0]) != "unseen" })))
}

func (m *Model) markRead(r request) Reply {
	about := topic{r.args[0], r.args[1], r.args[2]}
	changed := slices.ContainsFunc(m.notices, func(n notice) bool { return n.topic == about && m.state(n) != "read" })
	m.noticesRead[about] = m.writes
	if m.Sweeping && !changed { // it may yet cover an erased actor
		return oneOf(integer(0), integer(1))
	}
	return boolean(changed)
}
