package timeline

import (
	"slices"

	"feedline/engine/feed/idset"
	"feedline/engine/feed/schema"
)

// Viewer is whose eyes a read uses.
type Viewer struct {
	User    schema.Incarnation
	Sources idset.Set
	Filters *schema.Filters
	// Named is whether there is a reader at all, even an unknown one.
	Named bool
}

// ViewAs makes a user the viewer of something other than their timeline. Only
// one with many mutes and blocks becomes active, so that memory keeps those.
func (s *Session) ViewAs(user []byte) schema.Account {
	a := schema.Accounts.Named(&s.Reader, user)
	if s.Inbox.Reader != nil || a.Mutes+a.Blocks+a.Blockers > schema.FewFilters && s.Home(user) {
		return schema.Accounts.Get(&s.Reader, a.ID)
	}
	s.Viewer = Viewer{User: a.Incarnation, Filters: schema.LoadFilters(&s.Reader, &a, s.Now), Named: true}
	return a
}

// Verdict is why a live post is not in a timeline, or that it is.
type Verdict int

// The verdicts, in the order in which they are tried.
const (
	Hidden Verdict = iota
	RepostsMuted
	Unfollowed
	Reply
	Duplicate
	Shown
)

func (v *Viewer) isSource(feed uint32) bool {
	return v.Sources.Has(feed) && !v.Filters.Hidden.Has(feed)
}

// Hides reports whether the item's author or, for a repost, its origin is hidden.
func (v *Viewer) Hides(it *schema.Item) bool { return Involves(&v.Filters.Hidden, it) }

// Involves reports whether the item's author or, for a repost, its origin is one of some accounts.
func Involves(accounts *idset.Set, it *schema.Item) bool {
	return accounts.Len() > 0 && (accounts.Has(it.Author) || it.Is(schema.IsRepost) && accounts.Has(it.Other))
}

// Screen is the part of the visibility rule that looks at one post alone.
// delivered says that it came by one of the viewer's follows, which saves looking that up.
func (v *Viewer) Screen(it *schema.Item, to []uint32, delivered bool) Verdict {
	switch {
	case v.Hides(it):
		return Hidden
	case it.Is(schema.IsRepost) && v.Filters.RepostsMuted.Has(it.Author):
		return RepostsMuted
	case slices.ContainsFunc(to, v.isSource):
		return Shown
	case it.Is(schema.IsOnly), (len(to) > 0 || !delivered) && !v.Sources.Has(it.Author):
		return Unfollowed
	case it.Is(schema.IsReply) && it.Other != v.User.ID && it.Other != it.Author && !v.isSource(it.Other):
		return Reply
	}
	return Shown
}

// Judge is the visibility rule. Pages, badges, change events, live updates and FEXPLAIN all use it.
func (s *Session) Judge(it *schema.Item, to []uint32, delivered bool) Verdict {
	v := s.Viewer.Screen(it, to, delivered)
	if v == Shown && it.Is(schema.IsRepost) && s.duplicates(it) {
		v = Duplicate
	}
	if v != Shown && s.Inbox.Reader != nil {
		s.Inbox.notePassed(it, v)
	}
	return v
}

// shows judges a post that came by one of the viewer's sources.
func (s *Session) shows(it *schema.Item) bool {
	return !s.Viewer.Hides(it) && s.Judge(it, s.ToOf(it), true) == Shown // the first spares loading TO feeds
}

// Concerns reports whether the viewer is told of a change in one of their sources.
func (s *Session) Concerns(c *schema.Change) bool {
	if c.Kind == schema.ChangeDelete { // it can no longer be compared with its copies
		return s.Viewer.Screen(&c.Item, c.To, true) == Shown
	}
	return s.Judge(&c.Item, c.To, true) == Shown
}

// InAudience reports whether the viewer may be shown a post outside a timeline:
// it is not ONLY, or they wrote it, or they follow one of its feeds.
func (s *Session) InAudience(it *schema.Item) bool {
	user := s.Viewer.User
	return !it.Is(schema.IsOnly) || it.Author == user.ID || user.ID != 0 && slices.ContainsFunc(s.ToOf(it), func(feed uint32) bool {
		return schema.Follows.Has(&s.Reader, new(schema.Accounts.Get(&s.Reader, user.ID)), feed)
	})
}
