package feed

import "slices"

// effects is what a commit means for memory and for subscribers.
type effects struct {
	posts  []postEffect
	users  []userEffect
	purges int64
}

type postEffect struct {
	kind   changeKind
	post   *post
	logged bool
	// rejudge is set when a repost has come or gone below another copy, which it hid or now hides.
	rejudge bool
	// relinked is set when a reply has been moved to a parent that was absent.
	relinked bool
}

type userEffectKind byte

const (
	sourcesAdded userEffectKind = iota
	sourcesRemoved
	filtersEdited
	tasteChanged
	groupsChanged
	notified
	erased
)

type userEffect struct {
	kind userEffectKind
	id   uint32
	name string
	ids  []uint32 // the feeds, the actor, or whom the filter is about
}

func (tx *Tx) affect(user *draft, kind userEffectKind, ids ...uint32) {
	tx.effects.users = append(tx.effects.users, userEffect{kind, user.id, user.name, ids})
}

// Install brings memory up to the commit, which has been made, and delivers its posts.
func (tx *Tx) Install() Events {
	if tx.idle() {
		return nil
	}
	m, state := tx.memory, tx.state
	m.node.counters.purges.Add(tx.effects.purges)
	m.exclusive(func() {
		if m.posts.worn() {
			tx.service.memory.Store(newMemory(m.node, &state))
			m.stamps = nil // reads still in the old memory cache nothing more
			return
		}
		m.state = &state
		tx.installRecords(m)
		for i := range tx.effects.users {
			m.installUser(&tx.effects.users[i])
		}
		for i := range tx.effects.posts {
			tx.installPost(m, &tx.effects.posts[i])
		}
	})
	m.trim()
	return m.node.watchers.eventsOf(&tx.effects, state.seq, tx.now)
}

func (tx *Tx) installRecords(m *memory) {
	for _, d := range tx.drafts.all {
		if d.edited {
			m.stamps.set(stampAccount, uint64(d.id), m.state.seq)
		}
		if d.id != 0 && (d.edited || !d.cached) {
			m.putAccount(&d.account)
		}
	}
	m.accounts.commit = 0
	for post := range tx.counted {
		m.stamps.set(stampCounts, post, m.state.seq)
		if r := m.posts.find(post, 0); r != nil {
			tx.installCounts(m, r)
		}
	}
}

func (tx *Tx) installCounts(m *memory, r *row) {
	t := emptyTally
	if c := tx.counted[r.seq]; c != nil {
		tx.buf = appendTally(tx.value(), c)
		t = tally(tx.buf)
	}
	m.keepTally(r, t)
}

func (m *memory) installUser(e *userEffect) {
	if e.kind == erased {
		m.lastErasure = m.state.seq
	}
	r := m.readerOf(e.id)
	if r == nil {
		return
	}
	switch e.kind {
	case sourcesAdded, sourcesRemoved:
		m.editFollows(r, e.ids, e.kind == sourcesAdded)
	case filtersEdited:
		if len(e.ids) == 0 || len(r.refiltered) >= maxEditedFollows {
			r.stale |= staleFilters
		} else {
			r.stale, r.refiltered = r.stale|staleInbox|staleBadge, append(r.refiltered, e.ids...)
		}
	case tasteChanged:
		r.stale |= staleTaste
	case groupsChanged:
		r.stale |= staleBadge
	case erased:
		m.retire(r)
	case notified:
	}
}

func (tx *Tx) installPost(m *memory, e *postEffect) {
	p, seq := e.post, m.state.seq
	if e.relinked {
		m.relink(p)
	}
	var r *row
	if e.kind != changePost {
		m.stamps.set(stampPost, p.seq, seq)
		if r = m.posts.find(p.seq, 0); r != nil {
			r.content = 0
			if e.kind == changeDelete {
				r.flags |= isDeleted
			}
		}
	}
	if p.is(isRepost) {
		m.installRepost(&p.item, e.kind)
	}
	eachFeed(&p.item, p.to, func(id uint32) {
		if e.logged {
			m.stamps.set(stampChangeLog, uint64(id), seq)
		}
		if e.kind == changeEdit {
			return
		}
		m.stamps.set(stampTimeline, uint64(id), seq)
		f := m.feeds.get(id)
		if e.rejudge && f != nil && f.followers.Len() > 0 {
			m.celebrities.add(notice{feed: id})
		}
		switch {
		case f == nil && e.kind == changePost: // nobody has read it lately
			m.node.counters.delivered[m.node.delivery(0)].Add(1)
		case f == nil:
		case e.kind == changeDelete:
			m.changeKnownFeed(id, f, func(f *feed) { f.remove(p.position) })
		default:
			if r == nil {
				r = m.intern(&p.item)
				tx.buf = appendContent(tx.value(), p)
				r.content = m.keep(tx.buf)
				tx.installCounts(m, r)
			}
			m.changeKnownFeed(id, f, func(f *feed) { f.add(r.item) })
			m.deliver(id, f, r, tx.now)
		}
	})
}

// maxEditedFollows bounds one hold of the lock. After a larger change the reader is loaded again.
const maxEditedFollows = 512

// editFollows applies a follow or an unfollow to an active reader.
func (m *memory) editFollows(r *reader, feeds []uint32, add bool) {
	erasing := func(id uint32) bool { return m.state.erasing[id].jobs > 0 }
	if r.loading || len(feeds) > maxEditedFollows || add && slices.ContainsFunc(feeds, erasing) {
		m.retire(r)
		return
	}
	if !add && !slices.ContainsFunc(feeds, r.follows.Has) {
		return // the reader has already learnt of this feed's erasure
	}
	follows := r.follows.Clone() // reads in progress keep the old set
	for _, id := range feeds {
		follows.Put(id, add)
		m.list(r, id, add)
	}
	m.setFollows(r, follows)
	r.mirrorsChunk = r.mirrorsChunk && follows.Len() <= maxChunkIDs
	switch {
	case !add:
		r.stale |= staleUnfollowed
	case len(r.added)+len(feeds) > maxBackfilled:
		r.stale |= staleInbox
	default:
		r.stale, r.added = r.stale|staleFollowed, append(r.added, feeds...)
	}
}
