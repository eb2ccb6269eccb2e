package timeline

import (
	"slices"

	"feedline/engine/feed/encoded"
	"feedline/engine/feed/hot"
	"feedline/engine/feed/idset"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/graph"
	"feedline/engine/feed/words"
)

// Verdict is why a post is not in a timeline, or that it is.
type Verdict int

// The verdicts, in the order in which they are tried.
const (
	Deleted Verdict = iota
	Removed
	Hidden
	RepostsMuted
	Filtered
	Unfollowed
	Private
	Reply
	Unlabelled
	Duplicate
	Shown
)

// subject is a post, or a repost's original, with its tags. It is valid until the next is opened.
type subject struct {
	schema.Item
	tags    schema.Tags
	content encoded.Content // nil if the rule has no need of it
}

// subjectOf returns nil if the post has just been deleted.
func (s *Session) subjectOf(it *schema.Item) *subject {
	sub := &s.subject
	sub.Item, sub.content = *it, nil
	if !it.Is(schema.IsRepost|schema.Tagged) && s.Viewer.Filters.Keywords == nil {
		sub.tags.To, sub.tags.Mentions, sub.tags.Labels = sub.tags.To[:0], sub.tags.Mentions[:0], sub.tags.Labels[:0]
		return sub
	}
	if sub.content = s.load(it.Subject(), it.Handle, &sub.Item); sub.content == nil {
		return nil
	}
	sub.content.Tags(&sub.tags)
	return sub
}

// Screen is the part of the visibility rule that looks at one post alone.
// delivered says that it came by one of the viewer's sources, which saves looking that up.
func (s *Session) Screen(it *schema.Item, delivered bool) Verdict {
	v, isRepost := &s.Viewer, it.Is(schema.IsRepost)
	if s.Inbox.Reader != nil {
		s.Inbox.involve(it, delivered)
	}
	sub, verdict := s.filter(it)
	if verdict != Shown {
		return verdict
	}
	var route Verdict
	if isRepost {
		route = v.route(it, nil, delivered)
	} else {
		route = v.route(&sub.Item, sub.tags.To, delivered && sub.Flags&schema.Retagged == 0)
	}
	switch {
	case route == Unfollowed:
		return Unfollowed
	case !s.inAudience(it, sub):
		return Private
	case route == Shown && !v.Labels.pass(&sub.tags):
		return Unlabelled
	}
	return route
}

// filter is the part of Screen that does not ask how a post came. If that is Shown, it returns the post's subject.
func (s *Session) filter(it *schema.Item) (*subject, Verdict) {
	v := &s.Viewer
	if v.hides(it) && !s.explaining { // which spares loading it
		return nil, Hidden
	}
	sub := s.subjectOf(it)
	switch {
	case sub == nil:
		return nil, Deleted
	case s.State.Removed(it) || s.State.Removed(&sub.Item):
		return nil, Removed
	case v.hides(it) || s.names(sub, &v.Filters.Hidden, &v.Filters.Muted):
		return nil, Hidden
	case it.Is(schema.IsRepost) && v.Filters.RepostsMuted.Has(it.Author):
		return nil, RepostsMuted
	case s.filters(sub):
		return nil, Filtered
	}
	return sub, Shown
}

// route is whether a post comes to the viewer by their sources: Shown, Unfollowed or Reply.
func (v *Viewer) route(it *schema.Item, to []uint32, delivered bool) Verdict {
	switch {
	case slices.ContainsFunc(to, v.isSource):
		return Shown
	case it.Is(schema.IsOnly), (len(to) > 0 || !delivered) && !v.Sources.Has(it.Author):
		return Unfollowed
	case it.Is(schema.IsReply) && it.Other != v.ID && it.Other != it.Author && !v.isSource(it.Other):
		return Reply
	}
	return Shown
}

// names reports whether another's post is addressed to or mentions one of some accounts, or was sent to one of some feeds.
func (s *Session) names(sub *subject, accounts, feeds *idset.Set) bool {
	return accounts.Len() > 0 && sub.Author != s.Viewer.ID && (sub.Is(schema.IsReply) && accounts.Has(sub.Other) ||
		slices.ContainsFunc(sub.tags.To, feeds.Has) ||
		slices.ContainsFunc(sub.tags.Mentions, func(id uint32) bool { return accounts.Has(id) && sub.tags.Grants(&s.Reader, sub.Seq, id) }))
}

// filters reports whether one of the viewer's keywords matches another's post.
func (s *Session) filters(sub *subject) bool {
	k := s.Viewer.Filters.Keywords
	if k == nil || sub.Author == s.Viewer.ID {
		return false
	}
	return s.filtersThread(sub) || slices.ContainsFunc(sub.tags.Labels, func(label []byte) bool { return k.Labels[string(label)] }) ||
		k.Words.Len() > 0 && s.filtersWords(sub)
}

