package model

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

const (
	earliestTime = 100_000_000_000
	// graceMs is how far ahead AT may be, and how far below the seen mark a late post still counts.
	graceMs = 5 * minuteMs
)

// timeOf is the time that a write's AT stands for, or now if it has none or is ahead.
func (m *Model) timeOf(r request, now int64) (at int64, ok bool) {
	if at = int64(r.number("AT", 0)); r.has("AT") && at <= m.now {
		return at, at >= earliestTime
	}
	return now, at <= m.now+graceMs
}

// present is the time of a post without AT.
func (m *Model) present() int64 { return max(m.now, m.latest) }

// defaults are the tags of a post with no options.
var defaults = tags{audience: public, replies: "everyone"}

// tagsOf is t as a request's options change it. It is not ok if they make no sense.
func (m *Model) tagsOf(r request, t tags) (_ tags, ok bool) {
	t.to, t.mentions, t.labels, t.tagged = r.set("TO"), r.set("MENTION"), r.set("LABEL"), m.writes
	t.replies = cmp.Or(strings.ToLower(r.option("REPLIES")), t.replies)
	if r.has("ONLY") {
		t.audience, t.list, t.setter = only, "", ""
	}
	if r.has("AUDIENCE") {
		t.audience, t.list, t.setter = audience(strings.ToLower(r.option("AUDIENCE"))), r.option(audienceList), ""
	}
	return t, (t.audience != only || len(t.to) > 0) && (!r.has("ONLY") || !r.has("AUDIENCE"))
}

func (r request) givesAudience() bool { return r.has("ONLY") || r.has("AUDIENCE") }

func (m *Model) publish(r request) Reply {
	p := post{id: r.option("ID"), author: r.args[0], body: r.args[1], passages: passages(r.args[1]), replyTo: r.option("REPLYTO")}
	objections := m.suspension(p.author)
	var ok bool
	if p.tags, ok = m.tagsOf(r, defaults); !ok {
		return refused(append(objections, "ERR")...)
	}
	if old := m.live(p.id); old != nil && m.isRetry(r, old, &p) {
		if quoted := r.option("QUOTE"); quoted != old.quote && m.deleted[quoted] { // a repost, which may no longer say of what
			return oneOf(m.retried(r, old), refused("EXISTS", "NOPOST"))
		}
		return m.retried(r, old)
	}
	if p.replyTo != "" {
		objections = append(objections, m.objections(p.author, p.replyTo)...)
		if parent := m.target(p.replyTo); parent != nil {
			p.placeBelow(parent, !r.givesAudience() && !m.firstRelease)
			if m.maySee(p.author, parent) && !m.mayReply(p.author, parent) {
				objections = append(objections, "FORBIDDEN")
			}
		}
	}
	if r.has("QUOTE") {
		p.quote = m.meant(r.option("QUOTE"))
		objections = append(objections, m.objectionsToSharing(p.author, p.quote)...)
	}
	return m.accept(r, p, objections)
}

// placeBelow makes p a reply.
func (p *post) placeBelow(parent *post, inherit bool) {
	p.parent, p.root, p.addressee = parent.id, parent.thread(), parent.author
	if parent.author == p.author {
		p.addressee = parent.addressee
	}
	if inherit && parent.audience != public {
		p.audience, p.setter = inherited, cmp.Or(parent.setter, parent.id)
	}
}

// isRetry reports whether r, which describes p, repeats old.
func (m *Model) isRetry(r request, old, p *post) bool {
	quote := r.option("QUOTE")
	if quoted := m.content(m.find(quote)); quoted != nil {
		quote = quoted.id
	}
	sameAudience := old.audience == p.audience && old.list == p.list || old.audience == inherited && !r.givesAudience()
	sameTags := sameAudience && old.replies == p.replies &&
		slices.Equal(old.to, p.to) && slices.Equal(old.mentions, p.mentions) && slices.Equal(old.labels, p.labels)
	return old.original == "" && old.author == p.author && old.replyTo == p.replyTo && old.quote == quote &&
		(old.body == p.body || old.edited != 0) && (sameTags || old.retagged)
}

// retried is the reply to a retry, whose AT has no effect and so need not be looked at.
func (m *Model) retried(r request, old *post) Reply {
	objections := m.suspension(old.author)
	if _, ok := m.timeOf(r, 0); !ok {
		objections = append(objections, "ERR")
	}
	return repeated(text(old.id), objections)
}

// accept stores a new post, unless there is an objection to it, its id or its time.
func (m *Model) accept(r request, p post, objections []string) Reply {
	at, ok := m.timeOf(r, m.present())
	if !ok {
		objections = append(objections, "ERR")
	}
	if m.deleted[p.id] {
		objections = append(objections, "DELETED")
	} else if m.find(p.id) != nil {
		objections = append(objections, "EXISTS")
	}
	if len(objections) > 0 {
		return refused(objections...)
	}
	if p.id == "" {
		n, err := strconv.ParseInt(r.got.Text, 10, 64)
		if err != nil || n <= m.generated || m.find(r.got.Text) != nil || m.deleted[r.got.Text] {
			return text("<an unused decimal id above " + strconv.FormatInt(m.generated, 10) + ">")
		}
		p.id, m.generated = r.got.Text, n
	}
	p.position, p.prediction, p.notify = position{at, 2 * m.writes}, 1, r.has("NOTIFY")
	if r.has("EX") {
		p.expires = r.expiry(at)
	}
	m.latest = max(m.latest, at)
	m.index[p.id] = len(m.posts)
	m.posts = append(m.posts, p)
	if p.notify {
		m.announce(&p)
	}
	m.expire(&p)
	return text(p.id)
}

// repostBy is user's live repost of what id means, or nil.
func (m *Model) repostBy(user, id string) *post {
	original := m.target(id)
	if original == nil {
		return nil
	}
	if own := m.livePosts(func(p *post) bool { return p.author == user && p.original == original.id }); len(own) > 0 {
		return own[0]
	}
	return nil
}

func (m *Model) repost(r request) Reply {
	p := post{id: r.option("ID"), author: r.args[0], original: m.meant(r.args[1]), tags: defaults}
	objections := append(m.suspension(p.author), m.objectionsToSharing(p.author, p.original)...)
	if old := m.repostBy(p.author, p.original); old != nil {
		if p.id == "" || p.id == old.id {
			return m.retried(r, old)
		}
		objections = append(objections, "EXISTS")
	}
	return m.accept(r, p, objections)
}

func (m *Model) unrepost(r request) Reply {
	p := m.repostBy(r.args[0], r.args[1])
	if p != nil {
		m.remove(p.id)
	}
	return boolean(p != nil)
}
