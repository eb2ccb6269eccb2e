package timeline

import (
	"math"

	"feedline/engine/feed/hot"
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/posting"
)

// An inbox that took many filtered posts to fill is sparse. Pulling one again would repeat that
// work, so it is mended where another would be dropped, and may grow to the deepest that is read at once.
const (
	// An inbox is sparse once it has passed over MinSparseSkips posts, and skipsPerKept more for each that it holds.
	MinSparseSkips = 1024
	skipsPerKept   = 4
	// MaxWindow is the most entries that a badge or a ranking reads.
	MaxWindow = 5000
)

// PassOver counts posts that a pull left out of the inbox.
func (b *Inbox) PassOver(posts int) {
	b.Skipped = uint32(min(int64(b.Skipped)+int64(posts), math.MaxUint32))
	if b.Sparse == nil && int(b.Skipped) > MinSparseSkips+skipsPerKept*len(b.Kept) {
		b.Sparse = &hot.Sparse{Head: b.s.State.Head()}
	}
}

// sparseRoom is the size that being sparse lets an inbox grow to.
func (b *Inbox) sparseRoom() int {
	if b.Sparse == nil {
		return 0
	}
	return min(int(b.Skipped/skipsPerKept), MaxWindow+1)
}

// refreshSparse pulls only what has come since the last read, if deliveries were missed.
func (b *Inbox) refreshSparse() {
	since := b.Sparse.Head
	if b.Sparse.Head = b.s.State.Head(); b.update.CompleteFrom != schema.Bottom {
		b.update.Arrivals = b.update.Arrivals[:0]
		b.pullSince(since)
	}
}

// pullSince adds to the inbox what has come after an arrival.
func (b *Inbox) pullSince(since schema.Position) {
	s := b.s
	if since.Seq < s.State.Pruned {
		b.Forget()
		return
	}
	log := s.ChangesAfter(since.Seq)
	log.Each(s.State.Seq, func(c *posting.Change) bool {
		switch it := &c.Item; {
		case c.Kind >= schema.ChangeReload:
			b.Forget()
		case c.Kind == schema.ChangeEdit || !s.Viewer.reaches(c) && !it.Is(schema.Restricted):
		case it.Is(schema.IsRepost): // it may hide another copy, or have hidden one
			b.Forget()
		case c.Kind == schema.ChangePost:
			if p := new(hot.Post); s.Open(it.Seq, 0, p) {
				b.admit(&p.Item)
			}
		}
		return b.Floor != schema.Top
	})
	if b.Floor != schema.Top {
		s.Merge.Start(schema.Top, since.GapAbove(), record.Descending).AddSources()
		b.admitMerged()
	}
}
