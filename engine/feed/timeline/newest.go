package timeline

import (
	"slices"

	"feedline/engine/feed/hot"
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
)

// AppendNewest appends up to n of the timeline's newest posts.
func (b *Inbox) AppendNewest(dst []hot.Brief, n int) []hot.Brief {
	start := len(dst)
	if kept := b.Kept[:min(n, len(b.Kept))]; len(kept) == n || b.Floor == schema.Bottom {
		if dst = slices.Grow(dst, len(kept))[:start+len(kept)]; b.allLive(kept, dst[start:]) {
			b.s.Memory.CountRead(true)
			return dst
		}
	}
	dst = dst[:start]
	b.s.Merge.expect(n - len(b.Kept))
	defer b.s.Merge.expect(0)
	b.Walk(schema.Top, schema.Bottom, record.Descending, func(p *hot.Post) bool {
		dst = append(dst, p.Brief())
		return len(dst)-start < n
	})
	return dst
}

// allLive fills dst, unless a walk would have to drop one of the kept posts or load it.
func (b *Inbox) allLive(kept []schema.Handle, dst []hot.Brief) bool {
	s, p := b.s, &b.step[0]
	// These can end a post, or hide it, with no mark in memory.
	const doubtful = schema.Expiring | schema.Retagged
	if len(s.State.Erasing) > 0 {
		return false
	}
	for start := 0; start < len(kept); start += hot.MaxBriefs {
		step := dst[start:min(start+hot.MaxBriefs, len(kept))]
		flags, whole := s.Memory.Briefs(kept[start:start+len(step)], step)
		if !whole || flags&doubtful != 0 && slices.ContainsFunc(step, func(post hot.Brief) bool {
			return post.Flags&doubtful != 0 && (!s.Open(post.Seq, post.Handle, p) || !s.stillSees(p))
		}) {
			return false
		}
	}
	return true
}
