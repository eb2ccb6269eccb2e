package feed

import (
	"math"
	"slices"
	"unsafe"

	"feedline/engine/feed/idset"
)

// viewer is whose eyes a read uses.
type viewer struct {
	life    life
	sources idset.Set
	filters *filters
	// asked is whether there is a reader at all, even an unknown one.
	asked bool
}

// filters is a user's mutes and blocks, as they stand between two times. It is never changed.
type filters struct {
	hidden       idset.Set // muted, or blocked either way
	repostsMuted idset.Set
	blocked      idset.Set
	// The latest timed mute that has run out, and the first that will.
	expired, expires int64
	changed          uint64 // the latest erasure that lifted a block
}

var noFilters = &filters{expires: math.MaxInt64}

func (f *filters) bytes() int64 {
	if f == noFilters {
		return 0
	}
	return int64(int(unsafe.Sizeof(*f)) + f.hidden.Bytes() + f.repostsMuted.Bytes() + f.blocked.Bytes())
}

func (s *Session) loadFilters(a standing) *filters {
	if a.mutes == 0 && a.blocks == 0 && a.blockers == 0 {
		return noFilters
	}
	f := &filters{expires: math.MaxInt64}
	var muted, repostsMuted, blocked []uint32
	under := func(count int64, prefix record, visit func(rest, d *decoder) bool) {
		if count > 0 {
			s.under(prefix, visit)
		}
	}
	under(a.mutes, a.key(ownMutes), func(rest, d *decoder) bool {
		other, m := rest.u32(), d.mute()
		switch {
		case !m.holds(s.now):
			f.expired = max(f.expired, m.until)
			return true
		case m.repostsOnly:
			repostsMuted = append(repostsMuted, other)
		default:
			muted = append(muted, other)
		}
		if m.until != 0 {
			f.expires = min(f.expires, m.until)
		}
		return true
	})
	under(a.blocks, a.key(ownBlocks), func(rest, _ *decoder) bool {
		blocked = append(blocked, rest.u32())
		return true
	})
	under(a.blockers, blockersKey(a.id), func(rest, _ *decoder) bool {
		if blocker := rest.life(); s.state.ended(blocker) {
			f.changed = max(f.changed, s.state.erasing[blocker.id].seq)
		} else {
			blocked = append(blocked, blocker.id)
		}
		return true
	})
	f.hidden = idset.Of(sortedSet(append(muted, blocked...)))
	f.repostsMuted, f.blocked = idset.Of(repostsMuted), idset.Of(sortedSet(blocked))
	return f
}

// maxReloadedFilters is how many mutes and blocks are cheap enough to load for one read, or after one change.
const maxReloadedFilters = 64

// refreshFilters returns a user's filters after their mutes or blocks of some others, or by them, have changed.
func (s *Session) refreshFilters(old *filters, a standing, others []uint32) *filters {
	if len(others) == 0 || old.hidden.Len()+old.repostsMuted.Len() <= maxReloadedFilters*len(others) {
		return s.loadFilters(a)
	}
	f := *old
	f.hidden, f.repostsMuted, f.blocked = old.hidden.Clone(), old.repostsMuted.Clone(), old.blocked.Clone()
	for _, id := range others {
		other := s.standing(id)
		m, muted := s.storedMute(a.life, id)
		if muted && m.until != 0 && !m.holds(s.now) {
			return s.loadFilters(a)
		}
		if m.until != 0 {
			f.expires = min(f.expires, m.until)
		}
		blocked := s.has(a.key(ownBlocks).u32(id)) || s.has(other.key(ownBlocks).u32(a.id))
		f.blocked.Put(id, blocked)
		f.hidden.Put(id, blocked || muted && !m.repostsOnly)
		f.repostsMuted.Put(id, muted && m.repostsOnly)
	}
	return &f
}

// viewAs makes a user the viewer of something other than their timeline. Only
// one with many mutes and blocks becomes active, so that memory keeps those.
func (s *Session) viewAs(user []byte) standing {
	a := s.find(user)
	if s.held != nil || a.mutes+a.blocks+a.blockers > maxReloadedFilters && s.home(user) {
		return s.standing(a.id)
	}
	s.viewer = viewer{life: a.life, filters: s.loadFilters(a), asked: true}
	return a
}

// verdict is why a live post is not in a timeline, or that it is.
type verdict int

const (
	verdictHidden verdict = iota
	verdictRepostsMuted
	verdictUnfollowed
	verdictReply
	verdictDuplicate
	verdictShown
)

func (v *viewer) isSource(feed uint32) bool {
	return v.sources.Has(feed) && !v.filters.hidden.Has(feed)
}

// hides reports whether the item's author or, for a repost, its origin is hidden.
func (v *viewer) hides(it *item) bool { return involves(&v.filters.hidden, it) }

func involves(accounts *idset.Set, it *item) bool {
	return accounts.Len() > 0 && (accounts.Has(it.author) || it.is(isRepost) && accounts.Has(it.other))
}

// screen is the part of the visibility rule that looks at one post alone.
// delivered says that it came by one of the viewer's follows, which saves looking that up.
func (v *viewer) screen(it *item, to []uint32, delivered bool) verdict {
	switch {
	case v.hides(it):
		return verdictHidden
	case it.is(isRepost) && v.filters.repostsMuted.Has(it.author):
		return verdictRepostsMuted
	case slices.ContainsFunc(to, v.isSource):
		return verdictShown
	case it.is(isOnly), (len(to) > 0 || !delivered) && !v.sources.Has(it.author):
		return verdictUnfollowed
	case it.is(isReply) && it.other != v.life.id && it.other != it.author && !v.isSource(it.other):
		return verdictReply
	}
	return verdictShown
}

// judge is the visibility rule. Pages, badges, change events, live updates and FEXPLAIN all use it.
func (s *Session) judge(it *item, to []uint32, delivered bool) verdict {
	v := s.viewer.screen(it, to, delivered)
	if v == verdictShown && it.is(isRepost) && s.duplicates(it) {
		v = verdictDuplicate
	}
	if v != verdictShown && s.held != nil {
		s.held.passed.note(it, v)
	}
	return v
}

// shows judges a post that came by one of the viewer's sources.
func (s *Session) shows(it *item) bool {
	return !s.viewer.hides(it) && s.judge(it, s.toOf(it), true) == verdictShown // the first spares loading TO feeds
}

// toOf returns a post's TO feeds, valid until the next call.
func (s *Session) toOf(it *item) []uint32 {
	if !it.is(hasTo) {
		return nil
	}
	var loaded item
	s.audience = s.audience[:0]
	if c := s.load(it.seq, it.handle, &loaded); c != nil {
		s.audience = c.to(s.audience)
	}
	return s.audience
}

// inAudience reports whether the viewer may be shown a post outside a timeline:
// it is not ONLY, or they wrote it, or they follow one of its feeds.
func (s *Session) inAudience(it *item) bool {
	user := s.viewer.life
	return !it.is(isOnly) || it.author == user.id ||
		user.id != 0 && slices.ContainsFunc(s.toOf(it), func(feed uint32) bool { return s.follows(user, s.standing(feed).life) })
}
