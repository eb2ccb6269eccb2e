package timeline

import (
	"slices"

	"feedline/engine/feed/hot"
	"feedline/engine/feed/schema"
)

// EventOf returns what the viewer is told of a change in one of their sources, if anything. It opens
// the post in p for a post or an edit, unless p has it already. It goes by the post as it is now, since that is what is sent.
func (s *Session) EventOf(c *schema.Change, p *hot.Post) (_ schema.ChangeKind, told bool) {
	v := &s.Viewer
	switch c.Kind {
	case schema.ChangeReload, schema.ChangeStrangers:
		return schema.ChangeReload, c.Kind == schema.ChangeReload || c.Item.Author != v.ID && !v.Follows.Has(c.Item.Author)
	case schema.ChangeDelete:
		return c.Kind, s.mayHaveShown(c)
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

// mayHaveShown is as much of the rule as can be applied to a deleted post.
func (s *Session) mayHaveShown(c *schema.Change) bool {
	v, it := &s.Viewer, &c.Item
	if v.hides(it) || it.Is(schema.IsRepost) && v.Filters.RepostsMuted.Has(it.Author) || v.route(it, c.To, true) != Shown {
		return false
	}
	switch sight := s.sight(); {
	case c.Bound != nil:
		listGone := c.Bound.Is(schema.ForList) && schema.Marks.ErasedAt(&s.Reader, c.Bound.Author) > c.Bound.Seq
		return listGone || it.Author == v.ID || slices.Contains(c.Between, v.ID) || sight.InAudience(&s.Reader, &c.Bound.Item, &c.Bound.Tags)
	case !it.Is(schema.Restricted), it.Is(schema.Inherits): // it was public
		return true
	case it.Is(schema.ForList) && schema.Marks.ErasedAt(&s.Reader, it.Author) > it.Seq: // so has the list
		return false
	default:
		return sight.InAudience(&s.Reader, it, &c.Tags)
	}
}
