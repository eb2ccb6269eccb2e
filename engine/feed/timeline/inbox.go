package timeline

import (
	"slices"

	"feedline/engine/feed/hot"
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/graph"
)

// Inbox is a read's hold on its reader.
type Inbox struct {
	// Reader is nil, or its lock is held.
	*hot.Reader
	// Inbox is the reader's home inbox or, if Side is set, that one's.
	*hot.Inbox
	Side *hot.Side
	// Active says that the reader stays in memory, so that their inbox is worth filling.
	Active bool

	s      *Session
	update hot.Update
	step   [postsPerStep]hot.Post
}

const (
	// postsPerStep is a page of the default size, and the entry after it.
	postsPerStep = 21
	// maxActivations ends a read's attempts to get an inbox, if writes keep retiring it.
	maxActivations = 3
	// droppedDivisor has a full inbox drop an eighth at once, since finding its new floor is a cache miss.
	droppedDivisor = 8
)

// Home makes the user the session's viewer, and their inbox current. It reports whether the user is known.
func (s *Session) Home(user []byte) bool {
	b := &s.Inbox
	for attempt := 1; ; attempt++ {
		mayStay := attempt < maxActivations && !s.Source.Passive
		if mayStay {
			b.Reader = s.Memory.Hold(user)
		}
		if b.Reader != nil {
			if s.Memory.Collect(b.Reader, &b.update); b.update.State == nil {
				b.release()
				continue
			}
		} else if a := schema.Accounts.Named(&s.Reader, user); a.ID == 0 {
			return false
		} else if !b.activate(&a, mayStay) {
			continue
		}
		b.SetLastRead(s.Now)
		b.refresh()
		s.forgoBodies()
		return true
	}
}

// activate makes and loads a reader, unless another read has just made one.
func (b *Inbox) activate(a *schema.Account, mayStay bool) bool {
	s := b.s
	r, asOf := s.Memory.Activate(a.Name, a.Incarnation, mayStay, s.Now)
	if r == nil {
		return false
	}
	b.Reader, s.State, s.grew, s.cold = r, asOf, true, true
	s.Source.coldReads <- struct{}{} // from here the read waits for no other reader's lock
	r.User.Generation = schema.Accounts.Get(&s.Reader, a.ID).Generation
	follows, changed := graph.Follows.Sources(&s.Reader, r.User)
	r.Changed = changed
	s.Memory.SetFollows(r, follows)
	s.Memory.Collect(r, &b.update)
	return true
}

func (b *Inbox) release() {
	if b.Reader != nil {
		b.s.Memory.Release(b.Reader, b.Active && b.s.grew, b.s.Err != nil)
		b.Reader, b.Inbox, b.Side = nil, nil, nil
	}
}

// refresh brings the inbox up to its update, and makes its reader the viewer.
func (b *Inbox) refresh() {
	s, u := b.s, &b.update
	b.Inbox, b.Side = &b.Home, nil
	if b.Active = u.State != nil; b.Active { // otherwise the read answers for when it loaded the follows
		s.State = u.State
	}
	if s.Now >= b.Filters.Expires || s.Now < b.Filters.Expired {
		u.Stale |= hot.StaleFilters
	}
	if u.Stale&hot.StaleEngagement != 0 {
		b.Affinities, b.HasReacted = nil, b.HasReacted && u.Stale&hot.StaleReacted == 0
	}
	if u.Stale&(hot.StaleGroups|hot.StaleFilters) != 0 {
		b.Groups = hot.Groups{}
	} else if u.Stale&hot.StaleJoined != 0 {
		b.Groups.Joined, b.Groups.Counted, b.Groups.Unseen = true, false, 0
	}
	if u.Stale&hot.StaleFilters != 0 {
		u.Refiltered = nil
	}
	if u.Stale&hot.StaleFilters != 0 || u.Refiltered != nil {
		b.Filters, s.grew = b.Filters.Refreshed(&s.Reader, b.User.ID, u.Refiltered), true
	}
	s.Viewer = Viewer{Incarnation: b.User, Follows: u.Follows, Sources: u.Follows, HasFollows: true, Filters: b.Filters, Named: true}
	if u.Stale&^(hot.StaleEngagement|hot.StaleReacted|hot.StaleGroups|hot.StaleJoined) != 0 || !b.Active {
		b.Sides, b.Epoch, s.grew = nil, 0, s.grew || b.Sides != nil
	}
	switch {
	case u.Stale&(hot.StaleInbox|hot.StaleFilters) != 0 || !b.Active || b.revealedBy(u):
		b.Forget()
		b.Involved = hot.Involved{}
	case b.Sparse != nil:
		b.refreshSparse()
	case u.CompleteFrom == schema.Top:
		b.Forget()
	case b.Floor.Below(u.CompleteFrom):
		b.Kept = b.Kept[:b.locate(u.CompleteFrom)]
		if b.Floor != schema.Top {
			b.Floor, b.Skipped = u.CompleteFrom, 0
		}
	}
	for i := range u.Arrivals {
		if it := &u.Arrivals[i]; !it.Below(b.Floor) && s.shows(it) {
			b.insert(it)
		}
	}
	if u.Stale&(hot.StaleFollowed|hot.StaleUnfollowed) != 0 {
		b.refollow(u.Followed)
	}
}

