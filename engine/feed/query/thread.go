package query

import (
	"cmp"
	"slices"

	"feedline/engine/feed/cursor"
	"feedline/engine/feed/hot"
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/timeline"
	"feedline/engine/refusal"
)

// Order is that of a post's replies among themselves.
type Order int

// The orders.
const (
	Oldest Order = iota
	Newest
	Top
)

// MaxPath is the most posts that a thread's path has.
const MaxPath = 1000

// ThreadQuery asks for a page of the replies below a post.
type ThreadQuery struct {
	Listing
	Depth int // 0 is all
	Order Order
}

// Thread reads the path from a thread's root to a post, which is the first entries of the page, and the replies below it, depth first.
func Thread(s *timeline.Session, id []byte, q *ThreadQuery) (_ *timeline.Page, path int, err error) {
	defer s.End(&err)
	var at threadCursor
	if err := at.parse(q.Cursor); err != nil {
		return nil, 0, err
	}
	s.ViewAs(q.As)
	w := threadWalk{Session: s, query: q, page: s.NewPage(q.Style), scan: s.Scan(), post: subjectOf(s, id)}
	defer w.scan.Close()
	if s.MaxSkipped = MaxSkipped; w.post == 0 {
		return w.page, 0, nil
	}
	shown := w.addPath(id)
	w.path = w.page.Len()
	if err := w.walk(at); err != nil {
		return nil, 0, err
	}
	if !shown && q.Cursor == nil && w.page.Len() == w.path && w.page.Next == nil {
		w.page.Entries, w.path = record.Recycle(w.page.Entries), 0
	}
	return w.page, w.path, nil
}

// reply is a post or a stub in its place among its siblings.
type reply struct {
	schema.Item
	engagement uint64 // only in the order Top
}

// threadCursor is the last reply that was passed, its depth, and down to which depth the posts above it have been sent.
type threadCursor struct {
	last        reply
	depth, sent uint64
	above       ancestorSums
}

// ancestorSums is the engagement that a reply's ancestors had when they were passed, from depth 1 down. A later
// page goes on from those places, whatever has become of the posts. A cursor has room for this many.
type ancestorSums [4]uint64

func (c *threadCursor) parse(text []byte) error {
	var time uint64
	err := cursor.Parse(text, cursor.Thread, &c.last.Target, &time, &c.last.Seq, &c.last.engagement, &c.depth, &c.sent,
		&c.above[0], &c.above[1], &c.above[2], &c.above[3])
	if c.last.Time = int64(time); text != nil && (c.depth == 0 || c.sent > c.depth) {
		return cursor.ErrInvalid
	}
	return err
}

// level is the replies to one post.
type level struct {
	parent uint64
	last   reply   // the latest that was taken, if its Seq is set
	next   []reply // those that have been read after it
	ended  bool
}

// threadWalk goes depth first. It holds only the levels that it has needed, so that a page costs the same anywhere in a thread.
type threadWalk struct {
	*timeline.Session
	query *ThreadQuery
	page  *timeline.Page
	scan  record.Scan
	post  uint64
	path  int

	levels []level // the deepest last
	depth  int     // of the deepest level's replies
	sent   int     // the posts down to this depth, above the deepest level, have been sent
	above  ancestorSums
}

// open reports whether a post is shown, and if so fills p.
func (w *threadWalk) open(seq uint64, p *hot.Post) bool {
	return w.Open(seq, 0, p) && w.Lists(&p.Item) && !w.Estranged(&p.Item)
}

// addPath reports whether the post itself is shown.
func (w *threadWalk) addPath(id []byte) (shown bool) {
	var p hot.Post
	for seq := w.post; seq != 0 && w.page.Len() < MaxPath; {
		if w.open(seq, &p) {
			w.page.Add(&p)
			shown, id, seq = shown || seq == w.post, p.Own.TargetID(), p.Target
			continue
		}
		stub := cmp.Or(schema.Posts.Remembered(&w.Reader, seq), &schema.Post{ID: id})
		w.page.AddPlaceholder(stub)
		id, seq = stub.TargetID, stub.Target
	}
	slices.Reverse(w.page.Entries)
	return shown
}

var errLostPlace = refusal.Error("RELOAD the replies at this cursor have been deleted; read the first page again")

