package model

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// upheaval is the reply to a write that may change what anyone sees, if changes is not 0.
func (m *Model) upheaval(changes int) Reply {
	if changes > 0 {
		m.allowReload(everyone)
	}
	return integer(changes)
}

func (m *Model) setPrivate(r request) Reply {
	return m.upheaval(put(m.private, r.args[0], strings.EqualFold(r.args[1], "yes")))
}

func (m *Model) setSuspended(r request) Reply {
	return m.upheaval(put(m.suspended, r.args[0], r.name == "FSUSPEND"))
}

func (m *Model) setTakenDown(r request) Reply {
	p, down := m.live(r.args[0]), r.name == "FTAKEDOWN"
	if p == nil || p.takenDown == down {
		return integer(0)
	}
	p.takenDown = down
	return m.upheaval(1)
}

func (m *Model) inspect(r request) Reply {
	p := m.live(r.args[0])
	if p == nil {
		return Reply{}
	}
	return Reply{Kind: mapping, Items: []Reply{
		text("id"), text(p.id), text("author"), text(p.author), text("time"), integer(p.time), text("body"), text(p.body),
		text("replyto"), textOrNil(p.parent), text("root"), textOrNil(p.root), text("addressee"), textOrNil(p.addressee),
		text("repostof"), textOrNil(p.original), text("quoteof"), textOrNil(p.quote),
		text("to"), arrayOf(p.to, text), text("mentions"), arrayOf(m.mentionedIn(p), text), text("labels"), arrayOf(p.labels, text),
		text("audience"), text(string(p.audience)), text("list"), textOrNil(p.list), text("audienceof"), textOrNil(p.setter),
		text("replies"), text(p.replies), text("edited"), integer(p.edited), text("expires"), integer(p.expires),
		text("takendown"), boolean(p.takenDown),
	}}
}

func (m *Model) stats(r request) Reply {
	user := r.args[0]
	posts := func(keep func(*post) bool) Reply { return m.onceSwept(integer(len(m.livePosts(keep)))) }
	return Reply{Kind: mapping, Items: []Reply{
		text("followers"), m.onceSwept(integer(len(towards(m.follows, user)))),
		text("following"), m.onceSwept(integer(len(others(m.follows, user)))),
		text("posts"), posts(func(p *post) bool { return p.author == user }),
		text("active"), oneOf(integer(0), integer(1)),
		text("delivery"), oneOf(text("push"), text("queue"), text("pull")),
		text("received"), posts(func(p *post) bool { return slices.Contains(p.to, user) }),
		text("requests"), m.onceSwept(integer(len(towards(m.requests, user)))),
		text("private"), boolean(m.private[user]),
		text("suspended"), boolean(m.suspended[user]),
	}}
}

// onceSwept expects a count only if the server has no background work left.
func (m *Model) onceSwept(count Reply) Reply {
	if m.Sweeping {
		return Reply{Kind: anything}
	}
	return count
}

// namesInUse lists those with a live post, by them or to them, or a follow either way.
func (m *Model) namesInUse() []string {
	var names []string
	for _, p := range m.livePosts(func(*post) bool { return true }) {
		names = append(append(names, p.author), p.to...)
	}
	for p := range m.follows {
		names = append(names, p.user, p.other)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// scan allows any names that match, as long as the last page completes those in use.
func (m *Model) scan(r request) Reply {
	mismatch := func(name string) bool {
		matches, _ := path.Match(r.option("MATCH"), name)
		return r.has("MATCH") && !matches
	}
	key := func(cursor string) string { return Command{r.name, cursor, r.option("MATCH")}.String() }
	page := slices.DeleteFunc(r.got.At(1).Names(), mismatch)
	given := slices.Concat(m.namesGiven[key(r.args[0])], page)
	if next := r.got.At(0); next.Kind == String && next.Text != "0" {
		m.namesGiven[key(next.Text)] = given
		return array(next, arrayOf(page, text))
	}
	missing := slices.DeleteFunc(m.namesInUse(), func(name string) bool { return mismatch(name) || slices.Contains(given, name) })
	return array(text("0"), arrayOf(append(page, missing...), text))
}

func (m *Model) erase(r request) Reply {
	user := r.args[0]
	for _, p := range m.livePosts(func(p *post) bool { return p.author == user }) {
		m.remove(p.id)
	}
	m.reshape(1, slices.Concat(towards(m.follows, user), others(m.blocks, user), r.args)...)
	m.allowReload(everyone)
	m.erased[user] = m.writes
	eitherWay := func(p pair, _ int64) bool { return p.user == user || p.other == user }
	maps.DeleteFunc(m.follows, eitherWay)
	maps.DeleteFunc(m.requests, eitherWay)
	maps.DeleteFunc(m.blocks, func(p pair, _ bool) bool { return p.user == user })
	maps.DeleteFunc(m.mutes, func(p pair, _ mute) bool { return p.user == user })
	maps.DeleteFunc(m.members, func(entry member, _ bool) bool { return entry.user == user || entry.feed == user && !m.firstRelease })
	maps.DeleteFunc(m.marks, func(p pair, _ cursor) bool { return p.user == user })
	drop(&m.filters, func(f filter) bool { return f.user == user })
	drop(&m.views, func(x viewed) bool { return x.user == user })
	drop(&m.pins, func(x pin) bool { return x.feed == user })
	drop(&m.reactions, func(x reaction) bool { return x.user == user })
	drop(&m.notices, func(n notice) bool { return n.user == user || n.actor == user })
	delete(m.private, user)
	delete(m.noticesSeen, user)
	return text("OK")
}
