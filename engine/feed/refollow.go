package feed

import "math"

// maxBackfilled is how many newly followed feeds are merged into an inbox. For more, it is pulled again.
const maxBackfilled = 16

// passedOver sums up what the visibility rule left out of an inbox and a change
// of follows could bring back. While there is nothing of the kind, the inbox
// can be mended, which costs far less than pulling from every source.
//
// It has a bit for each account, modulo 63, to whom a reply was left out, and one for duplicates.
type passedOver uint64

const (
	passedDuplicate passedOver = 1 << 63
	passedAnything  passedOver = math.MaxUint64
)

func passedReplyTo(account uint32) passedOver { return 1 << (account % 63) }

func (p *passedOver) note(it *item, why verdict) {
	switch why {
	case verdictReply:
		*p |= passedReplyTo(it.other)
	case verdictDuplicate:
		*p |= passedDuplicate
	default:
	}
}

// revealedBy reports whether following some feeds, or unfollowing any, may show a post that was left out.
func (p *passedOver) revealedBy(followed []uint32, unfollowed bool) bool {
	for _, feed := range followed {
		if *p&passedReplyTo(feed) != 0 {
			return true
		}
	}
	return unfollowed && *p&passedDuplicate != 0
}

// refollow mends an inbox after the reader's follows have changed: it judges
// what is there again, and merges in the posts of the added feeds.
func (s *Session) refollow(r *reader, added []uint32) {
	shown := r.kept[:0]
	for i, h := range r.kept {
		if i%preloadedEntries == 0 {
			s.preloadPosts(r.kept[i:min(i+preloadedEntries, len(r.kept))])
		}
		row := s.memory().posts.at(h)
		if row == nil {
			r.forget()
			return
		}
		if it := row.item; s.judge(&it, s.toOf(&it), false) == verdictShown {
			shown = append(shown, h)
		}
	}
	if r.kept = shown; r.floor == top || len(added) == 0 {
		return
	}
	s.startMerge(top, descending)
	for _, feed := range added {
		if s.viewer.isSource(feed) {
			s.addFeed(feed)
		}
	}
	s.admitMerged(r)
}

// admitMerged adds to an inbox what the merge has above its floor.
func (s *Session) admitMerged(r *reader) {
	s.pull(func(it *item) bool {
		s.admit(r, it)
		return !it.below(r.floor)
	})
	s.skipped = 0
}

// admit adds a pulled post to an inbox, if it belongs there.
func (s *Session) admit(r *reader, it *item) {
	switch e := s.entry(); {
	case it.below(r.floor):
	case !s.shows(it) || !s.open(it.seq, it.handle, e):
		s.skip(it.position)
		s.passOver(r, 1)
	case e.handle == 0:
		r.forget()
	default:
		s.insert(r, &e.item)
	}
}