func (w *threadWalk) walk(from threadCursor) error {
	if w.depth, w.sent, w.above = int(from.depth), int(from.sent), from.above; w.depth > 0 {
		w.levels = []level{{parent: from.last.Target, last: from.last}}
	}
	if !w.climb(w.depth - len(w.levels) - w.sent) { // placeholders that may yet have to be sent
		return errLostPlace
	}
	w.descend(cmp.Or(from.last.Seq, w.post))
	var p hot.Post
	for w.depth > 0 && w.Err == nil {
		if len(w.levels) == 0 {
			break
		}
		next, found := w.take(&w.levels[len(w.levels)-1])
		if !found {
			if len(w.levels) == 1 && w.depth > 1 && !w.climb(1) {
				return errLostPlace
			}
			w.levels, w.depth = w.levels[:len(w.levels)-1], w.depth-1
			continue
		}
		if w.depth <= len(w.above) {
			w.above[w.depth-1] = next.engagement
		}
		if w.sent = min(w.sent, w.depth-1); !next.Is(schema.Gone) && w.open(next.Seq, &p) {
			if !w.send(&p, &from) {
				break
			}
		} else if !w.Skip(next.Position) {
			w.stopAt(threadCursor{next, uint64(w.depth), uint64(w.sent), w.above})
			break
		}
		w.descend(next.Seq)
	}
	return nil
}

// send adds a shown reply, after placeholders for the posts that lead to it, and reports whether all fitted.
func (w *threadWalk) send(p *hot.Post, last *threadCursor) bool {
	for ; w.sent < w.depth; w.sent++ {
		if w.page.Len()-w.path == w.query.Count {
			w.stopAt(*last)
			return false
		}
		next := w.levels[len(w.levels)-(w.depth-w.sent)].last
		if *last = (threadCursor{next, uint64(w.sent + 1), uint64(w.sent + 1), w.above}); w.sent+1 == w.depth {
			w.page.Add(p)
		} else if stub := schema.Posts.Remembered(&w.Reader, next.Seq); stub != nil {
			w.page.AddPlaceholder(stub)
		}
	}
	return true
}

func (w *threadWalk) stopAt(c threadCursor) {
	w.page.Next = cursor.Append(w.page.Cursors[0][:0], cursor.Thread, c.last.Target, uint64(c.last.Time), c.last.Seq, c.last.engagement, c.depth, c.sent,
		c.above[0], c.above[1], c.above[2], c.above[3])
}

func (w *threadWalk) descend(parent uint64) {
	w.levels, w.depth = append(w.levels, level{parent: parent, ended: w.query.Depth > 0 && w.depth >= w.query.Depth}), w.depth+1
}

// climb adds levels above the only one that is held, and reports whether their posts are still remembered.
func (w *threadWalk) climb(levels int) bool {
	for range levels {
		p := schema.Posts.Remembered(&w.Reader, w.levels[len(w.levels)-1].parent)
		if p == nil {
			return false
		}
		last := w.placed(p.Item)
		if depth := w.depth - len(w.levels); depth <= len(w.above) {
			last.engagement = w.above[depth-1]
		}
		w.levels = append(w.levels, level{parent: p.Target, last: last})
	}
	slices.Reverse(w.levels)
	return true
}

func (w *threadWalk) placed(it schema.Item) reply {
	var p hot.Post
	if w.query.Order == Top && !it.Is(schema.Gone) && w.OpenListed(&it, &p) {
		return reply{it, w.Tally(&p).Sum()}
	}
	return reply{Item: it}
}

// take moves a level on to its next reply.
func (w *threadWalk) take(l *level) (_ reply, found bool) {
	switch {
	case len(l.next) > 0 || l.ended:
	case w.query.Order == Top:
		w.readTop(l)
	default:
		w.read(l)
	}
	if found = len(l.next) > 0; found {
		l.last, l.next = l.next[0], l.next[1:]
	}
	return l.last, found
}

// read gets a page's worth of a level's next replies, by time.
func (w *threadWalk) read(l *level) {
	lower, upper, oldest := schema.Bottom, schema.Top, w.query.Order == Oldest
	if l.last.Seq != 0 && oldest {
		lower = l.last.GapAbove()
	} else if l.last.Seq != 0 {
		upper = l.last.Position
	}
	l.ended = true
	schema.RepliesTo(l.parent).Each(&w.scan, lower, upper, record.Direction(oldest), func(it schema.Item) bool {
		l.next = append(l.next, reply{Item: it})
		l.ended = len(l.next) <= w.query.Count
		return l.ended
	})
}
