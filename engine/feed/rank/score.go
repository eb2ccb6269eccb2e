package rank

import (
	"maps"
	"math"
	"slices"
	"sync"

	"feedline/engine/feed/hot"
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/timeline"
)

// scorer is the memory for scoring one window.
type scorer struct {
	ranked               []candidate
	engagement, affinity boosts
}

var scorers = sync.Pool{New: func() any { return new(scorer) }}

// score returns the timeline's newest entries with their scores.
func (sc *scorer) score(s *timeline.Session, q *Query) []candidate {
	ranked := sc.ranked[:0]
	perMs := 1 / (q.HalfLifeSeconds * 1000)
	sc.engagement.setWeight(q.Engagement)
	sc.affinity.setWeight(q.Affinity)
	own := loadAffinities(s)
	s.Inbox.Walk(schema.Top, schema.Bottom, record.Descending, func(p *hot.Post) bool {
		sum, score := uint64(p.Engagement)-1, 0.0
		if p.Engagement == 0 {
			t := s.Tally(p)
			sum, score = t.Sum(), t.LogPrediction()
		}
		if len(ranked) > 0 {
			score -= float64(ranked[0].Time-p.Time) * perMs
		}
		score = score + sc.engagement.of(sum) + sc.affinity.of(affinity(own, p.Author))
		ranked = append(ranked, candidate{score, p.Position, p.Author, p.Handle})
		return len(ranked) < q.Window
	})
	sc.ranked = ranked
	return ranked
}

// boosts remembers, for the small counts that most are, what a count adds to a score.
type boosts struct {
	weight float64
	known  [256]float64
}

func (b *boosts) setWeight(weight float64) {
	if b.weight != weight {
		*b = boosts{weight: weight}
	}
}

func (b *boosts) of(count uint64) float64 {
	small := count < uint64(len(b.known))
	if count == 0 || small && b.known[count] != 0 {
		return b.known[count]
	}
	boost := math.Log2(1 + b.weight*math.Log1p(float64(count)))
	if small {
		b.known[count] = boost
	}
	return boost
}

func loadAffinities(s *timeline.Session) *hot.Affinities {
	if s.Inbox.Affinities == nil {
		counts := schema.Affinities.Of(&s.Reader, s.Viewer.Incarnation)
		own := &hot.Affinities{Authors: slices.Sorted(maps.Keys(counts)), Counts: make([]uint32, len(counts))}
		for i, author := range own.Authors {
			own.Counts[i] = counts[author]
			own.Bits[author/64%4] |= 1 << (author % 64)
		}
		s.Inbox.Affinities = own
		s.Grew()
	}
	return s.Inbox.Affinities
}

// affinity counts the reader's engagement with an author.
func affinity(own *hot.Affinities, author uint32) uint64 {
	if own.Bits[author/64%4]&(1<<(author%64)) != 0 {
		if i, found := slices.BinarySearch(own.Authors, author); found {
			return uint64(own.Counts[i])
		}
	}
	return 0
}
