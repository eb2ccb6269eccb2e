package feed

import "math"

// maxBackfilled is how many newly followed feeds are merged into an inbox. For more, it is pulled again.
const maxBackfilled = 16

// passedOver sums up what the visibility rule left out of an inbox and a change
// of follows could bring back. While there is nothing of the kind, the inbox
// can be mended, which costs far less than pulling from every source.
type passedOver struct {
	repliesTo  uint64 // a bit for each account, modulo 64, to whom a reply was left out
	duplicates bool
}

var passedAnything = passedOver{math.MaxUint64, true}

func (p *passedOver) note(it *item, why verdict) {
	if why == verdictReply {
		p.repliesTo |= 1 << (it.other % 64)
	}
	p.duplicates = p.duplicates || why == verdictDuplicate
}

// revealedBy reports whether following some feeds, or unfollowing any, may show a post that was left out.
func (p *passedOver) revealedBy(followed []uint32, unfollowed bool) bool {
	for _, feed := range followed {
		if p.repliesTo&(1<<(feed%64)) != 0 {
			return true
		}
	}
	return unfollowed && p.duplicates
}

// refollow mends an inbox after the reader's follows have changed: it judges
// what is there again, and merges in the posts of the added feeds.
func (s *Session) refollow(r *reader, added []uint32) {
	shown := r.kept[:0]
	for _, h := range r.kept {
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
	s.pull(func(it *item) bool {
		switch e := s.entry(); {
		case it.below(r.floor):
			return false
		case !s.shows(it) || !s.open(it.seq, it.handle, e):
			if !s.skip(it.position) {
				r.forget()
			}
		case e.handle == 0:
			r.forget()
		default:
			s.insert(r, &e.item)
		}
		return true
	})
	s.skipped = 0
}
