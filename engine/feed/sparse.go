package feed

import "math"

// sparse is the extra state of an inbox that took many filtered posts to fill.
// Pulling one again would repeat that work, so it is mended where another would
// be dropped, and may grow to the deepest that a badge or a ranking reads.
type sparse struct {
	head  position // the latest arrival that it has merged
	quiet seqRange // logged changes that gave the reader no event
}

const (
	// An inbox is sparse once it has passed over minSparseSkips posts, and skipsPerKept more for each that it holds.
	minSparseSkips = 1024
	skipsPerKept   = 4
)

// passOver counts posts that a pull left out of the inbox.
func (s *Session) passOver(r *reader, posts int) {
	r.skipped = uint32(min(int64(r.skipped)+int64(posts), math.MaxUint32))
	if r.sparse == nil && int(r.skipped) > minSparseSkips+skipsPerKept*len(r.kept) {
		r.sparse = &sparse{head: s.state.head()}
	}
}

// sparseRoom is the size that being sparse lets an inbox grow to.
func (b *inbox) sparseRoom() int {
	if b.sparse == nil {
		return 0
	}
	return min(int(b.skipped/skipsPerKept), MaxRankWindow+1)
}

// keepSparse brings a sparse inbox up to the present. If deliveries were missed, it pulls only what has come since its last read.
func (s *Session) keepSparse(r *reader, missed bool) {
	since := r.sparse.head
	if r.sparse.head = s.state.head(); !missed {
		return
	}
	s.arrivals = s.arrivals[:0]
	if since.seq < s.state.pruned {
		r.forget()
		return
	}
	log := changeLog{Session: s, loadedTo: since.seq}
	log.each(s.state.seq, func(c *change) bool {
		switch it := &c.item; {
		case c.kind == changeEdit || s.viewer.screen(it, c.to, true) != verdictShown:
		case it.is(isRepost): // it may hide another copy, or have hidden one
			r.forget()
		case c.kind == changePost:
			s.admit(r, it)
		}
		return r.floor != top
	})
	if r.floor != top {
		s.mergeSources(top, descending)
		s.merge.until = since.gapAbove()
		s.admitMerged(r)
	}
}
