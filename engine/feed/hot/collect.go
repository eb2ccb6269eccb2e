package hot

import (
	"slices"

	"feedline/engine/feed/idset"
	"feedline/engine/feed/ring"
	"feedline/engine/feed/schema"
)

// Staleness says what writes have outdated since a reader's last read.
type Staleness uint16

// What can be stale.
const (
	StaleInbox Staleness = 1 << iota
	StaleFollowed
	StaleUnfollowed
	StaleFilters
	StaleEngagement
	StaleReacted
	StaleGroups
	StaleJoined // a lesser StaleGroups: they have only gained actors
	StaleSides
)

// Update is all that has happened to a reader since their last read.
type Update struct {
	// State is nil for a reader who is not active, whose follows no write has kept current.
	State   *schema.State
	Follows idset.Set
	Stale   Staleness
	// Followed is the feeds that are new, and Refiltered the accounts whose mutes or blocks, either way, have changed.
	Followed, Refiltered []uint32

	// Arrivals is the posts that have been delivered, unjudged, in no order and perhaps repeated.
	Arrivals []schema.Item
	// CompleteFrom is the gap above which no arrival is missing: the bottom if none is, and the top if any may be.
	CompleteFrom schema.Position

	handles []schema.Handle
}

// noticesPerSource is where merging the celebrity log costs more than a pull.
const noticesPerSource = 4

// Collect takes a held reader's update in one hold of the lock. It reuses u's memory.
func (v View) Collect(r *Reader, u *Update) {
	m := v.m
	for !v.collectUnlessErased(r, u) {
		// The sweep would take erased accounts out in time, but an erasure must show at once.
		// A reader who has followed one of them again has been retired.
		m.exclusive(func() {
			if ids := m.erasedSources(r); !r.retired {
				m.editFollows(r, ids, false)
				r.loadedAt = m.state.Load().Seq
			}
		})
	}
}

func (v View) collectUnlessErased(r *Reader, u *Update) bool {
	v.stripe.RLock()
	defer v.stripe.RUnlock()
	m := v.m
	if !r.retired && r.loadedAt < m.lastErasure {
		if len(m.erasedSources(r)) > 0 {
			return false
		}
		r.loadedAt = m.state.Load().Seq
	}
	if r.altered != m.alterations.next && m.altered(r) {
		r.stale |= StaleInbox
	}
	u.State, u.Follows, u.Stale, u.Followed, u.Refiltered = nil, r.follows, r.stale, nil, nil
	if r.stale != 0 {
		u.Followed, u.Refiltered = r.added, r.refiltered
		for _, post := range r.reacted {
			r.Reacted.Add(post)
		}
		r.stale, r.added, r.refiltered, r.reacted = 0, nil, nil, [2]uint64{}
	}
	if u.Arrivals, u.CompleteFrom = u.Arrivals[:0], schema.Top; !r.retired {
		u.State, u.CompleteFrom = m.state.Load(), m.collectArrivals(r, u)
	}
	return true
}

// erasedSources returns the reader's follows that have been erased, and notes what else the erasures change.
func (m *memory) erasedSources(r *Reader) (ids []uint32) {
	for id, e := range m.state.Load().Erasing {
		if e.Seq > r.loadedAt && r.follows.Has(id) {
			ids, r.Changed = append(ids, id), max(r.Changed, e.Seq)
		}
	}
	// A mention of a hidden account hides a post only until the account is erased.
	if hidden := &r.Filters.Hidden; hidden.Len() > 0 && m.erasures.mayHave(r.loadedAt, func(a schema.Alteration) bool { return hidden.Has(a.Account) }) {
		r.stale |= StaleFilters
	}
	return ids
}

// collectArrivals returns the gap above which they are complete.
func (m *memory) collectArrivals(r *Reader, u *Update) schema.Position {
	var overflowed bool
	u.handles, overflowed = m.rings.Drain(r.slot, u.handles[:0])
	pushed := len(u.handles)
	celebrities, queued := r.celebrities, max(r.queued, m.queue.first)
	r.celebrities, r.queued = m.celebrities.next, m.queue.next
	behind := m.celebrities.next - celebrities
	if r.Home.Floor == schema.Top || behind > celebrityLogSize || behind > uint64(ring.MaxSize+noticesPerSource*r.follows.Len()) {
		return schema.Top
	}
	for ; celebrities < m.celebrities.next; celebrities++ {
		if n := m.celebrities.notices[celebrities%celebrityLogSize]; r.follows.Has(n.feed) {
			u.handles = append(u.handles, n.post)
		}
	}
	for ; queued < m.queue.next; queued++ {
		if n := m.queue.at(queued); r.follows.Has(n.feed) {
			u.handles = append(u.handles, n.post)
		}
	}
	for _, h := range u.handles {
		row := m.posts.at(h)
		if row == nil {
			return schema.Top
		}
		u.Arrivals = append(u.Arrivals, row.Item)
	}
	if !overflowed {
		return schema.Bottom
	}
	// A post that was pushed as it arrived, in order, is above all that were pushed before it.
	if i := slices.IndexFunc(u.Arrivals[:pushed], func(it schema.Item) bool { return !it.Is(schema.IsBackdated | isQueued) }); i >= 0 {
		return u.Arrivals[i].Position
	}
	return schema.Top
}
