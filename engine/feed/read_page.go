package feed

import (
	"slices"

	"feedline/engine/feed/idset"
)

// Query asks for a page.
type Query struct {
	Style
	Count                int
	Cursor               []byte // nil for the newest entries
	After                bool   // go from the cursor to newer entries, not to older ones
	List                 []byte // for Timeline: read this list's members, not the follows
	As                   []byte // for Posts and Replies: the reader, if any
	NoReplies, NoReposts bool
}

// pager fills a page from a walk.
type pager struct {
	*Page
	count   int
	drop    itemFlags
	cursor  pageCursor
	way     direction
	hasMore bool
}

func (s *Session) newPager(q *Query) (pager, error) {
	p := pager{Page: s.newPage(q.Style), count: q.Count, cursor: pageCursor{gap: top}, way: direction(q.After)}
	s.sendsEntries, s.maxSkipped = true, MaxSkipped
	if q.NoReplies {
		p.drop |= isReply
	}
	if q.NoReposts {
		p.drop |= isRepost
	}
	if q.Cursor == nil {
		return p, nil
	}
	return p, p.cursor.parse(q.Cursor)
}

// visit goes one entry past a full page of older entries, to know whether it is the last.
func (p *pager) visit(e *entry) bool {
	if e.is(p.drop) {
		return p.session.skip(e.position)
	}
	if p.hasMore = len(p.entries) == p.count; p.hasMore {
		return false
	}
	p.add()
	return p.way == descending || len(p.entries) < p.count
}

// finish orders the entries and makes the cursors.
func (p *pager) finish() *Page {
	s := p.session
	if p.way == ascending {
		slices.Reverse(p.entries)
	}
	older, newer := pageCursor{gap: p.cursor.gap}, p.cursor
	if n := len(p.entries); n > 0 {
		older.gap, newer.gap = p.entries[n-1].position, p.entries[0].gapAbove()
	} else if newer.gap == top {
		newer.gap = bottom
	}
	if s.cut() && p.way == ascending {
		newer.gap = s.lastSkipped.gapAbove()
	} else if s.cut() {
		older.gap = s.lastSkipped
	}
	if p.cursor.gap == top {
		newer.arrival, newer.saw, newer.issued = s.state.head(), max(s.state.seq, s.service.decided.Load()), s.now
	}
	if p.hasMore || s.cut() || p.way == ascending {
		p.Older = older.append(p.cursors[0][:0])
	}
	p.Newer = newer.append(p.cursors[1][:0])
	return p.Page
}

// Timeline reads a page of a user's home timeline, or of one of their lists.
func (sv *Service) Timeline(s *Session, now int64, user []byte, q *Query) (_ *Page, err error) {
	s.begin(sv, now)
	defer s.end(&err)
	p, err := s.newPager(q)
	if err != nil {
		return nil, err
	}
	switch {
	case !s.home(user):
	case q.List != nil:
		members, _ := s.members(listKey(s.viewer.life, q.List))
		s.viewer.sources = idset.Of(members)
		s.walkSources(p.cursor.gap, bottom, p.way, p.visit)
	default:
		s.walkHome(p.cursor.gap, bottom, p.way, p.visit)
	}
	return p.finish(), nil
}

// Posts reads a page of all that a feed wrote, reposted or was sent.
func (sv *Service) Posts(s *Session, now int64, name []byte, q *Query) (*Page, error) {
	return sv.readOne(s, now, q, func() {
		if feed := s.find(name); feed.id != 0 {
			s.addFeed(feed.id)
		}
	}, func(*item) bool { return true })
}

// Replies reads a page of the direct replies to a post, which may have been deleted.
func (sv *Service) Replies(s *Session, now int64, id []byte, q *Query) (*Page, error) {
	return sv.readOne(s, now, q, func() {
		if use, _ := s.idUse(id); use.seq != 0 {
			if s.open(use.seq, 0, s.entry()) {
				use.seq = s.entry().subject()
			}
			s.merge.addStream(repliesTo(use.seq), nil, top)
		}
	}, s.inAudience)
}

// readOne reads a page of the one timeline that add puts in the merge.
func (sv *Service) readOne(s *Session, now int64, q *Query, add func(), passes func(*item) bool) (_ *Page, err error) {
	s.begin(sv, now)
	defer s.end(&err)
	p, err := s.newPager(q)
	if err != nil {
		return nil, err
	}
	if q.As != nil {
		s.viewAs(q.As)
	}
	s.startMerge(p.cursor.gap, p.way)
	add()
	s.walk(func(it *item) bool { return !it.is(p.drop) && !s.viewer.hides(it) && passes(it) }, p.visit)
	return p.finish(), nil
}

// Get reads one entry for each id, of at most MaxCount. Page.Missing tells which are not live posts.
func (sv *Service) Get(s *Session, now int64, ids [][]byte, style Style) (_ *Page, err error) {
	s.begin(sv, now)
	defer s.end(&err)
	p := s.newPage(style)
	for _, id := range ids {
		if live, _ := s.openID(id); live {
			p.add()
		} else {
			p.entries = append(p.entries, entry{})
		}
	}
	return p, nil
}
