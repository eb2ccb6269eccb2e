package timeline

import (
	"slices"

	"feedline/engine/feed/hot"
	"feedline/engine/feed/record"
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

// WalkFeed visits the newest n posts of one feed that pass ScreenFrom.
func (s *Session) WalkFeed(feed uint32, n int, visit func(*hot.Post)) {
	if s.Viewer.Filters.Hidden.Has(feed) {
		return
	}
	feeds := []uint32{feed}
	s.Merge.expect(n)
	defer s.Merge.expect(0)
	s.Merge.Start(schema.Top, schema.Bottom, record.Descending).AddFeeds(feed)
	s.Merge.Walk(func(it *schema.Item) bool { return s.ScreenFrom(feeds, it) == Shown }, func(p *hot.Post) bool {
		visit(p)
		n--
		return n > 0
	})
}

// SamePeriod reports whether two copies of a post lie in one of its periods, so that the later is a duplicate.
func (s *Session) SamePeriod(post uint64, a, b schema.Position) bool {
	var original schema.Item
	return s.load(post, 0, &original) == nil || periodStart(&original, &schema.Item{Position: a}) == periodStart(&original, &schema.Item{Position: b})
}