func (s *Session) filtersThread(sub *subject) bool {
	k := s.Viewer.Filters.Keywords
	return k != nil && len(k.Threads) > 0 && k.Threads[string(sub.tags.Thread(sub.content.BareID()))]
}

// filtersWords keeps the latest text until the read ends, since a live update judges one post for every subscriber.
func (s *Session) filtersWords(sub *subject) bool {
	if s.textSeq != sub.Seq {
		body, known := s.bodyOf(sub)
		if !known {
			return s.guessFiltered()
		}
		s.text, s.textSeq = words.NewText(body), sub.Seq
	}
	return s.Viewer.Filters.Keywords.Words.Matches(&s.text)
}

func (s *Session) bodyOf(sub *subject) (_ []byte, known bool) {
	if !sub.content.LacksBody() {
		return sub.content.BareBody(), true
	}
	p, known := s.WithBody(sub.Seq)
	if p == nil {
		return nil, known
	}
	return p.Body, true
}

// inAudience is the last part of the may-see rule, for a post and its subject.
func (s *Session) inAudience(it *schema.Item, sub *subject) bool {
	if s.Inbox.Reader != nil {
		s.involveSetter(sub, &s.Inbox.Involved)
	}
	sight := s.sight()
	return sight.InAudience(&s.Reader, &sub.Item, &sub.tags) && (!it.Is(schema.IsRepost) || sight.InAudience(&s.Reader, it, nil))
}

// involveSetter notes who wrote the post whose audience a reply inherits, if it does.
func (s *Session) involveSetter(sub *subject, involved *hot.Involved) {
	if sub.Is(schema.Inherits) {
		if setter := schema.Posts.Remembered(&s.Reader, sub.tags.Setter); setter != nil {
			involved.Add(setter.Author)
		}
	}
}

// Judge is the visibility rule. Pages, badges, change events, live updates and FEXPLAIN all use it.
func (s *Session) Judge(it *schema.Item, delivered bool) Verdict {
	v := s.Screen(it, delivered)
	if v == Shown && it.Is(schema.IsRepost) && s.duplicates(it) {
		v = Duplicate
	}
	if v != Shown && s.Inbox.Reader != nil {
		s.Inbox.notePassed(it, v)
	}
	return v
}

// shows judges a post that came by one of the viewer's sources.
func (s *Session) shows(it *schema.Item) bool { return s.Judge(it, true) == Shown }

// Explain judges a live post, and reports whether a block is among the reasons.
// A hidden feed is not a source, and naming that helps more than Unfollowed.
func (s *Session) Explain(it *schema.Item) (verdict Verdict, blocked bool) {
	s.explaining = true
	verdict = s.Judge(it, false)
	v, sub := &s.Viewer, s.subjectOf(it)
	if sub == nil || verdict <= Removed {
		return verdict, false
	}
	byBlockedFeed := verdict == Unfollowed && slices.ContainsFunc(sub.tags.To, func(feed uint32) bool { return v.Filters.Blocked.Has(feed) && v.Sources.Has(feed) })
	if verdict == Unfollowed && !it.Is(schema.IsRepost) && slices.ContainsFunc(sub.tags.To, v.Sources.Has) {
		verdict = Hidden
	}
	return verdict, involves(&v.Filters.Blocked, it) || s.names(sub, &v.Filters.Blocked, &idset.Set{}) || byBlockedFeed
}

// MaySee is the may-see rule, for a live post outside a timeline.
func (s *Session) MaySee(it *schema.Item) bool { return s.visibleSubject(it) != nil }

func (s *Session) visibleSubject(it *schema.Item) *subject {
	if s.State.Removed(it) || involves(&s.Viewer.Filters.Blocked, it) {
		return nil
	} else if sub := s.subjectOf(it); sub != nil && !s.State.Removed(&sub.Item) && s.inAudience(it, sub) {
		return sub
	}
	return nil
}

// Lists is MaySee for a page of posts, which also leaves out what the viewer has hidden or filtered.
func (s *Session) Lists(it *schema.Item) bool {
	if s.Viewer.hides(it) {
		return false
	}
	sub := s.visibleSubject(it)
	return sub != nil && !s.filters(sub) && s.Viewer.Labels.pass(&sub.tags)
}

// Notifies reports whether a notification that is tied to a post, or with 0 to none, shows. If that ends by itself, it also returns when.
func (s *Session) Notifies(post uint64) (shows bool, until int64) {
	var p hot.Post
	if post == 0 || !s.Open(post, 0, &p) {
		return post == 0, 0
	}
	sub := s.visibleSubject(&p.Item)
	if shows = sub != nil && !s.filters(sub) && !s.filtersThread(sub); shows && p.Is(schema.Expiring) {
		until = sub.tags.Expires
	}
	return shows, until
}

// Estranged reports whether there is a block between a reply's author and its parent's.
func (s *Session) Estranged(reply *schema.Item) bool {
	return reply.Is(schema.IsReply) && (&graph.Sight{ID: reply.Author}).Blocks(&s.Reader, reply.ParentAuthor())
}
