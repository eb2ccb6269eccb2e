package model

import (
	"cmp"
	"slices"
	"strconv"
)

const (
	earliestTime = 100_000_000_000
	// graceMs is how far ahead AT may be, and how far below the seen mark a late post still counts.
	graceMs = 5 * minuteMs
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
	id, author, body string
	parent, original string   // ids, for a reply and for a repost
	replyTo          string   // as it was given, so perhaps a repost's id
	to               []string // sorted, no repeats
	only             bool
	edited           int64
	prediction       float64
}

// arrivedAfter reports whether the post was accepted after the write with that number.
func (p *post) arrivedAfter(write int64) bool { return p.order > 2*write }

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

// target is the live post that an id means to a reply, repost or reaction, or nil.
func (m *Model) target(id string) *post { return m.content(m.live(id)) }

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

// timeOf is the time that a write's AT stands for, or now if it has none or is ahead.
func (m *Model) timeOf(r request, now int64) (at int64, ok bool) {
	if at = int64(r.number("AT", 0)); r.has("AT") && at <= m.now {
		return at, at >= earliestTime
	}
	return now, at <= m.now+graceMs
}

// present is the time of a post without AT.
func (m *Model) present() int64 { return max(m.now, m.latest) }

func (m *Model) publish(r request) Reply {
	p := post{
		id: r.option("ID"), author: r.args[0], body: r.args[1], replyTo: r.option("REPLYTO"),
		to: slices.Compact(slices.Sorted(slices.Values(r.options["TO"]))), only: r.has("ONLY"),
	}
	if p.only && len(p.to) == 0 {
		return refused("ERR")
	}
	var objections []string
	if p.replyTo != "" {
		objections = m.objections(p.author, p.replyTo)
		if parent := m.target(p.replyTo); parent != nil {
			p.parent = parent.id
		}
	}
	if old := m.live(p.id); old != nil && old.isRetriedBy(&p) {
		return m.retried(r, old)
	}
	return m.accept(r, p, objections)
}

func (p *post) isRetriedBy(q *post) bool {
	return p.original == "" && p.author == q.author && (p.body == q.body || p.edited != 0) &&
		p.replyTo == q.replyTo && slices.Equal(p.to, q.to) && p.only == q.only
}

// retried is the reply to a retry, whose AT has no effect and so need not be looked at.
func (m *Model) retried(r request, old *post) Reply {
	if _, ok := m.timeOf(r, 0); !ok {
		return oneOf(text(old.id), refused("ERR"))
	}
	return text(old.id)
}

// objections lists the errors that stop user from replying to, reposting or reacting to id.
func (m *Model) objections(user, id string) []string {
	switch p := m.target(id); {
	case p == nil:
		return []string{"NOPOST"}
	case m.blockBetween(user, p.author):
		return []string{"BLOCKED"}
	}
	return nil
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
	p.position, p.prediction = position{at, 2 * m.writes}, 1
	m.latest = max(m.latest, at)
	m.index[p.id] = len(m.posts)
	m.posts = append(m.posts, p)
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
	p := post{id: r.option("ID"), author: r.args[0]}
	objections := m.objections(p.author, r.args[1])
	if original := m.target(r.args[1]); original != nil {
		p.original = original.id
		if original.only {
			objections = append(objections, "ERR")
		}
	}
	if old := m.repostBy(p.author, r.args[1]); old != nil {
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

func (m *Model) edit(r request) Reply {
	p := m.live(r.args[0])
	now := m.now
	if p != nil {
		now = max(now, p.edited)
	}
	at, ok := m.timeOf(r, now)
	switch {
	case !ok && p == nil:
		return oneOf(refused("ERR"), integer(0))
	case !ok || p != nil && p.original != "":
		return refused("ERR")
	case p == nil || at < p.edited:
		return integer(0)
	}
	p.body, p.edited = r.args[1], at
	return integer(1)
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

// remove deletes an id, known or not, with its reposts and reactions.
func (m *Model) remove(id string) {
	m.deleted[id] = true
	for i := range m.posts {
		if m.posts[i].original == id {
			m.deleted[m.posts[i].id] = true
		}
	}
	m.reactions = slices.DeleteFunc(m.reactions, func(x reaction) bool { return x.id == id })
}

func (m *Model) get(r request) Reply { return m.forEachID(r, m.entry) }

func (m *Model) getCounts(r request) Reply { return m.forEachID(r, m.countsReply) }

func (m *Model) forEachID(r request, show func(*post) Reply) Reply {
	return arrayOf(r.args, func(id string) Reply {
		if p := m.live(id); p != nil {
			return show(p)
		}
		return Reply{}
	})
}

// entry is a post as it is read without options.
func (m *Model) entry(p *post) Reply {
	content := m.content(p)
	var details []Reply
	if p.parent != "" {
		details = append(details, text("replyto"), text(p.parent))
	}
	if p.original != "" {
		details = append(details, text("repostof"), text(content.id), text("origin"), text(content.author))
	}
	if content.edited != 0 {
		details = append(details, text("edited"), integer(content.edited))
	}
	return array(text(p.id), text(p.author), integer(p.time), text(content.body), array(details...))
}

// entryFor is a post as a request asks for it. The reader may be "".
func (m *Model) entryFor(r request, reader string, p *post, lastDetails ...Reply) Reply {
	if r.has("IDS") {
		return text(p.id)
	}
	entry := m.entry(p)
	details := &entry.Items[4].Items
	if r.has("WITHCOUNTS") {
		*details = append(*details, text("counts"), m.countsReply(p))
		if reader != "" {
			*details = append(*details, text("mine"), arrayOf(m.kindsGiven(reader, p), text))
		}
	}
	*details = append(*details, lastDetails...)
	return entry
}
