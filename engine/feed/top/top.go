// Package top reads the most engaged-with posts of a feed in a span of time.
//
// One scan of the span fills a board: the first few thousand posts, whoever may see them. From then on, only the posts that
// commits name are looked at again. A board gives nothing but an order. Each post is judged as it goes on a page, so an
// order that is a little old reveals nothing. A cursor is a place in the order and names no board, so any node can take it.
package top

import (
	"slices"

	"feedline/engine/feed/cursor"
	"feedline/engine/feed/hot"
	"feedline/engine/feed/matview"
	"feedline/engine/feed/query"
	"feedline/engine/feed/rank"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/score"
	"feedline/engine/feed/timeline"
	"feedline/engine/refusal"
)

// Rescored is how many of the most engaged-with posts a formula reorders.
const Rescored = 1000

// Query asks for a page. With a cursor, the span is the first page's.
type Query struct {
	query.Listing
	SpanMs  int64
	Formula *score.Formula // nil for the order of engagement
	// Alone is for a read that must not depend on the node's memory.
	Alone bool
}

// place is where a page ends.
type place struct {
	entry
	spanMs   int64
	scoredAt int64 // the time from which a formula's ages count, or 0 without one
}

const errFormula = refusal.Error("ERR give SCORE with a cursor just if the first page had it")

func (q *Query) start(now int64) (place, error) {
	if q.Cursor == nil {
		if q.Formula == nil {
			now = 0
		}
		return place{first, q.SpanMs, now}, nil
	}
	var high, low, time, seq, spanMs, scoredAt uint64
	err := cursor.Parse(q.Cursor, cursor.Top, &high, &low, &time, &seq, &spanMs, &scoredAt)
	if err == nil && spanMs > matview.MaxSpanMs {
		err = cursor.ErrInvalid
	} else if err == nil && (scoredAt == 0) != (q.Formula == nil) {
		err = errFormula
	}
	return place{entry{high<<32 | low, schema.Position{Time: int64(time), Seq: seq}}, int64(spanMs), int64(scoredAt)}, err
}

func (p place) cursorAfter(e entry, page *timeline.Page) []byte {
	return cursor.Append(page.Cursors[0][:0], cursor.Top, e.key>>32, uint64(uint32(e.key)), uint64(e.Time), e.Seq, uint64(p.spanMs), uint64(p.scoredAt))
}

// Read reads a page of a feed's posts, most engaged with first, and ends the session.
func (bs *Boards) Read(s *timeline.Session, name []byte, q *Query) (*timeline.Page, error) {
	at, err := q.start(s.Now)
	if err != nil {
		s.End(&err)
		return nil, err
	}
	p := pager{s: s, q: q, at: at, below: at.entry, feed: schema.Accounts.Named(&s.Reader, name).ID, from: s.Now - at.spanMs}
	if q.Formula != nil {
		p.below = first
	}
	// The viewer is taken up only once there is an order, so that no lock of theirs is held through a scan.
	for source, now, reach := s.Source, s.Now, leading; ; reach++ {
		page, whole, err := p.read(bs.stretchFor(&p, reach))
		if whole || err != nil {
			return page, err
		}
		s.Begin(source, now)
	}
}

// pager fills a page from a stretch of the order.
type pager struct {
	s     *timeline.Session
	q     *Query
	at    place
	below entry // in the order of engagement
	feed  uint32
	from  int64 // the start of the span
}

// read ends the session, and reports false if the stretch ended before the page did.
func (p *pager) read(order stretch) (page *timeline.Page, whole bool, err error) {
	s := p.s
	defer s.End(&err)
	s.ViewAs(p.q.As)
	page, s.MaxSkipped = s.NewPage(p.q.Style), query.MaxSkipped
	if p.q.Formula != nil {
		whole = p.fillScored(page, order)
	} else {
		whole = p.fill(page, order)
	}
	if !whole {
		page.Release()
	}
	return page, whole, nil
}

// walk visits the posts that show, until it is told to stop or has skipped too many. It returns
// the last entry that it is done with, whether any may follow, and false if it needs more of the order.
func (p *pager) walk(order stretch, visit func(entry, *hot.Post) bool) (last entry, more, whole bool) {
	var post hot.Post
	last = p.below
	for _, e := range order.after(p.below) {
		switch {
		case e.Time < p.from:
		case p.shows(e, &post):
			if !visit(e, &post) {
				return last, true, true
			}
			last = e
		case !p.s.Skip(e.Position):
			return e, true, true
		}
	}
	return last, false, order.floor == nil
}

func (p *pager) shows(e entry, post *hot.Post) bool {
	if !p.s.Open(e.Seq, 0, post) || !p.s.Lists(&post.Item) {
		return false
	} else if !post.Is(schema.Retagged) {
		return true
	}
	var tags schema.Tags
	post.Own.Tags(&tags)
	return schema.InFeed(&post.Item, tags.To, p.feed)
}

func (p *pager) fill(page *timeline.Page, order stretch) (whole bool) {
	last, more, whole := p.walk(order, func(_ entry, post *hot.Post) bool {
		room := page.Len() < p.q.Count
		if room {
			page.Add(post)
		}
		return room
	})
	if more {
		page.Next = p.at.cursorAfter(last, page)
	}
	return whole
}

// fillScored takes its posts from those that the viewer is shown, so that no other has a part in the order.
func (p *pager) fillScored(page *timeline.Page, order stretch) (whole bool) {
	s, scorer := p.s, rank.NewScorer()
	defer scorer.Release()
	scored := make([]entry, 0, min(Rescored, len(order.entries)))
	if _, _, whole = p.walk(order, func(e entry, post *hot.Post) bool {
		scorer.Add(post)
		scored = append(scored, e)
		return len(scored) < Rescored
	}); !whole {
		return false
	}
	now := s.Now
	s.Now = p.at.scoredAt
	for i, value := range scorer.Score(s, p.q.Formula) {
		scored[i].key = score.Key(value)
	}
	s.Now, page.Scored = now, true
	slices.SortFunc(scored, compare)
	var post hot.Post
	rest := stretch{entries: scored}.after(p.at.entry)
	for i, e := range rest {
		if page.Len() == p.q.Count {
			page.Next = p.at.cursorAfter(rest[i-1], page)
			break
		} else if p.shows(e, &post) {
			page.Add(&post).Score = score.FromKey(e.key)
		}
	}
	return true
}
