package feed

import (
	"math"
	"slices"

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
	if q.Cursor == nil {
		if !known {
			return page, nil
		}
		order = &ranking{user: s.viewer.life, perAuthor: q.PerAuthor, rest: s.score(q)}
		heapify(order.rest, ranksHigher)
	} else if order = sv.rankings.get(id, now); order == nil || order.user != s.viewer.life {
		return nil, refusal.Error("RELOAD the ranked order has expired; read the first page again")
	}
	s.unlock()
	order.mu.Lock()
	defer order.mu.Unlock()
	if next, more := s.fill(page, order, int(min(offset, uint64(len(order.served)))), q); more {
		if q.Cursor == nil {
			order.rest = slices.Clone(order.rest)
			id = sv.rankings.add(order, now, sv.budget.Load()/100*rankSharePercent)
		}
		page.Next = appendCursor(page.cursors[0][:0], cursorRank, id, uint64(next))
	}
	return page, nil
}

// score returns the timeline's newest entries with their scores, in the session's buffer.
func (s *Session) score(q *RankQuery) []candidate {
	ranked := recycle(s.ranked)
	perMs := 1 / (q.HalfLifeSeconds * 1000)
	var boosts [64]float64 // for the small sums that most posts have
	s.walkHome(top, descending, func(e *entry) bool {
		sum, score := s.merit(e)
		if len(ranked) > 0 {
			score -= float64(ranked[0].time-e.time) * perMs
		}
		if sum >= uint64(len(boosts)) {
			score += boost(q.Engagement, math.Log(float64(1+sum)))
		} else if sum > 0 {
			if boosts[sum] == 0 {
				boosts[sum] = boost(q.Engagement, math.Log(float64(1+sum)))
			}
			score += boosts[sum]
		}
		if a := s.logAffinity(e.author); a > 0 {
			score += boost(q.Affinity, a)
		}
		ranked = append(ranked, candidate{score, e.position, e.author, e.handle})
		return len(ranked) < q.Window
	})
	s.ranked = ranked
	return ranked
}

func boost(weight, logCount float64) float64 { return math.Log2(1 + weight*logCount) }

// fill makes the page that starts at an offset in the order, and returns the
// next offset and whether there is more. What has been served stays in its
// place, so that a repeated cursor gives the same page.
func (s *Session) fill(page *Page, order *ranking, offset int, q *RankQuery) (next int, more bool) {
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
		if e := &s.entry; s.open(c.seq, c.handle, e) && s.viewer.screen(&e.item, s.toOf(&e.item), false) == verdictShown {
			if page.add(e).score = c.score; limit > 0 {
				shown[c.author]++
			}
		}
		return true
	}
	for next = offset; next < len(order.served); next++ {
		if page.Len() == q.Count || !offer(&order.served[next]) {
			return next, true
		}
	}
	order.served = slices.Grow(order.served, min(q.Count, len(order.rest)))
	var surplus []candidate
	for len(order.rest) > 0 && page.Len() < q.Count {
		if best := order.rest[0]; offer(&best) {
			order.served = append(order.served, best)
		} else {
			surplus = append(surplus, best)
		}
		order.rest = popHeap(order.rest, ranksHigher)
	}
	if len(surplus) > 0 {
		order.rest = append(order.rest, surplus...)
		heapify(order.rest, ranksHigher)
	}
	return len(order.served), len(order.rest) > 0
}
