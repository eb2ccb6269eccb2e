// Package rank orders the top of a timeline, and of any other feeds, by score, and keeps that order while a client pages through it.
//
// Only the order is frozen. Each page is judged again, so what has been deleted or hidden since drops out.
package rank

import (
	"cmp"

	"feedline/engine/feed/cursor"
	"feedline/engine/feed/hot"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/score"
	"feedline/engine/feed/timeline"
	"feedline/engine/refusal"
)

// Query asks for a page of a ranking. With a cursor, the candidates and their order are the first page's.
type Query struct {
	timeline.Style
	Labels   timeline.Labels
	Count    int
	Cursor   []byte
	Window   int
	From     [][]byte
	NoHome   bool
	Unviewed bool
	Formula  *score.Formula
	// Spread's zeros, with a cursor, are the first page's limits.
	Spread
	// Once is for a read that must not depend on the node. It neither takes a cursor nor gives one.
	Once bool
}

// candidate is a post in a ranked order.
type candidate struct {
	score uint64 // as score.Key has it
	schema.Position
	author uint32
	handle schema.Handle
}

// Read reads a page of a user's ranking, best first, and ends the session.
func (orders *Orders) Read(s *timeline.Session, user []byte, q *Query) (_ *timeline.Page, err error) {
	defer s.End(&err)
	var id, offset uint64
	if err := cursor.Parse(q.Cursor, cursor.Rank, &id, &offset); err != nil {
		return nil, err
	}
	if q.Once && q.Cursor != nil {
		return nil, refusal.Error("ERR a script can read only the first page of a ranking")
	}
	if orders.admit(q) {
		defer orders.leave()
	}
	var viewed views
	from := begin(s, user, q)
	o := &order{from: from, user: s.Viewer.Incarnation, unviewed: q.Unviewed, spread: q.Spread}
	if q.Cursor != nil {
		if o = orders.hold(id, s.Now); o != nil {
			defer o.mu.Unlock()
		}
		if o == nil || !o.isOf(s.Viewer.Incarnation, user) {
			return nil, refusal.Error("RELOAD the ranked order has expired; read the first page again")
		}
	} else {
		sc := NewScorer()
		defer sc.Release()
		sc.gather(s, &o.from, q.Window, orders.sieves)
		sc.narrow(s, &o.from, q, &viewed)
		if o.candidates = sc.rank(s, q.Formula); o.user.ID == 0 {
			o.newcomer = string(user)
		}
	}
	page := s.NewPage(q.Style)
	page.Scored = true
	if next := o.fill(s, page, int(min(offset, uint64(o.served))), q, &viewed); next < len(o.candidates) && !q.Once {
		if q.Cursor == nil {
			id = orders.add(o, s.Now)
		}
		page.Next = cursor.Append(page.Cursors[0][:0], cursor.Rank, id, uint64(next))
	}
	return page, nil
}

func (o *order) isOf(user schema.Incarnation, name []byte) bool {
	if o.user.ID == 0 {
		return o.newcomer == string(name)
	}
	return o.user == user
}

// fill makes the page that starts at an offset in the order, and returns the
// next offset. What has been served stays in its place, so that a repeated
// cursor gives the same page.
func (o *order) fill(s *timeline.Session, page *timeline.Page, offset int, q *Query, viewed *views) (next int) {
	room := quota{Spread: Spread{cmp.Or(q.PerAuthor, o.spread.PerAuthor), cmp.Or(q.PerFeed, o.spread.PerFeed)}}
	var p hot.Post
	// A first page's posts have just been judged, though one may have been given a new audience since.
	shows := func() bool {
		if q.Cursor == nil {
			return !p.Is(schema.Retagged) || o.from.show(s, &p.Item)
		}
		return o.from.show(s, &p.Item) && (!o.unviewed || !viewed.has(s, p.Subject()))
	}
	// offer reports false if the candidate must wait for a later page.
	offer := func(c *candidate) bool {
		switch {
		case room.authorIsFull(c.author):
			return false
		case !s.Open(c.Seq, c.handle, &p) || !shows():
			return true
		case !room.take(&p):
			return false
		}
		page.Add(&p).Score = score.FromKey(c.score)
		return true
	}
	all := o.candidates
	for next = offset; next < o.served; next++ {
		if page.Len() == q.Count || !offer(&all[next]) {
			return next
		}
	}
	// The rest is sorted a stretch at a time:
	//
	//	| served | waiting | i: sorted, not yet offered | sorted: in no order |
	for i, sorted := next, next; i < len(all) && page.Len() < q.Count; i++ {
		if i == sorted {
			if i > next {
				s.Pause()
			}
			sorted = min(2*sorted-next+q.Count, len(all))
			bestFirst(all[i:], sorted-i)
			prefetch(s, all[i:sorted])
		}
		if offer(&all[i]) {
			all[o.served], all[i] = all[i], all[o.served]
			o.served++
		}
	}
	return o.served
}

// prefetch brings the first of some candidates' entries into the processor's cache together.
func prefetch(s *timeline.Session, best []candidate) {
	handles := make([]schema.Handle, 0, fewBest)
	for _, c := range best[:min(len(best), fewBest)] {
		handles = append(handles, c.handle)
	}
	s.Memory.PrefetchContents(handles)
}
