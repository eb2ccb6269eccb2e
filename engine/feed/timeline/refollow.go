package timeline

import (
	"math"
	"slices"

	"feedline/engine/feed/hot"
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
)

// An inbox's Passed sums up what the visibility rule left out and a change of
// follows could bring back. While there is nothing of the kind, the inbox can be
// mended, which costs far less than pulling from every source.
//
// It has a bit for each account, modulo 62, to whom a reply was left out, one for audiences and one for duplicates.
const (
	passedPrivate   = 1 << 62
	passedDuplicate = 1 << 63
	// PassedAnything is for an inbox of which nothing is known.
	PassedAnything = math.MaxUint64
)

func passedReplyTo(account uint32) uint64 { return 1 << (account % 62) }

func (b *Inbox) notePassed(it *schema.Item, why Verdict) {
	switch why {
	case Reply:
		b.Passed |= passedReplyTo(it.Other)
	case Private:
		b.Passed |= passedPrivate
	case Duplicate:
		b.Passed |= passedDuplicate
		return
	default:
	}
	// It came by another feed too, so it may return after the reader has stopped following its author.
	if it.Is(schema.IsRepost) {
		b.Involved.Add(it.Other)
	} else if it.Is(schema.HasTo) {
		b.Involved.Add(it.Author)
	}
}

// revealedBy reports whether a change of follows may show a post that was left out.
func (b *Inbox) revealedBy(u *hot.Update) bool {
	return u.Stale&hot.StaleUnfollowed != 0 && b.Passed&passedDuplicate != 0 ||
		slices.ContainsFunc(u.Followed, func(feed uint32) bool { return b.Passed&(passedReplyTo(feed)|passedPrivate) != 0 })
}

// refollow mends an inbox after the reader's follows have changed: it judges
// what is there again, and merges in the posts of the added feeds.
func (b *Inbox) refollow(added []uint32) {
	s := b.s
	b.sift(b.Kept, record.Descending, func(p *hot.Post) (keep, more bool) {
		return s.Judge(&p.Item, false) == Shown, true
	})
	added = slices.DeleteFunc(added, func(feed uint32) bool { return !s.Viewer.isSource(feed) })
	if b.Floor != schema.Top && len(added) > 0 {
		s.Merge.Start(schema.Top, b.Floor, record.Descending).AddFeeds(added...)
		b.admitMerged()
	}
}

// admitMerged adds to the inbox what the merge has above its floor.
func (b *Inbox) admitMerged() {
	b.s.Merge.pull(func(it *schema.Item) bool {
		b.admit(it)
		return !it.Below(b.Floor)
	})
	b.s.skipped = 0
}

// admit adds a pulled post to the inbox, if it belongs there.
func (b *Inbox) admit(it *schema.Item) {
	var p hot.Post
	switch s := b.s; {
	case it.Below(b.Floor):
	case !s.shows(it) || !s.Open(it.Seq, it.Handle, &p):
		s.Skip(it.Position)
		b.PassOver(1)
	case p.Handle == 0:
		b.Forget()
	default:
		b.insert(&p.Item)
	}
}
