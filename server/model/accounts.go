package model

import (
	"maps"
	"path"
	"slices"
	"strings"

	"feedline/server/model/msg"
)

// upheaval is the reply to a write that may change what anyone sees, if changes is not 0.
func (m *Model) upheaval(changes int) msg.Reply {
	if changes > 0 {
		m.allowReload(everyone)
	}
	return msg.Int(changes)
}

func (m *Model) setPrivate(r msg.Request) msg.Reply {
	return m.upheaval(put(m.Private, r.Args[0], strings.EqualFold(r.Args[1], "yes")))
}

func (m *Model) setSuspended(r msg.Request) msg.Reply {
	return m.upheaval(put(m.Suspended, r.Args[0], r.Name == "FSUSPEND"))
}

func (m *Model) setTakenDown(r msg.Request) msg.Reply {
	p, down := m.live(r.Args[0]), r.Name == "FTAKEDOWN"
	if p == nil || p.TakenDown == down {
		return msg.Int(0)
	}
	p.TakenDown = down
	return m.upheaval(1)
}

func (m *Model) inspect(r msg.Request) msg.Reply {
	p := m.live(r.Args[0])
	if p == nil {
		return msg.Reply{}
	}
	return msg.Reply{Kind: msg.Mapping, Items: []msg.Reply{
		msg.Text("id"), msg.Text(p.ID), msg.Text("author"), msg.Text(p.Author), msg.Text("time"), msg.Int(p.Time), msg.Text("body"), msg.Text(p.body),
		msg.Text("replyto"), textOrNil(p.Parent), msg.Text("root"), textOrNil(p.Root), msg.Text("addressee"), textOrNil(p.addressee),
		msg.Text("repostof"), textOrNil(p.Original), msg.Text("quoteof"), textOrNil(p.Quote),
		msg.Text("to"), msg.ListOf(p.To, msg.Text), msg.Text("mentions"), msg.ListOf(m.mentionedIn(p), msg.Text), msg.Text("labels"), msg.ListOf(p.labels, msg.Text),
		msg.Text("audience"), msg.Text(string(p.Audience)), msg.Text("list"), textOrNil(p.list), msg.Text("audienceof"), textOrNil(p.Setter),
		msg.Text("replies"), msg.Text(p.Replies), msg.Text("edited"), msg.Int(p.Edited), msg.Text("expires"), msg.Int(m.content(p).expires),
		msg.Text("takendown"), msg.Bool(p.TakenDown),
	}}
}

func (m *Model) stats(r msg.Request) msg.Reply {
	user := r.Args[0]
	posts := func(keep func(*Post) bool) msg.Reply { return m.onceSwept(msg.Int(len(m.LivePosts(keep)))) }
	return msg.Reply{Kind: msg.Mapping, Items: []msg.Reply{
		msg.Text("followers"), m.onceSwept(msg.Int(len(towards(m.Follows, user)))),
		msg.Text("following"), m.onceSwept(msg.Int(len(others(m.Follows, user)))),
		msg.Text("posts"), posts(func(p *Post) bool { return p.Author == user }),
		msg.Text("active"), msg.OneOf(msg.Int(0), msg.Int(1)),
		msg.Text("delivery"), msg.OneOf(msg.Text("push"), msg.Text("queue"), msg.Text("pull")),
		msg.Text("received"), posts(func(p *Post) bool { return slices.Contains(p.To, user) }),
		msg.Text("requests"), m.onceSwept(msg.Int(len(towards(m.Requests, user)))),
		msg.Text("private"), msg.Bool(m.Private[user]),
		msg.Text("suspended"), msg.Bool(m.Suspended[user]),
	}}
}

// onceSwept expects a count only if the server has no background work left.
func (m *Model) onceSwept(count msg.Reply) msg.Reply {
	if m.Sweeping {
		return msg.Reply{Kind: msg.Anything}
	}
	return count
}

// namesInUse lists those with a live post, by them or to them, or a follow either way.
func (m *Model) namesInUse() []string {
	var names []string
	for _, p := range m.LivePosts(func(*Post) bool { return true }) {
		names = append(append(names, p.Author), p.To...)
	}
	for p := range m.Follows {
		names = append(names, p.User, p.Other)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// scan allows any names that match, as long as the last page completes those in use.
func (m *Model) scan(r msg.Request) msg.Reply {
	mismatch := func(name string) bool {
		matches, _ := path.Match(r.Option("MATCH"), name)
		return r.Has("MATCH") && !matches
	}
	key := func(cursor string) string { return msg.Command{r.Name, cursor, r.Option("MATCH")}.String() }
	page := slices.DeleteFunc(r.Got.At(1).Names(), mismatch)
	given := slices.Concat(m.namesGiven[key(r.Args[0])], page)
	if next := r.Got.At(0); next.Kind == msg.String && next.Text != "0" {
		m.namesGiven[key(next.Text)] = given
		return msg.List(next, msg.ListOf(page, msg.Text))
	}
	missing := slices.DeleteFunc(m.namesInUse(), func(name string) bool { return mismatch(name) || slices.Contains(given, name) })
	return msg.List(msg.Text("0"), msg.ListOf(append(page, missing...), msg.Text))
}

func (m *Model) erase(r msg.Request) msg.Reply {
	user := r.Args[0]
	for _, p := range m.LivePosts(func(p *Post) bool { return p.Author == user }) {
		m.remove(p.ID)
	}
	m.reshape(1, slices.Concat(towards(m.Follows, user), others(m.Blocks, user), r.Args)...)
	m.allowReload(everyone)
	m.erased[user] = m.writes
	eitherWay := func(p Pair, _ int64) bool { return p.User == user || p.Other == user }
	maps.DeleteFunc(m.Follows, eitherWay)
	maps.DeleteFunc(m.Requests, eitherWay)
	maps.DeleteFunc(m.Blocks, func(p Pair, _ bool) bool { return p.User == user })
	maps.DeleteFunc(m.Mutes, func(p Pair, _ mute) bool { return p.User == user })
	maps.DeleteFunc(m.Members, func(entry Member, _ bool) bool { return entry.User == user || entry.feed == user && !m.firstRelease })
	maps.DeleteFunc(m.Marks, func(p Pair, _ cursor) bool { return p.User == user })
	drop(&m.Filters, func(f Filter) bool { return f.User == user })
	drop(&m.Views, func(x Viewed) bool { return x.User == user })
	drop(&m.Pins, func(x Pin) bool { return x.Feed == user })
	drop(&m.Reactions, func(x Reaction) bool { return x.User == user })
	drop(&m.Notices, func(n Notice) bool { return n.User == user || n.Actor == user })
	delete(m.Private, user)
	delete(m.noticesSeen, user)
	return msg.Text("OK")
}
