package model

import (
	"maps"
	"slices"
)

// entry is a post as it is read without options.
func (m *Model) entry(p *post) Reply { return m.entryFor(request{}, "", p) }

// entryFor is a post as a request asks for it. The viewer may be "".
func (m *Model) entryFor(r request, viewer string, p *post, score ...Reply) Reply {
	if r.has("IDS") {
		return text(p.id)
	}
	content := m.content(p)
	var details []Reply
	add := func(present bool, name string, value Reply) {
		if present {
			details = append(details, text(name), value)
		}
	}
	add(p.parent != "", "replyto", text(p.parent))
	add(p.original != "", "repostof", text(content.id))
	add(p.original != "", "origin", text(content.author))
	add(content.edited != 0, "edited", integer(content.edited))
	if r.has("WITHCOUNTS") {
		add(true, "counts", m.countsReply(p))
		add(viewer != "", "mine", arrayOf(m.kindsGiven(viewer, p), text))
	}
	details = append(details, score...)
	add(content.quote != "", "quoteof", text(content.quote))
	add(content.audience != public, "audience", text(string(content.audience)))
	add(len(content.labels) > 0, "labels", arrayOf(content.labels, text))
	add(content.expires != 0, "expires", integer(content.expires))
	if r.has("EXPAND") {
		add(p.parent != "", "parent", m.expansion(r, viewer, p.parent))
		add(content.quote != "", "quoted", m.expansion(r, viewer, content.quote))
	}
	if r.has("PROFILES") {
		add(true, "profile", m.cache[r.option("PROFILES")+p.author])
		add(p.original != "", "originprofile", m.cache[r.option("PROFILES")+content.author])
	}
	return array(text(p.id), text(p.author), integer(p.time), text(content.body), array(details...))
}

func (m *Model) expansion(r request, viewer, id string) Reply {
	p := m.live(id)
	if p == nil || !m.shows(viewer, p) {
		return Reply{}
	}
	r.options = maps.Clone(r.options)
	delete(r.options, "EXPAND")
	return m.entryFor(r, viewer, p)
}

// set is SET without options, which is all that PROFILES needs of the cache.
func (m *Model) set(r request) Reply {
	m.cache[r.args[0]] = text(r.args[1])
	return text("OK")
}

func (m *Model) get(r request) Reply       { return m.forEachID("", r.args, m.entry) }
func (m *Model) getCounts(r request) Reply { return m.forEachID("", r.args, m.countsReply) }

func (m *Model) getAs(r request) Reply {
	return m.forEachID(r.args[0], r.args[2:], func(p *post) Reply { return m.entryFor(r, r.args[0], p) })
}

func (m *Model) forEachID(viewer string, ids []string, show func(*post) Reply) Reply {
	return arrayOf(ids, func(id string) Reply {
		if m.MaySee(viewer, id) {
			return show(m.find(id))
		}
		return Reply{}
	})
}

// shows reports whether viewer may see a live post, and has neither hidden nor filtered it.
func (m *Model) shows(viewer string, p *post) bool {
	return m.maySee(viewer, p) && !m.hidden(viewer, p.author) && !m.hidden(viewer, m.content(p).author) && !m.filtered(viewer, p)
}

// pageOf is a page of the posts that keep accepts and that show to viewer.
func (m *Model) pageOf(r request, viewer string, keep func(*post) bool) Reply {
	return m.page(r, viewer, m.livePosts(func(p *post) bool { return keep(p) && m.shows(viewer, p) }))
}

func (m *Model) postsPage(r request) Reply {
	feed, viewer := r.args[0], r.option("AS")
	if !r.has("PINNED") {
		return m.pageOf(r, viewer, func(p *post) bool { return p.isIn(feed) })
	}
	var pinned []*post
	for _, x := range slices.Backward(m.pins) {
		if p := m.find(x.id); x.feed == feed && p.isIn(feed) && m.shows(viewer, p) {
			pinned = append(pinned, p)
		}
	}
	entries := arrayOf(m.narrow(r, pinned), func(p *post) Reply { return m.entryFor(r, viewer, p) })
	return array(Reply{}, Reply{Kind: anything}, entries)
}

func (m *Model) quotesPage(r request) Reply {
	quoted := m.meant(r.args[0])
	return m.pageOf(r, r.option("AS"), func(p *post) bool { return p.quote == quoted })
}

func (m *Model) mentionsPage(r request) Reply {
	return m.pageOf(r, r.args[0], func(p *post) bool {
		return m.mentions(p, r.args[0]) && (!r.has("DIRECT") || p.audience == mentioned)
	})
}
