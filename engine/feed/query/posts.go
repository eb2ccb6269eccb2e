package query

import (
	"slices"

	"feedline/engine/feed/cursor"
	"feedline/engine/feed/hot"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/engagement"
	"feedline/engine/feed/schema/graph"
	"feedline/engine/feed/schema/posting"
	"feedline/engine/feed/timeline"
)

// Get reads one entry for each id, of at most MaxCount. It is nil for what is not a live post that the viewer may see.
func Get(s *timeline.Session, viewer []byte, ids [][]byte, style timeline.Style) (_ *timeline.Page, err error) {
	defer s.End(&err)
	s.ViewAs(viewer)
	page := s.NewPage(style)
	var p hot.Post
	for _, id := range ids {
		if live, _ := s.OpenID(id, &p); live && s.MaySee(&p.Item) {
			page.Add(&p)
		} else {
			page.Entries = append(page.Entries, timeline.Entry{})
		}
	}
	return page, nil
}

// Pinned reads a feed's pinned posts as one page, latest pin first.
func Pinned(s *timeline.Session, name []byte, q *Page) (_ *timeline.Page, err error) {
	defer s.End(&err)
	s.ViewAs(q.As)
	s.Narrow(q.Labels)
	page, feed := s.NewPage(q.Style), schema.Accounts.Named(&s.Reader, name)
	var p hot.Post
	var tags schema.Tags
	for _, seq := range slices.Backward(posting.Pins.Of(&s.Reader, feed.Incarnation)) {
		if s.Open(seq, 0, &p) && !p.Is(q.dropped()) && s.Lists(&p.Item) {
			if p.Own.Tags(&tags); schema.InFeed(&p.Item, tags.To, feed.ID) {
				page.Add(&p)
			}
		}
	}
	page.Newer = (&cursor.Page{Gap: s.State.Head().GapAbove()}).Append(page.Cursors[0][:0])
	return page, nil
}

// Reacted reads the posts that a user gave a kind of reaction, latest reaction first.
// Another viewer gets only those that both may see, and none of the private ones.
func Reacted(s *timeline.Session, user, kind []byte, q Listing) (_ *timeline.Page, err error) {
	defer s.End(&err)
	below := uint64(cursor.MaxNumber)
	if err := cursor.Parse(q.Cursor, cursor.Reacted, &below); err != nil {
		return nil, err
	}
	if err := engagement.Kinds.Check(kind); err != nil {
		return nil, err
	}
	own := q.As == nil || string(q.As) == string(user)
	if own {
		q.As = user
	}
	s.ViewAs(q.As)
	page, giver := s.NewPage(q.Style), schema.Accounts.Named(&s.Reader, user)
	if !own && (s.Viewer.Filters.Blocked.Has(giver.ID) || s.State.Suspended().Has(giver.ID)) {
		return page, nil
	}
	giverSees := func(seq uint64) bool {
		p := schema.Posts.Head(&s.Reader, seq)
		return p != nil && (&graph.Sight{ID: giver.ID}).MaySee(&s.Reader, &p.Item, &p.Tags)
	}
	var p hot.Post
	wanted := engagement.Kinds.Number(&s.Reader, kind)
	s.MaxSkipped = MaxSkipped
	engagement.Reactions.EachGiven(&s.Reader, giver.Incarnation, below, func(given engagement.Given) bool {
		listed := given.Kind == wanted && s.Open(given.Post, 0, &p) && s.MaySee(&p.Item) && (own || !given.Private && giverSees(given.Post))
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

// Inspection is all that is stored about a post. A name or an id that it lacks is nil.
type Inspection struct {
	*schema.Post
	Addressee, SetterID   []byte
	ToNames, MentionNames []string // sorted
}

// Inspect reads a live post, whoever may see it, or returns nil.
func Inspect(s *timeline.Session, id []byte) (_ *Inspection, err error) {
	defer s.End(&err)
	r := &s.Reader
	p, _ := schema.Posts.Find(r, id)
	if p != nil {
		p, _ = s.WithBody(p.Seq)
	}
	if p == nil {
		return nil, nil
	}
	sorted := func(ids []uint32) []string { return slices.Sorted(slices.Values(schema.Accounts.Names(r, ids))) }
	found := &Inspection{Post: p, ToNames: sorted(p.To)}
	found.MentionNames = sorted(slices.DeleteFunc(p.Mentions, func(id uint32) bool { return !p.Grants(r, p.Seq, id) }))
	if p.Is(schema.IsReply) && p.Other != p.Author {
		found.Addressee = schema.Accounts.Name(r, p.Other)
	}
	if setter := schema.Posts.Remembered(r, p.Setter); setter != nil {
		found.SetterID = setter.ID
	}
	return found, nil
}
