package hot

import (
	"slices"

	"feedline/engine/feed/encoded"
	"feedline/engine/feed/schema"
)

// Install brings memory up to a commit that has been made, and delivers its posts. There is one at a time.
func (c *Cache) Install(state *schema.State, effects *schema.Effects, now int64) {
	m := c.memory.Load()
	m.exclusive(func() {
		if m.posts.worn() {
			c.Reset(state)
			m.stamps = nil // reads still in the old memory cache nothing more
			return
		}
		m.state.Store(state)
		for i := range effects.Users {
			m.installUser(&effects.Users[i])
		}
		for i := range effects.Posts {
			m.installPost(&effects.Posts[i], now)
		}
		for i := range effects.Views {
			m.installViews(&effects.Views[i])
		}
		for _, a := range effects.Alterations {
			if m.alterations.add(a, state.Seq); a.Kind != schema.ChangeEdit {
				m.lastAltered = state.Seq
			}
		}
		for _, reload := range effects.Reloads {
			m.stamp(stampChangeLog, uint64(reload.Feed))
		}
		for _, post := range effects.Recounted {
			m.stamp(stampCounts, post)
			m.recounts.add(post)
			if r := m.posts.find(post, 0); r != nil {
				r.counts, r.engagement = 0, 0
				m.posts.wipeSummary(r)
			}
		}
	})
	m.trim()
}

func (m *memory) installUser(e *schema.UserEffect) {
	if e.Kind == schema.Erased {
		m.lastErasure = m.state.Load().Seq
		m.erasures.add(schema.Alteration{Account: e.ID}, m.lastErasure)
	}
	r := m.readerOf(e.ID)
	if r == nil {
		return
	}
	switch e.Kind {
	case schema.SourcesAdded, schema.SourcesRemoved:
		r.stale |= StaleGroups // one may be tied to a post for followers
		m.editFollows(r, e.IDs, e.Kind == schema.SourcesAdded)
	case schema.FiltersEdited:
		if len(e.IDs) == 0 || len(r.refiltered) >= MaxEditedFollows {
			r.stale |= StaleFilters
		} else {
			r.stale, r.refiltered = r.stale|StaleInbox|StaleGroups, append(r.refiltered, e.IDs...)
		}
	case schema.EngagementChanged:
		if r.stale |= StaleEngagement; e.Post != 0 {
			r.noteReaction(e.Post)
		}
	case schema.GroupsChanged:
		r.stale |= StaleGroups
	case schema.Notified:
		if r.stale |= StaleJoined; e.Late {
			r.stale |= StaleGroups
		}
	case schema.Erased:
		m.retire(r)
	case schema.ListsEdited:
		r.stale |= StaleSides
	case schema.Suspension:
	}
}

func (m *memory) installPost(e *schema.PostEffect, now int64) {
	p := e.Post
	var r *row
	if e.Kind != schema.ChangePost {
		m.stamp(stampPost, p.Seq)
		if r = m.posts.find(p.Seq, 0); r != nil {
			m.posts.wipeSummary(r)
			if r.content, r.Target, r.Other, r.Flags = 0, p.Target, p.Other, p.Flags|r.Flags&(isQueued|isDeleted); e.Kind == schema.ChangeDelete {
				r.Flags |= isDeleted
			}
		}
	}
	if p.Is(schema.IsRepost) {
		m.installRepost(&p.Item, e.Kind)
	}
	if e.Was != nil {
		schema.EachFeed(&e.Was.Item, e.Was.To, func(id uint32) { m.alterTail(id, func(t *Tail) { t.remove(p.Position) }) })
	}
	schema.EachFeed(&p.Item, p.To, func(id uint32) {
		if e.Logged {
			m.stamp(stampChangeLog, uint64(id))
		}
		if e.Altered {
			m.alterTail(id, func(t *Tail) { t.put(p.Item) })
		}
		if e.Altered || e.Kind == schema.ChangeEdit {
			return
		}
		m.stamp(stampTimeline, uint64(id))
		f := m.feeds.Get(id)
		if e.Rejudge && f != nil && f.followers.Len() > 0 {
			m.celebrities.add(notice{feed: id})
		}
		switch {
		case f == nil && e.Kind == schema.ChangePost: // nobody has read it lately
			m.delivered[m.delivery(0)].Add(1)
		case f == nil:
		case e.Kind == schema.ChangeDelete:
			m.changeKnownFeed(id, f, func(f *feed) { f.remove(p.Position) })
		default:
			if r == nil {
				r, m.scratch = m.intern(&p.Item), encoded.AppendContent(m.scratch[:0], p, MaxBodyBytes)
				r.content = m.keep(&m.bodies, m.scratch)
				m.keepTally(r, emptyTally)
			}
			m.changeKnownFeed(id, f, func(f *feed) { f.add(r.Item) })
			m.deliver(id, f, r, now)
		}
	})
}

// alterTail changes a feed's tail, if memory holds one.
func (m *memory) alterTail(id uint32, change func(*Tail)) {
	m.stamp(stampTimeline, uint64(id))
	if f := m.feeds.Get(id); f != nil {
		m.changeKnownFeed(id, f, func(f *feed) { change(&f.Tail) })
	}
}

const (
	// MaxEditedFollows bounds one hold of a lock. After a larger change the user's follows are loaded again.
	MaxEditedFollows = 512
	// maxBackfilled is how many newly followed feeds are merged into an inbox. For more, it is pulled again.
	maxBackfilled = 16
)

// editFollows applies a follow or an unfollow to an active reader.
func (m *memory) editFollows(r *Reader, feeds []uint32, add bool) {
	erasing := func(id uint32) bool { return m.state.Load().Erasing[id].Seq != 0 }
	if r.loading || len(feeds) > MaxEditedFollows || add && slices.ContainsFunc(feeds, erasing) {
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
	switch {
	case !add:
		r.stale |= StaleUnfollowed
	case len(r.added)+len(feeds) > maxBackfilled:
		r.stale |= StaleInbox
	default:
		r.stale, r.added = r.stale|StaleFollowed, append(r.added, feeds...)
	}
}
