package timeline

import (
	"feedline/engine/feed/encoded"
	"feedline/engine/feed/hot"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/engagement"
	"feedline/engine/feed/schema/graph"
)

// Follows reports whether the viewer follows a feed.
func (s *Session) Follows(feed uint32) bool {
	if s.Viewer.HasFollows {
		return s.Viewer.Follows.Has(feed)
	}
	return (&graph.Sight{ID: s.Viewer.ID}).Follows(&s.Reader, feed)
}

// Content returns a stored post's, or nil.
func (s *Session) Content(seq uint64, hint schema.Handle) encoded.Content {
	return s.load(seq, hint, &schema.Item{})
}

// LoadTallies fills in each nil among the tallies of some posts' subjects.
func (s *Session) LoadTallies(posts []hot.Brief, tallies []encoded.Tally) {
	for i := range posts {
		if p := &posts[i]; tallies[i] == nil {
			tallies[i] = s.keepTally(p.Subject, p.SubjectHandle, engagement.Counts.Get(&s.Reader, p.Subject))
		}
	}
}
