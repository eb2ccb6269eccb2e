// Package query answers the commands that read posts and the graph.
//
// Each function is given a session that has begun, and ends it. None has a rule of
// its own about what a reader sees: that is package timeline's.
package query

import (
	"slices"

	"feedline/engine/feed/cursor"
	"feedline/engine/feed/hot"
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/timeline"
)

// Limits that clients can see.
const (
	MaxCount  = 1000 // entries or names in a page
	MaxUnread = 1000
	// MaxSkipped bounds the work of one page: past it, the page comes back short, with a cursor.
	MaxSkipped = 100_000
)

// Page asks for a page of entries.
type Page struct {
	timeline.Style
	Count                int
	Cursor               []byte // nil for the newest entries
	After                bool   // go from the cursor to newer entries, not to older ones
	timeline.Selection          // its list is only for Timeline
	As                   []byte // the viewer of what is not a timeline, if any
	NoReplies, NoReposts bool
	Pinned, Direct       bool
}

func (q *Page) dropped() (flags schema.Flags) {
	if q.NoReplies {
		flags |= schema.IsReply
	}
	if q.NoReposts {
		flags |= schema.IsRepost
	}
	return flags
}

// pager fills a page from a walk.
type pager struct {
	*timeline.Page
	s       *timeline.Session
	count   int
	drop    schema.Flags
	cursor  cursor.Page
	way     record.Direction
	hasMore bool
}

// start follows the choice of a viewer.
func (p *pager) start(s *timeline.Session, q *Page) {
	p.Page, p.s, p.count, p.way, s.MaxSkipped = s.NewPage(q.Style), s, q.Count, record.Direction(q.After), MaxSkipped
	p.drop = q.dropped()
}

// visit goes one entry past a full page of older entries, to know whether it is the last.
func (p *pager) visit(post *hot.Post) bool {
	if post.Is(p.drop) {
		return p.s.Skip(post.Position)
	}
	if p.hasMore = p.Len() == p.count; p.hasMore {
		return false
	}
	p.Add(post)
	return p.way == record.Descending || p.Len() < p.count
}

// finish orders the entries and makes the cursors.
func (p *pager) finish() *timeline.Page {
	s := p.s
	if p.way == record.Ascending {
		slices.Reverse(p.Entries)
	}
	older, newer := cursor.Page{Gap: p.cursor.Gap}, p.cursor
	if n := p.Len(); n > 0 {
		older.Gap, newer.Gap = p.Entries[n-1].Position, p.Entries[0].GapAbove()
	} else if newer.Gap == schema.Top {
		newer.Gap = schema.Bottom
	}
	lastSkipped, cut := s.Cut()
	if cut && p.way == record.Ascending {
		newer.Gap = lastSkipped.GapAbove()
	} else if cut {
		older.Gap = lastSkipped
	}
	if p.cursor.Gap == schema.Top {
		newer.Arrival, newer.Saw, newer.Issued = s.State.Head(), max(s.State.Seq, s.Source.Decided.Load()), s.Now
	}
	if p.hasMore || cut || p.way == record.Ascending {
		p.Older = older.Append(p.Cursors[0][:0])
	}
	p.Newer = newer.Append(p.Cursors[1][:0])
	return p.Page
}

// Timeline reads a page of a user's home timeline, or of one of their lists.
func Timeline(s *timeline.Session, user []byte, q *Page) (_ *timeline.Page, err error) {
	defer s.End(&err)
	var p pager
	if err := p.cursor.Parse(q.Cursor); err != nil {
		return nil, err
	}
	known := s.Select(user, &q.Selection)
	if p.start(s, q); known {
		s.Inbox.Walk(p.cursor.Gap, schema.Bottom, p.way, p.visit)
	}
	return p.finish(), nil
}

// Posts reads a page of all that a feed wrote, reposted or was sent.
func Posts(s *timeline.Session, name []byte, q *Page) (*timeline.Page, error) {
	if q.Pinned {
		return Pinned(s, name, q)
	}
	return readOne(s, q, s.Lists, func() {
		if feed := schema.Accounts.Named(&s.Reader, name); feed.ID != 0 {
			s.Merge.AddFeeds(feed.ID)
		}
	})
}

// Replies reads a page of the direct replies to a post, which may have been deleted.
func Replies(s *timeline.Session, id []byte, q *Page) (*timeline.Page, error) {
	passes := func(it *schema.Item) bool { return s.Lists(it) && !s.Estranged(it) }
	return readOne(s, q, passes, func() { s.Merge.Add(schema.RepliesTo(subjectOf(s, id))) })
}

// Quotes reads a page of the posts that quote one, which may have been deleted.
func Quotes(s *timeline.Session, id []byte, q *Page) (*timeline.Page, error) {
	return readOne(s, q, s.Lists, func() { s.Merge.Add(schema.QuotesOf(subjectOf(s, id))) })
}

// Mentions reads a page of the posts that mention a user, as that user.
func Mentions(s *timeline.Session, user []byte, q *Page) (*timeline.Page, error) {
	q.As = user
	return readOne(s, q, s.Lists, func() {
		if q.Direct {
			s.Merge.Add(schema.DirectsTo(s.Viewer.Incarnation))
		} else {
			s.Merge.Add(schema.MentionsOf(s.Viewer.Incarnation))
		}
	})
}

// subjectOf returns the number of the post that has or had an id, or of a live repost's original, or 0.
func subjectOf(s *timeline.Session, id []byte) uint64 {
	seq := schema.IDs.Get(&s.Reader, id).Seq
	if p := new(hot.Post); seq != 0 && s.Open(seq, 0, p) {
		return p.Subject()
	}
	return seq
}

// readOne reads a page of the one timeline that add puts in the merge.
func readOne(s *timeline.Session, q *Page, passes func(*schema.Item) bool, add func()) (_ *timeline.Page, err error) {
	defer s.End(&err)
	var p pager
	if err := p.cursor.Parse(q.Cursor); err != nil {
		return nil, err
	}
	s.ViewAs(q.As)
	s.Narrow(q.Labels)
	s.Merge.Start(p.cursor.Gap, schema.Bottom, record.Direction(q.After))
	add()
	p.start(s, q)
	s.Merge.Walk(func(it *schema.Item) bool { return !it.Is(p.drop) && passes(it) }, p.visit)
	return p.finish(), nil
}
