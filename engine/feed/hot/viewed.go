package hot

import (
	"slices"

	"feedline/engine/feed/schema"
)

// viewedSet is the posts that a reader has viewed, in order of sequence number. New posts come near its end and
// old ones leave near its start, so it has spare room at both. The memory lock guards it.
type viewedSet struct {
	room  []uint64
	start int
}

// maxEditedViews bounds one hold of the lock. After a larger change the reader's views are loaded again.
const maxEditedViews = 256

func (set *viewedSet) posts() []uint64 { return set.room[set.start:] }

func (set *viewedSet) bytes() int64 {
	if set == nil {
		return 0
	}
	return int64(extraBytes + 8*cap(set.room))
}

// newViewedSet copies posts, and leaves an eighth more room.
func newViewedSet(posts []uint64) *viewedSet {
	return &viewedSet{room: append(make([]uint64, 0, len(posts)+len(posts)/8+8), posts...)}
}

func (set *viewedSet) add(post uint64) {
	i, found := slices.BinarySearch(set.posts(), post)
	if found {
		return
	}
	if len(set.room) == cap(set.room) {
		*set = *newViewedSet(set.posts())
	}
	set.room = slices.Insert(set.room, set.start+i, post)
}

func (set *viewedSet) remove(post uint64) {
	posts := set.posts()
	if i, found := slices.BinarySearch(posts, post); found {
		copy(posts[1:], posts[:i])
		set.start++
	}
}

// installViews changes a reader's set in place. The read that loaded it may already have seen this write, which does no harm.
func (m *memory) installViews(e *schema.ViewEffect) {
	r := m.readerOf(e.User)
	if r == nil {
		return
	}
	if r.viewedAt = m.state.Load().Seq; r.viewed == nil {
		return
	}
	before := r.viewed.bytes()
	if len(e.Added) > maxEditedViews {
		r.viewed = nil
	} else {
		for _, post := range e.Added {
			r.viewed.add(post)
		}
		for _, post := range e.Dropped {
			r.viewed.remove(post)
		}
	}
	m.charge(useInboxes, r.viewed.bytes()-before)
}

// Viewed lends a held reader's viewed posts, sorted, and reports whether memory has them. use must be brief, and not use memory.
func (v View) Viewed(r *Reader, use func(sorted []uint64)) bool {
	v.stripe.RLock()
	defer v.stripe.RUnlock()
	if r.viewed != nil {
		use(r.viewed.posts())
	}
	return r.viewed != nil
}

// KeepViewed caches a copy of an active reader's viewed posts, which were read as of a state.
func (v View) KeepViewed(r *Reader, asOf *schema.State, sorted []uint64) {
	set := newViewedSet(sorted)
	v.m.exclusive(func() {
		if !r.retired && r.viewed == nil && r.viewedAt <= asOf.Seq {
			r.viewed = set
			v.m.charge(useInboxes, set.bytes())
		}
	})
}
