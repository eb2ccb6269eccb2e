package model

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"feedline/server/model/msg"
)

const (
	earliestTime = 100_000_000_000
	// GraceMs is how far ahead AT may be, and how far below the seen mark a late post still counts.
	GraceMs = 5 * minuteMs
)

// timeOf is the time that a write's AT stands for, or now if it has none or is ahead.
func (m *Model) timeOf(r msg.Request, now int64) (at int64, ok bool) {
	if at = int64(r.Number("AT", 0)); r.Has("AT") && at <= m.Now {
		return at, at >= earliestTime
	}
	return now, at <= m.Now+GraceMs
}

// present is the time of a post without AT.
func (m *Model) present() int64 { return max(m.Now, m.latest) }

// defaults are the tags of a post with no options.
var defaults = tags{Audience: Public, Replies: "everyone"}

// tagsOf is t as a request's options change it. It is not ok if they make no sense.
func (m *Model) tagsOf(r msg.Request, t tags) (_ tags, ok bool) {
	t.To, t.mentions, t.labels, t.tagged = r.Set("TO"), r.Set("MENTION"), r.Set("LABEL"), m.writes
	t.Replies = cmp.Or(strings.ToLower(r.Option("REPLIES")), t.Replies)
	if r.Has("ONLY") {
		t.Audience, t.list, t.Setter = Only, "", ""
	}
	if r.Has("AUDIENCE") {
		t.Audience, t.list, t.Setter = Audience(strings.ToLower(r.Option("AUDIENCE"))), r.Option(msg.AudienceList), ""
	}
	return t, (t.Audience != Only || len(t.To) > 0) && (!r.Has("ONLY") || !r.Has("AUDIENCE"))
}

func givesAudience(r msg.Request) bool { return r.Has("ONLY") || r.Has("AUDIENCE") }

func (m *Model) publish(r msg.Request) msg.Reply {
	p := Post{ID: r.Option("ID"), Author: r.Args[0], body: r.Args[1], passages: passages(r.Args[1]), replyTo: r.Option("REPLYTO")}
	objections := m.suspension(p.Author)
	var ok bool
	if p.tags, ok = m.tagsOf(r, defaults); !ok {
		return msg.Refused(append(objections, "ERR")...)
	}
	if old := m.live(p.ID); old != nil && m.isRetry(r, old, &p) {
		if quoted := r.Option("QUOTE"); quoted != old.Quote && m.Deleted[quoted] { // a repost, which may no longer say of what
			return msg.OneOf(m.retried(r, old), msg.Refused("EXISTS", "NOPOST"))
		}
		return m.retried(r, old)
	}
	if p.replyTo != "" {
		objections = append(objections, m.objections(p.Author, p.replyTo)...)
		if parent := m.target(p.replyTo); parent != nil {
			p.placeBelow(parent, !givesAudience(r) && !m.firstRelease)
			if m.maySee(p.Author, parent) && !m.mayReply(p.Author, parent) {
				objections = append(objections, "FORBIDDEN")
			}
		}
	}
	if r.Has("QUOTE") {
		p.Quote = m.meant(r.Option("QUOTE"))
		objections = append(objections, m.objectionsToSharing(p.Author, p.Quote)...)
	}
	return m.accept(r, p, objections)
}

// placeBelow makes p a reply.
func (p *Post) placeBelow(parent *Post, inherit bool) {
	p.Parent, p.Root, p.addressee = parent.ID, parent.Thread(), parent.Author
	if parent.Author == p.Author {
		p.addressee = parent.addressee
	}
	if inherit && parent.Audience != Public {
		p.Audience, p.Setter = Inherited, cmp.Or(parent.Setter, parent.ID)
	}
}

// isRetry reports whether r, which describes p, repeats old.
func (m *Model) isRetry(r msg.Request, old, p *Post) bool {
	quote := r.Option("QUOTE")
	if quoted := m.content(m.Find(quote)); quoted != nil {
		quote = quoted.ID
	}
	sameAudience := old.Audience == p.Audience && old.list == p.list || old.Audience == Inherited && !givesAudience(r)
	sameTags := sameAudience && old.Replies == p.Replies &&
		slices.Equal(old.To, p.To) && slices.Equal(old.mentions, p.mentions) && slices.Equal(old.labels, p.labels)
	return old.Original == "" && old.Author == p.Author && old.replyTo == p.replyTo && old.Quote == quote &&
		(old.body == p.body || old.Edited != 0) && (sameTags || old.Retagged)
}

// retried is the reply to a retry, whose AT has no effect and so need not be looked at.
func (m *Model) retried(r msg.Request, old *Post) msg.Reply {
	objections := m.suspension(old.Author)
	if _, ok := m.timeOf(r, 0); !ok {
		objections = append(objections, "ERR")
	}
	return repeated(msg.Text(old.ID), objections)
}

// accept stores a new post, unless there is an objection to it, its id or its time.
func (m *Model) accept(r msg.Request, p Post, objections []string) msg.Reply {
	at, ok := m.timeOf(r, m.present())
	if !ok {
		objections = append(objections, "ERR")
	}
	if m.Deleted[p.ID] {
		objections = append(objections, "DELETED")
	} else if m.Find(p.ID) != nil {
		objections = append(objections, "EXISTS")
	}
	if len(objections) > 0 {
		return msg.Refused(objections...)
	}
	if p.ID == "" {
		n, err := strconv.ParseInt(r.Got.Text, 10, 64)
		if err != nil || n <= m.generated || m.Find(r.Got.Text) != nil || m.Deleted[r.Got.Text] {
			return msg.Text("<an unused decimal id above " + strconv.FormatInt(m.generated, 10) + ">")
		}
		p.ID, m.generated = r.Got.Text, n
	}
	p.position, p.prediction, p.notify = position{at, 2 * m.writes}, 1, r.Has("NOTIFY")
	if r.Has("EX") {
		p.expires = expiryOf(r, at)
	}
	m.latest = max(m.latest, at)
	m.index[p.ID] = len(m.Posts)
	m.Posts = append(m.Posts, p)
	if p.notify {
		m.announce(&p)
	}
	m.expire(&p)
	return msg.Text(p.ID)
}

// repostBy is user's live repost of what id means, or nil.
func (m *Model) repostBy(user, id string) *Post {
	original := m.target(id)
	if original == nil {
		return nil
	}
	if own := m.LivePosts(func(p *Post) bool { return p.Author == user && p.Original == original.ID }); len(own) > 0 {
		return own[0]
	}
	return nil
}

func (m *Model) repost(r msg.Request) msg.Reply {
	p := Post{ID: r.Option("ID"), Author: r.Args[0], Original: m.meant(r.Args[1]), tags: defaults}
	objections := append(m.suspension(p.Author), m.objectionsToSharing(p.Author, p.Original)...)
	if old := m.repostBy(p.Author, p.Original); old != nil {
		if p.ID == "" || p.ID == old.ID {
			return m.retried(r, old)
		}
		objections = append(objections, "EXISTS")
	}
	return m.accept(r, p, objections)
}

func (m *Model) unrepost(r msg.Request) msg.Reply {
	p := m.repostBy(r.Args[0], r.Args[1])
	if p != nil {
		m.remove(p.ID)
	}
	return msg.Bool(p != nil)
}
