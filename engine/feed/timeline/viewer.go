package timeline

import (
	"feedline/engine/feed/idset"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/graph"
)

// Viewer is whose eyes a read uses.
type Viewer struct {
	schema.Incarnation
	// Follows is known only to those who read a timeline. Sources is the same, or a list's members.
	Follows, Sources idset.Set
	HasFollows       bool
	Filters          *graph.Filters
	Labels           *Labels
	// Named is whether there is a reader at all, even an unknown one.
	Named bool
}

// Labels narrows a read to the posts with any of some labels, and none of some others.
type Labels struct{ With, Without [][]byte }

func (l *Labels) pass(t *schema.Tags) bool {
	return l == nil || (len(l.With) == 0 || t.HasLabel(l.With)) && !t.HasLabel(l.Without)
}

// ViewAs makes a user, or with nil the public, the viewer of something other than a timeline.
// Only one with many filters becomes active, so that memory keeps those.
func (s *Session) ViewAs(user []byte) schema.Account {
	if user == nil {
		return schema.Account{}
	}
	a := schema.Accounts.Named(&s.Reader, user)
	filters := a.Mutes + a.Blocks + a.Blockers + a.Keywords
	if s.Inbox.Reader != nil || (filters > graph.FewFilters || filters > 0 && s.Memory.IsActive(user)) && s.Home(user) {
		return schema.Accounts.Get(&s.Reader, a.ID)
	}
	s.Viewer = Viewer{Incarnation: a.Incarnation, Filters: graph.LoadFilters(&s.Reader, &a), Named: true}
	return a
}

func (s *Session) sight() graph.Sight {
	sight := graph.Sight{ID: s.Viewer.ID, Blocked: &s.Viewer.Filters.Blocked}
	if s.Viewer.HasFollows {
		sight.Following = &s.Viewer.Follows
	}
	return sight
}

func (v *Viewer) isSource(feed uint32) bool {
	return v.Sources.Has(feed) && !v.Filters.Hidden.Has(feed)
}

func (v *Viewer) hides(it *schema.Item) bool { return involves(&v.Filters.Hidden, it) }

// involves reports whether the item's author or, for a repost, its origin is one of some accounts.
func involves(accounts *idset.Set, it *schema.Item) bool {
	return accounts.Len() > 0 && (accounts.Has(it.Author) || it.Is(schema.IsRepost) && accounts.Has(it.Other))
}

// Shuns reports whether an account is left out of the lists of names that the viewer gets.
func (s *Session) Shuns(account uint32) bool {
	return s.Viewer.Filters.Hidden.Has(account) || s.State.Suspended().Has(account)
}
