package timeline

import (
	"cmp"
	"slices"

	"feedline/engine/feed/hot"
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/posting"
)

// Sieve is what a walk of one feed found for a viewer: the posts that it did not pass over. It only says where
// to look, and they are judged again at each walk. It lasts until the viewer's follows or filters change, which
// its keeper must watch for, or until an alteration may have revealed another post.
type Sieve struct {
	head, floor schema.Position   // it covers what had arrived by the one, down to the other
	posts       []schema.Position // newest first
	involved    hot.Involved      // the feed, and the accounts on which the verdicts on the rest depend
}

// minSieveSkips is about what one seek reads. A walk that passes over no more, or over fewer than it takes, needs no sieve.
const minSieveSkips = maxBatchItems

// Clone returns a copy, which may be shared.
func (sv *Sieve) Clone() *Sieve {
	return &Sieve{sv.head, sv.floor, slices.Clone(sv.posts), sv.involved}
}

// Bytes is the memory that its posts take.
func (sv *Sieve) Bytes() int64 { return 16 * int64(cap(sv.posts)) }

// add takes the next post down, unless the sieve is full.
func (sv *Sieve) add(at schema.Position) {
	if len(sv.posts) < MaxWindow {
		sv.posts = append(sv.posts, at)
	}
}

// feedWalk is one call of WalkFeed.
type feedWalk struct {
	s             *Session
	feeds         []uint32
	left, skipped int
	found         *Sieve
	visit         func(*hot.Post)
}

// WalkFeed visits the newest n posts of one feed that pass ScreenFrom. It goes by an
// earlier sieve, if it is given one. It fills in a new one, and reports whether that is worth keeping.
func (s *Session) WalkFeed(feed uint32, n int, earlier, found *Sieve, visit func(*hot.Post)) (keep bool) {
	if s.Viewer.Filters.Hidden.Has(feed) {
		return false
	}
	*found = Sieve{head: s.State.Head(), floor: schema.Bottom, posts: found.posts[:0]}
	found.involved.Add(feed)
	w := feedWalk{s: s, feeds: []uint32{feed}, left: n, found: found, visit: visit}
	if known, lasts := s.sifted(feed, earlier); !lasts {
		w.pull(schema.Top, schema.Bottom)
	} else if w.pull(schema.Top, earlier.head.GapAbove()); w.left > 0 {
		found.involved.Join(&earlier.involved)
		found.floor, keep = earlier.floor, true
		if w.revisit(known); w.left > 0 && earlier.floor != schema.Bottom {
			w.pull(earlier.floor, schema.Bottom)
		}
	}
	if len(found.posts) == MaxWindow {
		found.floor = found.posts[MaxWindow-1]
	}
	return (keep || w.skipped > max(minSieveSkips, n)) && s.Err == nil && s.guesses == 0
}

// sifted returns a sieve's posts with those that have been backdated among them since, or false if it has not lasted.
func (s *Session) sifted(feed uint32, sv *Sieve) (posts []schema.Position, lasts bool) {
	if sv == nil || s.Memory.AlteredSince(sv.head.Seq, &sv.involved, s.Viewer.Filters.HasWords()) {
		return nil, false
	} else if !s.Memory.MayHaveChanges(feed, sv.head.Seq) {
		return sv.posts, true
	}
	var late []schema.Position
	scan := s.Scan()
	defer scan.Close()
	posting.Changes.Each(&scan, feed, sv.head.Seq, func(c posting.Change) bool {
		if c.Kind == schema.ChangePost && c.Item.Below(sv.head.GapAbove()) && !c.Item.Below(sv.floor) {
			late = append(late, c.Item.Position)
		}
		return len(late) < MaxWindow
	})
	posts = slices.Concat(sv.posts, late)
	slices.SortFunc(posts, func(a, b schema.Position) int { return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(b.Seq, a.Seq)) })
	return posts, len(late) < MaxWindow && sv.head.Seq >= s.State.Pruned
}

func (w *feedWalk) pull(from, until schema.Position) {
	m := &w.s.Merge
	if until == schema.Bottom { // what has come since a sieve is mostly little
		m.expect(w.left)
		defer m.expect(0)
	}
	m.Start(from, until, record.Descending).AddFeeds(w.feeds...)
	w.found.floor = until
	m.Walk(w.passes, func(p *hot.Post) bool {
		if w.take(p); w.left == 0 {
			w.found.floor = p.Position
		}
		return w.left > 0
	})
}

// revisit goes through an earlier sieve's posts. Those that it does not need stay in the new one.
func (w *feedWalk) revisit(known []schema.Position) {
	var p hot.Post
	for _, at := range known {
		switch s := w.s; {
		case at.Seq > s.State.Seq: // a later read has found it
		case w.left == 0:
			w.found.add(at)
		case s.Open(at.Seq, 0, &p) && w.passes(&p.Item) && s.stillSees(&p):
			w.take(&p)
		}
	}
}

func (w *feedWalk) take(p *hot.Post) {
	w.left--
	w.visit(p)
}

func (w *feedWalk) passes(it *schema.Item) bool {
	s, involved := w.s, &w.found.involved
	verdict := s.ScreenFrom(w.feeds, it)
	if verdict == Shown {
		w.found.add(it.Position)
		return true
	}
	// A change to one of the feed's own posts is an alteration of the feed. Only these verdicts depend on other accounts.
	if w.skipped++; s.Viewer.hides(it) {
		return false
	} else if it.Is(schema.IsRepost) {
		involved.Add(it.Other)
	} else if verdict == Removed || verdict == Private && !it.Is(schema.Restricted&^schema.Inherits) {
		involved.Add(it.Author)
	}
	if verdict == Private {
		s.involveSetter(&s.subject, involved)
	}
	return false
}
