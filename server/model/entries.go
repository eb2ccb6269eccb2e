package model

import (
	"maps"
	"slices"

	"feedline/server/model/msg"
)

// entry is a post as it is read without options.
func (m *Model) entry(p *Post) msg.Reply { return m.entryFor(msg.Request{}, "", p) }

// entryFor is a post as a request asks for it. The viewer may be "".
func (m *Model) entryFor(r msg.Request, viewer string, p *Post, score ...msg.Reply) msg.Reply {
	if r.Has("IDS") {
		return msg.Text(p.ID)
	}
	content := m.content(p)
	var details []msg.Reply
	add := func(present bool, name string, value msg.Reply) {
		if present {
			details = append(details, msg.Text(name), value)
		}
	}
	add(p.Parent != "", "replyto", msg.Text(p.Parent))
	add(p.Original != "", "repostof", msg.Text(content.ID))
	add(p.Original != "", "origin", msg.Text(content.Author))
	add(content.Edited != 0, "edited", msg.Int(content.Edited))
	if r.Has("WITHCOUNTS") {
		add(true, "counts", m.countsReply(p))
		add(viewer != "", "mine", msg.ListOf(m.kindsGiven(viewer, p), msg.Text))
	}
	details = append(details, score...)
	add(content.Quote != "", "quoteof", msg.Text(content.Quote))
	add(content.Audience != Public, "audience", msg.Text(string(content.Audience)))
	add(len(content.labels) > 0, "labels", msg.ListOf(content.labels, msg.Text))
	add(content.expires != 0, "expires", msg.Int(content.expires))
	if r.Has("EXPAND") {
		add(p.Parent != "", "parent", m.expansion(r, viewer, p.Parent))
		add(content.Quote != "", "quoted", m.expansion(r, viewer, content.Quote))
	}
	if r.Has("PROFILES") {
		add(true, "profile", m.cache[r.Option("PROFILES")+p.Author])
		add(p.Original != "", "originprofile", m.cache[r.Option("PROFILES")+content.Author])
	}
	return msg.List(msg.Text(p.ID), msg.Text(p.Author), msg.Int(p.Time), msg.Text(content.body), msg.List(details...))
}

func (m *Model) expansion(r msg.Request, viewer, id string) msg.Reply {
	p := m.live(id)
	if p == nil || !m.shows(viewer, p) {
		return msg.Reply{}
	}
	r.Options = maps.Clone(r.Options)
	delete(r.Options, "EXPAND")
	return m.entryFor(r, viewer, p)
}

// set is SET without options, which is all that PROFILES needs of the cache.
func (m *Model) set(r msg.Request) msg.Reply {
	m.cache[r.Args[0]] = msg.Text(r.Args[1])
	return msg.Text("OK")
}

func (m *Model) get(r msg.Request) msg.Reply       { return m.forEachID("", r.Args, m.entry) }
func (m *Model) getCounts(r msg.Request) msg.Reply { return m.forEachID("", r.Args, m.countsReply) }

func (m *Model) getAs(r msg.Request) msg.Reply {
	return m.forEachID(r.Args[0], r.Args[2:], func(p *Post) msg.Reply { return m.entryFor(r, r.Args[0], p) })
}

func (m *Model) forEachID(viewer string, ids []string, show func(*Post) msg.Reply) msg.Reply {
	return msg.ListOf(ids, func(id string) msg.Reply {
		if m.MaySee(viewer, id) {
			return show(m.Find(id))
		}
		return msg.Reply{}
	})
}

// shows reports whether viewer may see a live post, and has neither hidden nor filtered it.
func (m *Model) shows(viewer string, p *Post) bool {
	return m.maySee(viewer, p) && !m.hidden(viewer, p.Author) && !m.hidden(viewer, m.content(p).Author) && !m.filtered(viewer, p)
}

// pageOf is a page of the posts that keep accepts and that show to viewer.
func (m *Model) pageOf(r msg.Request, viewer string, keep func(*Post) bool) msg.Reply {
	return m.page(r, viewer, m.LivePosts(func(p *Post) bool { return keep(p) && m.shows(viewer, p) }))
}

func (m *Model) postsPage(r msg.Request) msg.Reply {
	feed, viewer := r.Args[0], r.Option("AS")
	if !r.Has("PINNED") {
		return m.pageOf(r, viewer, func(p *Post) bool { return p.isIn(feed) })
	}
	var pinned []*Post
	for _, x := range slices.Backward(m.Pins) {
		if p := m.Find(x.ID); x.Feed == feed && p.isIn(feed) && m.shows(viewer, p) {
			pinned = append(pinned, p)
		}
	}
	entries := msg.ListOf(m.narrow(r, pinned), func(p *Post) msg.Reply { return m.entryFor(r, viewer, p) })
	return msg.List(msg.Reply{}, msg.Reply{Kind: msg.Anything}, entries)
}

func (m *Model) quotesPage(r msg.Request) msg.Reply {
	quoted := m.meant(r.Args[0])
	return m.pageOf(r, r.Option("AS"), func(p *Post) bool { return p.Quote == quoted })
}

func (m *Model) mentionsPage(r msg.Request) msg.Reply {
	return m.pageOf(r, r.Args[0], func(p *Post) bool {
		return m.mentions(p, r.Args[0]) && (!r.Has("DIRECT") || p.Audience == Mentioned)
	})
}
