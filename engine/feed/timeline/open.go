package timeline

import (
	"feedline/engine/feed/encoded"
	"feedline/engine/feed/hot"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/engagement"
)

// Open fills p and reports whether the post is live. A repost dies with its original.
func (s *Session) Open(seq uint64, hint schema.Handle, p *hot.Post) bool {
	s.Memory.Post(seq, hint, s.want, p)
	return s.complete(seq, p)
}

// OpenID opens the post that has an id, and reports whether it is live and whether a post has had the id.
func (s *Session) OpenID(id []byte, p *hot.Post) (live, used bool) {
	use := schema.IDs.Get(&s.Reader, id)
	return use.Status == schema.IDTaken && s.Open(use.Seq, 0, p), use.Status == schema.IDTaken || use.Status == schema.IDDeleted
}

// OpenListed is Open for a post that a timeline lists. That shows it to be live,
// so a read that only counts or scores need not read the post itself.
func (s *Session) OpenListed(it *schema.Item, p *hot.Post) bool {
	if s.Memory.Post(it.Seq, it.Handle, s.want, p); p.Status == hot.Unknown && s.want == 0 && !it.Is(schema.Expiring) {
		p.Item, p.Status, s.grew = *it, hot.Whole, true
		p.Handle = s.Memory.KeepPost(s.State, it, nil)
		if p.SubjectHandle = p.Handle; it.Is(schema.IsRepost) { // it is live if its original is, which judging it has mostly loaded
			s.Memory.Post(it.Seq, p.Handle, s.want, p)
		}
	}
	return s.complete(it.Seq, p)
}

// complete reads from the store what memory lacked of a post, and reports whether it is live.
func (s *Session) complete(seq uint64, p *hot.Post) bool {
	if p.Status == hot.Unknown || p.Status == hot.Partial {
		p.Own = s.load(seq, p.Handle, &p.Item)
		p.Shown, p.SubjectHandle = p.Own, p.Handle
		if p.Own != nil && p.Is(schema.IsRepost) {
			var original schema.Item
			p.Shown = s.load(p.Target, 0, &original)
			p.SubjectHandle, p.Flags = original.Handle, p.Flags|original.Flags&hot.SubjectFlags
		}
		if p.Shown == nil {
			return false
		}
	}
	return p.Status != hot.Deleted && !s.State.Killed(&p.Item) && (!p.Is(schema.Expiring) || s.lasts(&p.Item)) && (s.want == 0 || !p.Shown.LacksBody() || s.pinBody(p))
}

// lasts reports whether a post with an expiry has not reached it.
func (s *Session) lasts(it *schema.Item) bool {
	c := s.load(it.Seq, it.Handle, &schema.Item{})
	if c != nil {
		c.Tags(&s.tags)
	}
	return c != nil && s.Now < s.tags.Expires
}

// stillSees guards against a new audience that has come since a post was judged, in the course of this read.
func (s *Session) stillSees(p *hot.Post) bool { return !p.Is(schema.Retagged) || s.MaySee(&p.Item) }

// pinBody makes sure that the reply can still read a body that was left out, and reports false if it has just been deleted.
func (s *Session) pinBody(p *hot.Post) bool {
	return !s.page.style.SendsBodies() || schema.IDs.Get(s.Frozen(), p.Shown.BareID()).Status == schema.IDTaken
}

const (
	// maxLoadedBytes is how much a page loads from the store before it leaves bodies out, as it does large ones.
	maxLoadedBytes = 256 << 10
	// minLeftOutBytes is about the size of an entry without its body, below which leaving one out gains little.
	minLeftOutBytes = 256
)

// load returns a stored post's content and fills in its item, or returns nil.
func (s *Session) load(seq uint64, hint schema.Handle, it *schema.Item) encoded.Content {
	if c, known := s.Memory.Content(seq, hint, it); known {
		return c
	}
	p := schema.Posts.Get(&s.Reader, seq, hot.MaxBodyBytes)
	if p == nil {
		return nil
	}
	c := encoded.NewContent(p, hot.MaxBodyBytes)
	*it, s.grew = p.Item, true
	it.Handle = s.Memory.KeepPost(s.State, it, c)
	if s.page.loadedBytes += len(c); s.page.loadedBytes > maxLoadedBytes && len(c.Body()) > minLeftOutBytes {
		return encoded.NewContent(p, 0)
	}
	return c
}

// IDOf returns the id of a stored post, or nil.
func (s *Session) IDOf(seq uint64) []byte {
	if c := s.load(seq, 0, &schema.Item{}); c != nil {
		return c.BareID()
	}
	return nil
}

// Tally returns the counts of a post's subject.
func (s *Session) Tally(p *hot.Post) encoded.Tally {
	t := p.Counts
	if t == nil {
		t = s.Memory.Tally(p.Subject(), p.SubjectHandle)
	}
	if t == nil {
		t = s.keepTally(p.Subject(), p.SubjectHandle, engagement.Counts.Get(&s.Reader, p.Subject()))
	}
	return t
}

func (s *Session) keepTally(post uint64, hint schema.Handle, counts schema.PostCounts) encoded.Tally {
	t := encoded.AppendTally(nil, &counts)
	if s.grew = true; s.Err == nil {
		s.Memory.KeepTally(s.State, post, hint, t)
	}
	return t
}
