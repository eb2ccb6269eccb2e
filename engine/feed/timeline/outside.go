package timeline

import (
	"slices"

	"feedline/engine/feed/schema"
)

// ScreenFrom is Screen for a post that is drawn from one of some feeds, whether or not the viewer follows them.
// All of the viewer's filters apply, but not the rule for replies, which asks whom they follow.
func (s *Session) ScreenFrom(feeds []uint32, it *schema.Item) Verdict {
	sub, verdict := s.filter(it)
	drawn := func(feed uint32) bool { return slices.Contains(feeds, feed) && !s.Viewer.Filters.Hidden.Has(feed) }
	switch {
	case verdict != Shown:
		return verdict
	case it.Is(schema.IsRepost) && !drawn(it.Author),
		!it.Is(schema.IsRepost) && (sub.Is(schema.IsOnly) || !drawn(it.Author)) && !slices.ContainsFunc(sub.tags.To, drawn):
		return Unfollowed
	case !s.inAudience(it, sub):
		return Private
	case !s.Viewer.Labels.pass(&sub.tags):
		return Unlabelled
	}
	return Shown
}

// SamePeriod reports whether two copies of a post lie in one of its periods, so that the later is a duplicate.
func (s *Session) SamePeriod(post uint64, a, b schema.Position) bool {
	var original schema.Item
	return s.load(post, 0, &original) == nil || periodStart(&original, &schema.Item{Position: a}) == periodStart(&original, &schema.Item{Position: b})
}
