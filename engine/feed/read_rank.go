package feed

import (
	"math"

	"feedline/engine/refusal"
)

// RankQuery asks for a page of a ranked timeline. With a cursor, the window and the weights are the first page's.
type RankQuery struct {
	Style
	Count                int
	Cursor               []byte
	Window               int
	HalfLifeSeconds      float64
	Affinity, Engagement float64
	PerAuthor            int // 0 is no limit or, with a cursor, the first page's
}

// candidate is a post in a ranked order. The score is a base-2 logarithm, since
// the score itself is 0 as a float for a post a year old.
type candidate struct {
	score float64
	position
	author uint32
	handle handle
}

func ranksHigher(a, b *candidate) bool {
	return a.score > b.score || a.score == b.score && b.below(a.position)
}

func ranksLower(a, b *candidate) bool { return ranksHigher(b, a) }

// bestFirst moves the n best to the front, in order. Most of the rest cost one comparison.
func bestFirst(all []candidate, n int) {
	best := all[:n]
	heapify(best, ranksLower)
	for i := n; i < len(all); i++ {
		if ranksHigher(&all[i], &best[0]) {
			all[i], best[0] = best[0], all[i]
			siftDown(best, 0, ranksLower)
		}
	}
	for len(best) > 0 {
		best = popHeap(best, ranksLower)
	}
}

// Rank reads a page of a user's timeline, best first.
func (sv *Service) Rank(s *Session, now int64, user []byte, q *RankQuery) (_ *Page, err error) {
	s.begin(sv, now)
	defer s.end(&err)
	var id, offset uint64
	if q.Cursor != nil {
		if err := parseCursor(q.Cursor, cursorRank, &id, &offset); err != nil {
			return nil, err
		}
	}
	page := s.newPage(q.Style)
	page.scored = true
	known := s.home(user)
	var order *ranking
	switch {
	case q.Cursor != nil:
		s.unlock()
		if order = sv.rankings.hold(id, now); order != nil {
			defer order.mu.Unlock()
		}
		if order == nil || order.user != s.viewer.life {
			return nil, refusal.Error("RELOAD the ranked order has expired; read the first page again")
		}
	case known:
		order = &ranking{user: s.viewer.life, perAuthor: q.PerAuthor, candidates: s.score(q)}
		s.unlock()
	default:
		return page, nil
	}
	if next := s.fill(page, order, int(min(offset, uint64(order.served))), q); next < len(order.candidates) {
		if q.Cursor == nil {
			id = sv.rankings.add(order, now, sv.budget.Load()/100*rankSharePercent)
		}
		page.Next = appendCursor(page.cursors[0][:0], cursorRank, id, uint64(next))
	}
	return page, nil
}

// score returns the timeline's newest entries with their scores, in the session's buffer.
func (s *Session) score(q *RankQuery) []candidate {
	ranked := s.ranked[:0]
	perMs := 1 / (q.HalfLifeSeconds * 1000)
	if s.boosts == nil {
		s.boosts = new([2]boosts)
	}
	engagement, affinity := s.boosts[0].weighted(q.Engagement), s.boosts[1].weighted(q.Affinity)
	s.walkHome(top, bottom, descending, func(e *entry) bool {
		sum, score := s.merit(e)
		if len(ranked) > 0 {
			score -= float64(ranked[0].time-e.time) * perMs
		}
		score = score + engagement.of(sum) + affinity.of(s.affinity(e.author))
		ranked = append(ranked, candidate{score, e.position, e.author, e.handle})
		return len(ranked) < q.Window
	})
	if cap(ranked) <= maxIdleEntries {
		s.ranked = ranked
	}
	return ranked
}

// boosts remembers, for the small counts that most are, what a count adds to a score.
type boosts struct {
	weight float64
	known  [256]float64
}

func (b *boosts) weighted(weight float64) *boosts {
	if b.weight != weight {
		*b = boosts{weight: weight}
	}
	return b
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

// fill makes the page that starts at an offset in the order, and returns the
// next offset. What has been served stays in its place, so that a repeated
// cursor gives the same page.
func (s *Session) fill(page *Page, order *ranking, offset int, q *RankQuery) (next int) {
	limit := q.PerAuthor
	if limit == 0 {
		limit = order.perAuthor
	}
	var shown map[uint32]int
	if limit > 0 {
		shown = make(map[uint32]int, q.Count)
	}
	// offer reports false if the candidate must wait for a later page.
	offer := func(c *candidate) bool {
		if limit > 0 && shown[c.author] == limit {
			return false
		}
		if e := s.entry(); s.open(c.seq, c.handle, e) && s.viewer.screen(&e.item, s.toOf(&e.item), false) == verdictShown {
			if page.add().score = c.score; limit > 0 {
				shown[c.author]++
			}
		}
		return true
	}
	all := order.candidates
	for next = offset; next < order.served; next++ {
		if page.Len() == q.Count || !offer(&all[next]) {
			return next
		}
	}
	// The rest is sorted a stretch at a time:
	//
	//	| served | waiting | i: sorted, not yet offered | sorted: in no order |
	for i, sorted := next, next; i < len(all) && page.Len() < q.Count; i++ {
		if i == sorted {
			sorted = min(2*sorted-next+q.Count, len(all))
			bestFirst(all[i:], sorted-i)
		}
		if offer(&all[i]) {
			all[order.served], all[i] = all[i], all[order.served]
			order.served++
		}
	}
	return order.served
}
