package timeline

import (
	"cmp"
	"slices"

	"feedline/engine/feed/hot"
	"feedline/engine/feed/schema"
)

// Follows reports whether the viewer follows a feed.
func (s *Session) Follows(feed uint32) bool {
	if s.Viewer.HasFollows {
		return s.Viewer.Follows.Has(feed)
	}
	return (&schema.Sight{ID: s.Viewer.ID}).Follows(&s.Reader, feed)
}

// Content returns a stored post's, or nil.
func (s *Session) Content(seq uint64, hint schema.Handle) hot.Content {
	return s.load(seq, hint, &schema.Item{})
}

// fewTallies is how many are quicker to look up, which the row cache may answer, than to seek.
const fewTallies = 8

// LoadTallies fills in each nil among the tallies of some posts' subjects.
func (s *Session) LoadTallies(posts []hot.Brief, tallies []hot.Tally) {
	var lacking []int
	for i := range posts {
		if tallies[i] == nil {
			lacking = append(lacking, i)
		}
	}
	slices.SortFunc(lacking, func(a, b int) int { return cmp.Compare(posts[a].Subject, posts[b].Subject) })
	scan := s.Scan()
	defer scan.Close()
	for _, i := range lacking {
		if p := &posts[i]; len(lacking) <= fewTallies {
			tallies[i] = s.keepTally(p.Subject, p.SubjectHandle, schema.Counts.Get(&s.Reader, p.Subject))
		} else {
			tallies[i] = s.keepTally(p.Subject, p.SubjectHandle, schema.Counts.Scan(&scan, p.Subject))
		}
	}
}
