package model

import (
	"cmp"
	"slices"

	"feedline/server/model/msg"
)

// position orders posts. Posts have even orders, which leaves the odd ones for the gaps beside them.
type position struct{ Time, order int64 }

func (p position) compare(q position) int {
	return cmp.Or(cmp.Compare(p.Time, q.Time), cmp.Compare(p.order, q.order))
}

func (p position) below(q position) bool { return p.compare(q) < 0 }
func (p position) gapBelow() position    { return position{p.Time, p.order - 1} }
func (p position) gapAbove() position    { return position{p.Time, p.order + 1} }

// Post is a post, reply or repost.
type Post struct {
	position
	tags
	ID, Author              string
	Parent, Original, Quote string // ids, for a reply, a repost and a quote
	Root                    string // of a reply
	Edited                  int64
	Retagged, TakenDown     bool

	body       string
	passages   []string // of the body, as word filters see it
	replyTo    string   // as it was given, so perhaps a repost's id
	addressee  string   // of a reply
	expires    int64
	prediction float64
	notify     bool
}

// tags is what FRETAG can change.
type tags struct {
	To, mentions, labels []string // sorted, no repeats
	Audience             Audience
	list                 string // with the audience list
	Setter               string // with the audience inherited: the id of the post that set it
	Replies              string
	tagged               int64 // the write that gave the sets
}

// arrivedAfter reports whether the post was accepted after the write with that number.
func (p *Post) arrivedAfter(write int64) bool { return p.order > 2*write }

// Thread is the id of the post at the top of p's thread.
func (p *Post) Thread() string { return cmp.Or(p.Root, p.ID) }

// reaches reports whether p is in any feed that accept picks.
func (p *Post) reaches(accept func(feed string) bool) bool {
	return slices.ContainsFunc(p.To, accept) || p.Audience != Only && accept(p.Author)
}

func (p *Post) isIn(feed string) bool {
	return p.reaches(func(name string) bool { return name == feed })
}

// Find returns a post, deleted or not, or nil.
func (m *Model) Find(id string) *Post {
	if i, ok := m.index[id]; ok {
		return &m.Posts[i]
	}
	return nil
}

func (m *Model) live(id string) *Post {
	if m.Deleted[id] {
		return nil
	}
	return m.Find(id)
}

// content is the post whose body and counts p shows.
func (m *Model) content(p *Post) *Post {
	if p != nil && p.Original != "" {
		return m.Find(p.Original)
	}
	return p
}

// target is the live post that an id means to a reply, quote, repost or reaction, or nil.
func (m *Model) target(id string) *Post { return m.content(m.live(id)) }

// meant is the id of target, or id itself if there is none.
func (m *Model) meant(id string) string {
	if p := m.target(id); p != nil {
		return p.ID
	}
	return id
}

// LivePosts returns the live posts that keep accepts, newest first.
func (m *Model) LivePosts(keep func(*Post) bool) []*Post {
	var posts []*Post
	for i := len(m.Posts) - 1; i >= 0; i-- {
		if p := &m.Posts[i]; !m.Deleted[p.ID] && keep(p) {
			posts = append(posts, p)
		}
	}
	slices.SortFunc(posts, func(a, b *Post) int { return b.compare(a.position) })
	return posts
}

func (m *Model) del(r msg.Request) msg.Reply {
	deleted := 0
	for _, id := range r.Args {
		if m.live(id) != nil {
			deleted++
		}
		m.remove(id)
	}
	return msg.Int(deleted)
}

// remove deletes an id, known or not, with its reposts, reactions and pins.
func (m *Model) remove(id string) {
	if p := m.live(id); p != nil && p.Original != "" && p.notify {
		m.dropNotice(topic{m.content(p).Author, "repost", p.Original}, p.Author)
	}
	m.Deleted[id] = true
	for i := range m.Posts {
		if m.Posts[i].Original == id {
			m.Deleted[m.Posts[i].ID] = true
		}
	}
	m.Reactions = slices.DeleteFunc(m.Reactions, func(x Reaction) bool { return x.ID == id })
	m.Pins = slices.DeleteFunc(m.Pins, func(x Pin) bool { return m.Deleted[x.ID] })
}

// expire deletes p if its time has come.
func (m *Model) expire(p *Post) {
	if p.expires != 0 && p.expires <= m.Now && !m.Deleted[p.ID] {
		m.remove(p.ID)
		m.lastExpiry, m.Sweeping = max(m.lastExpiry, p.expires), true
	}
}
