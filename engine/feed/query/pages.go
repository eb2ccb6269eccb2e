// Package query answers the commands that read posts and the graph.
//
// Each function is given a session that has begun, and ends it. None has a rule of
// its own about what a reader sees: that is package timeline's.
package query

import (
	"slices"

	"feedline/engine/feed/cursor"
	"feedline/engine/feed/hot"
	"feedline/engine/feed/idset"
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
	List                 []byte // for Timeline: read this list's members, not the follows
	As                   []byte // for Posts and Replies: the reader, if any
	NoReplies, NoReposts bool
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
	if q.NoReplies {
		p.drop |= schema.IsReply
	}
	if q.NoReposts {
		p.drop |= schema.IsRepost
	}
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
	known := s.Home(user)
	switch p.start(s, q); {
	case !known:
	case q.List != nil:
		s.Viewer.Sources = idset.Of(schema.Lists.Members(&s.Reader, s.Viewer.User, q.List))
		s.WalkSources(p.cursor.Gap, schema.Bottom, p.way, p.visit)
	default:
		s.Inbox.Walk(p.cursor.Gap, schema.Bottom, p.way, p.visit)
	}
	return p.finish(), nil
}

// Posts reads a page of all that a feed wrote, reposted or was sent.
func Posts(s *timeline.Session, name []byte, q *Page) (*timeline.Page, error) {
	return readOne(s, q, func() {
		if feed := schema.Accounts.Named(&s.Reader, name); feed.ID != 0 {
			s.Merge.AddFeeds(feed.ID)
		}
	}, func(*schema.Item) bool { return true })
}

// Replies reads a page of the direct replies to a post, which may have been deleted.
func Replies(s *timeline.Session, id []byte, q *Page) (*timeline.Page, error) {
	return readOne(s, q, func() {
		if seq := schema.IDs.Get(&s.Reader, id).Seq; seq != 0 {
			if p := new(hot.Post); s.Open(seq, 0, p) {
				seq = p.Subject()
			}
			s.Merge.Add(schema.RepliesTo(seq))
		}
	}, s.InAudience)
}

// readOne reads a page of the one timeline that add puts in the merge.
func readOne(s *timeline.Session, q *Page, add func(), passes func(*schema.Item) bool) (_ *timeline.Page, err error) {
	defer s.End(&err)
	var p pager
	if err := p.cursor.Parse(q.Cursor); err != nil {
		return nil, err
	}
	if q.As != nil {
		s.ViewAs(q.As)
	}
	s.Merge.Start(p.cursor.Gap, schema.Bottom, record.Direction(q.After))
	add()
	p.start(s, q)
	s.Merge.Walk(func(it *schema.Item) bool { return !it.Is(p.drop) && !s.Viewer.Hides(it) && passes(it) }, p.visit)
	return p.finish(), nil
}

// Get reads one entry for each id, of at most MaxCount. Page.Missing tells which are not live posts.
func Get(s *timeline.Session, ids [][]byte, style timeline.Style) (_ *timeline.Page, err error) {
	defer s.End(&err)
	page := s.NewPage(style)
	var p hot.Post
	for _, id := range ids {
		if live, _ := s.OpenID(id, &p); live {
			page.Add(&p)
		} else {
			page.Entries = append(page.Entries, timeline.Entry{})
		}
	}
	return page, nil
}

// Reacted reads the posts that a user gave a kind of reaction, latest reaction first.
func Reacted(s *timeline.Session, user, kind []byte, q Listing, style timeline.Style) (_ *timeline.Page, err error) {
	defer s.End(&err)
	below := uint64(cursor.MaxNumber)
	if err := cursor.Parse(q.Cursor, cursor.Reacted, &below); err != nil {
		return nil, err
	}
	if err := schema.Kinds.Check(kind); err != nil {
		return nil, err
	}
	page := s.NewPage(style)
	s.Viewer.User, s.MaxSkipped = schema.Accounts.Named(&s.Reader, user).Incarnation, MaxSkipped
	var p hot.Post
	wanted := schema.Kinds.Number(&s.Reader, kind)
	schema.Reactions.EachGiven(&s.Reader, s.Viewer.User, below, func(given schema.Given) bool {
		listed := given.Kind == wanted && s.Open(given.Post, 0, &p) && s.InAudience(&p.Item)
		if listed && page.Len() == q.Count || !listed && !s.Skip(schema.Bottom) {
			page.Next = cursor.Append(page.Cursors[0][:0], cursor.Reacted, given.Seq+1)
			return false
		}
		if listed {
			page.Add(&p)
		}
		return true
	})
	return page, nil
}
