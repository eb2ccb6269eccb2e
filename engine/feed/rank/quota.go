package rank

import (
	"slices"

	"feedline/engine/feed/hot"
	"feedline/engine/feed/schema"
)

// Spread is how many entries of a page may have one author, and how many one TO feed. 0 is no limit.
type Spread struct{ PerAuthor, PerFeed int }

// quota holds one page to a spread.
type quota struct {
	Spread
	authors, feeds map[uint32]int
	tags           schema.Tags
}

func (q *quota) authorIsFull(author uint32) bool {
	return q.PerAuthor > 0 && q.authors[author] == q.PerAuthor
}

// take counts an open post, unless one of its feeds is full. A repost has those of its original.
func (q *quota) take(p *hot.Post) bool {
	if q.PerFeed > 0 {
		p.Shown.Tags(&q.tags)
		if slices.ContainsFunc(q.tags.To, func(feed uint32) bool { return q.feeds[feed] == q.PerFeed }) {
			return false
		}
		for _, feed := range q.tags.To {
			count(&q.feeds, feed)
		}
	}
	if q.PerAuthor > 0 {
		count(&q.authors, p.Author)
	}
	return true
}

func count(counts *map[uint32]int, id uint32) {
	if *counts == nil {
		*counts = map[uint32]int{}
	}
	(*counts)[id]++
}