// locate returns how many kept posts are at or above a gap. If it meets one
// that has been evicted, it empties the inbox.
func (b *Inbox) locate(gap schema.Position) int {
	if gap == schema.Top {
		return 0
	}
	n, held := b.s.Memory.Locate(b.Kept, gap)
	if !held {
		b.Forget()
		return 0
	}
	return n
}

// insert adds an arrival in order, once: it may come by several feeds, or by the queue and then the ring.
func (b *Inbox) insert(it *schema.Item) {
	i := b.locate(it.Position)
	if b.Floor == schema.Top || i > 0 && b.Kept[i-1] == it.Handle {
		return
	}
	if len(b.Kept) == cap(b.Kept) && !b.grow(b.sparseRoom()) {
		stay := len(b.Kept) - max(1, len(b.Kept)/droppedDivisor)
		dropped, held := b.s.Memory.Item(b.Kept[stay])
		if !held {
			b.Forget()
			return
		}
		if b.Kept, b.Floor = b.Kept[:stay], dropped.GapAbove(); i > stay {
			return
		}
	}
	b.Kept = slices.Insert(b.Kept, i, it.Handle)
}

// grow makes room for more kept posts, up to a size, and reports whether it could.
func (b *Inbox) grow(size int) bool {
	if len(b.Kept) >= size {
		return false
	}
	if len(b.Kept) == cap(b.Kept) {
		b.Kept, b.s.grew = append(make([]schema.Handle, 0, min(2*len(b.Kept), size)), b.Kept...), true
	}
	return true
}

// Extend adds a pulled post at the bottom of the inbox, and reports whether it fitted.
func (b *Inbox) Extend(it *schema.Item) bool {
	if it.Handle == 0 || !b.grow(max(b.s.Source.Memory.InboxSize, b.sparseRoom())) {
		b.Floor = it.GapAbove()
		return false
	}
	b.Kept, b.Floor = append(b.Kept, it.Handle), it.Position
	return true
}

// Walk visits the reader's timeline from a gap, and if descending down to
// another: through the inbox as far as that is complete, and by pull beyond.
func (b *Inbox) Walk(from, until schema.Position, way record.Direction, visit func(*hot.Post) bool) {
	s := b.s
	if b.Active && way == record.Ascending && from.Below(b.Floor) && len(b.Kept) < min(hot.MinDepth, cap(b.Kept)) {
		left := hot.MinDepth // a reader who only polls would otherwise never fill an inbox
		b.Walk(schema.Top, from, record.Descending, func(*hot.Post) bool { left--; return left > 0 })
		s.skipped = 0
	}
	done := false
	if !from.Below(b.Floor) {
		from, done = b.walkKept(from, until, way, visit)
	}
	if !s.Source.Passive {
		s.Memory.CountRead(done)
	}
	if done {
		return
	}
	extending, counted := b.Active && way == record.Descending && from == b.Floor, s.skipped
	ended := s.WalkSources(from, until, way, func(p *hot.Post) bool {
		if extending {
			b.PassOver(s.skipped - counted)
			extending = b.Extend(&p.Item)
		}
		more := visit(p)
		counted = s.skipped
		return more
	})
	switch last, cut := s.Cut(); {
	case !extending:
		return
	case ended:
		b.Floor = until
	case cut:
		b.Floor = last
	}
	b.PassOver(s.skipped - counted)
}

// walkKept returns whether the walk is done and, if not, the gap from which to pull.
func (b *Inbox) walkKept(from, until schema.Position, way record.Direction, visit func(*hot.Post) bool) (_ schema.Position, done bool) {
	start := b.locate(from)
	if b.Floor == schema.Top {
		return from, false
	}
	rest := b.Kept[start:]
	if way == record.Ascending {
		rest = b.Kept[:start]
	}
	whole := b.sift(rest, way, func(p *hot.Post) (keep, more bool) {
		if from = p.Position; way == record.Ascending {
			from = from.GapAbove()
		} else if done = from.Below(until); done {
			return true, false
		}
		keep = b.s.complete(p.Seq, p) && b.s.stillSees(p)
		done = keep && !visit(p)
		return keep, !done
	})
	if done || !whole {
		return from, done
	}
	return b.Floor, way == record.Ascending || !until.Below(b.Floor)
}

// sift visits some of the kept posts, and drops those that are not to be kept.
// If it meets one that has been evicted, it empties the inbox and reports false.
func (b *Inbox) sift(kept []schema.Handle, way record.Direction, visit func(*hot.Post) (keep, more bool)) bool {
	dropped := false
	for more := true; more && len(kept) > 0; {
		n := min(len(kept), postsPerStep)
		step, i, next := kept[:n], 0, 1
		if way == record.Ascending {
			step, kept, i, next = kept[len(kept)-n:], kept[:len(kept)-n], n-1, -1
		} else {
			kept = kept[n:]
		}
		for b.s.Memory.Posts(step, b.s.want, b.step[:]); more && i >= 0 && i < n; i += next {
			if b.step[i].Status == hot.Unknown {
				b.Forget()
				return false
			}
			var keep bool
			if keep, more = visit(&b.step[i]); !keep {
				step[i], dropped = 0, true
			}
		}
	}
	if dropped {
		b.Kept = slices.DeleteFunc(b.Kept, func(h schema.Handle) bool { return h == 0 })
	}
	return true
}
