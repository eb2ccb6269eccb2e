package model

import (
	"cmp"
	"slices"
)

// position orders posts. Posts have even orders, which leaves the odd ones for the gaps beside them.
type position struct{ time, order int64 }

func (p position) compare(q position) int {
	return cmp.Or(cmp.Compare(p.time, q.time), cmp.Compare(p.order, q.order))
}

func (p position) below(q position) bool { return p.compare(q) < 0 }
func (p position) gapBelow() position    { return position{p.time, p.order - 1} }
func (p position) gapAbove() position    { return position{p.time, p.order + 1} }

type post struct {
	position
	tags
	id, author, body        string
	passages                []string // of the body, as word filters see it
	parent, original, quote string   // ids, for a reply, a repost and a quote
	replyTo                 string   // as it was given, so perhaps a repost's id
	root, addressee         string   // of a reply
	edited, expires         int64
	prediction              float64

	notify, retagged, takenDown bool
}

// tags is what FRETAG can change.
type tags struct {
	to, mentions, labels []string // sorted, no repeats
	audience             audience
	list                 string // with the audience list
	setter               string // with the audience inherited: the id of the post that set it
	replies              string
	tagged               int64 // the write that gave the sets
}

// arrivedAfter reports whether the post was accepted after the write with that number.
func (p *post) arrivedAfter(write int64) bool { return p.order > 2*write }

// thread is the id of the post at the top of p's thread.
func (p *post) thread() string { return cmp.Or(p.root, p.id) }

// reaches reports whether p is in any feed that accept picks.
func (p *post) reaches(accept func(feed string) bool) bool {
	return slices.ContainsFunc(p.to, accept) || p.audience != only && accept(p.author)
}

func (p *post) isIn(feed string) bool {
	return p.reaches(func(name string) bool { return name == feed })
}

// find returns a post, deleted or not, or nil.
func (m *Model) find(id string) *post {
	if i, ok := m.index[id]; ok {
		return &m.posts[i]
	}
	return nil
}

func (m *Model) live(id string) *post {
	if m.deleted[id] {
		return nil
	}
	return m.find(id)
}

// content is the post whose body and counts p shows.
func (m *Model) content(p *post) *post {
	if p != nil && p.original != "" {
		return m.find(p.original)
	}
	return p
}

// target is the live post that an id means to a reply, quote, repost or reaction, or nil.
func (m *Model) target(id string) *post { return m.content(m.live(id)) }

// meant is the id of target, or id itself if there is none.
func (m *Model) meant(id string) string {
	if p := m.target(id); p != nil {
		return p.id
	}
	return id
}

// livePosts returns the live posts that keep accepts, newest first.
func (m *Model) livePosts(keep func(*post) bool) []*post {
	var posts []*post
	for i := len(m.posts) - 1; i >= 0; i-- {
		if p := &m.posts[i]; !m.deleted[p.id] && keep(p) {
			posts = append(posts, p)
		}
	}
	slices.SortFunc(posts, func(a, b *post) int { return b.compare(a.position) })
	return posts
}

func (m *Model) del(r request) Reply {
	deleted := 0
	for _, id := range r.args {
		if m.live(id) != nil {
			deleted++
		}
		m.remove(id)
	}
	return integer(deleted)
}

// remove deletes an id, known or not, with its reposts, reactions and pins.
func (m *Model) remove(id string) {
	if p := m.live(id); p != nil && p.original != "" && p.notify {
		m.dropNotice(topic{m.content(p).author, "repost", p.original}, p.author)
	}
	m.deleted[id] = true
	for i := range m.posts {
		if m.posts[i].original == id {
			m.deleted[m.posts[i].id] = true
		}
	}
	m.reactions = slices.DeleteFunc(m.reactions, func(x reaction) bool { return x.id == id })
	m.pins = slices.DeleteFunc(m.pins, func(x pin) bool { return m.deleted[x.id] })
}

// expire deletes p if its time has come.
func (m *Model) expire(p *post) {
	if p.expires != 0 && p.expires <= m.now && !m.deleted[p.id] {
		m.remove(p.id)
		m.lastExpiry, m.Sweeping = max(m.lastExpiry, p.expires), true
	}
}
