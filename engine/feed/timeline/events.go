package timeline

import (
	"slices"

	"feedline/engine/feed/hot"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/posting"
)

// EventOf returns what the viewer is told of a change in one of their sources, if anything. It opens
// the post in p for a post or an edit, unless p has it already. It goes by the post as it is now, since that is what is sent.
func (s *Session) EventOf(c *posting.Change, p *hot.Post) (_ schema.ChangeKind, told bool) {
	v := &s.Viewer
	switch c.Kind {
	case schema.ChangeReload, schema.ChangeStrangers:
		return schema.ChangeReload, c.Kind == schema.ChangeReload || c.Item.Author != v.ID && !v.Follows.Has(c.Item.Author)
	case schema.ChangeDelete:
		return s.deleteEvent(c)
	case schema.ChangePost, schema.ChangeEdit:
	}
	if v.hides(&c.Item) {
		return c.Kind, false
	} else if p.Seq != c.Item.Seq && !s.Open(c.Item.Seq, 0, p) {
		p.Seq, p.Status = c.Item.Seq, hot.Deleted
	}
	if p.Status == hot.Deleted {
		return c.Kind, false
	}
	verdict := s.Judge(&p.Item, true)
	if verdict == Filtered && c.Kind == schema.ChangeEdit && v.Filters.HasWords() {
		return schema.ChangeDelete, s.MaySee(&p.Item) && v.route(&c.Item, c.To, true) == Shown
	}
	return c.Kind, verdict == Shown
}

// reaches is the part of the rule that goes by the viewer's sources and mutes alone.
func (v *Viewer) reaches(c *posting.Change) bool {
	it := &c.Item
	return !v.hides(it) && (!it.Is(schema.IsRepost) || !v.Filters.RepostsMuted.Has(it.Author)) && v.route(it, c.To, true) == Shown
}

// deleteEvent names a deleted post only to its audience. An erasure takes the lists and followers that an
// audience goes by, and frees the name for someone else, so whoever might then have had the post reloads.
func (s *Session) deleteEvent(c *posting.Change) (_ schema.ChangeKind, told bool) {
	v, it := &s.Viewer, &c.Item
	if !v.reaches(c) {
		return c.Kind, false
	}
	erasedSince := func(account uint32, seq uint64) bool { return schema.Marks.ErasedAt(&s.Reader, account) > seq }
	authorErased := erasedSince(it.Author, it.Seq)
	if authorErased && !slices.ContainsFunc(c.To, v.isSource) { // the erasure has had the author's followers reload
		return c.Kind, false
	}
	setter, tags := it, &c.Tags
	if c.Bound != nil {
		setter, tags = &c.Bound.Item, &c.Bound.Tags
	} else if !it.Is(schema.Restricted) || it.Is(schema.Inherits) { // it was public
		return c.Kind, true
	}
	if authorErased || erasedSince(setter.Author, max(setter.Seq, it.Seq)) {
		return schema.ChangeReload, true
	}
	sight, between := s.sight(), slices.Contains(c.Between, v.ID) && !erasedSince(v.ID, it.Seq) && !setter.Is(schema.TakenDown)
	return c.Kind, it.Author == v.ID || between || sight.InAudience(&s.Reader, setter, tags)
}
