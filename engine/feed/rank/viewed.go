package rank

import (
	"slices"

	"feedline/engine/feed/schema"
	"feedline/engine/feed/timeline"
)

// views is one read's access to the posts that its viewer has viewed.
type views struct {
	stored []uint64 // sorted, if memory did not hold them
	loaded bool
}

// with lends them to use, sorted.
func (v *views) with(s *timeline.Session, use func(sorted []uint64)) {
	if !v.loaded {
		if s.Viewer.ID == 0 || s.Inbox.Active && s.Memory.Viewed(s.Inbox.Reader, use) {
			return
		}
		v.stored, v.loaded = schema.Views.Of(&s.Reader, s.Viewer.Incarnation), true
		if slices.Sort(v.stored); s.Inbox.Active && s.Err == nil {
			s.Memory.KeepViewed(s.Inbox.Reader, s.State, v.stored)
			s.Grew()
		}
	}
	use(v.stored)
}

func (v *views) has(s *timeline.Session, post uint64) (found bool) {
	v.with(s, func(sorted []uint64) { _, found = slices.BinarySearch(sorted, post) })
	return found
}

// postsPerHold bounds one hold of the memory lock.
const postsPerHold = 1024

// dropViewed leaves out the posts whose subject has been viewed.
func (sc *Scorer) dropViewed(s *timeline.Session, v *views) {
	kept := 0
	for start := 0; start < len(sc.posts); start += postsPerHold {
		step := sc.posts[start:min(start+postsPerHold, len(sc.posts))]
		left := len(step)
		v.with(s, func(sorted []uint64) { left = moveUnviewedUp(step, sorted) })
		kept += copy(sc.posts[kept:], step[:left])
	}
	sc.posts = sc.posts[:kept]
}

// moveUnviewedUp returns how many posts are not in sorted. Posts come mostly newest first, so each search starts where the last ended.
func moveUnviewedUp(posts []scored, sorted []uint64) (n int) {
	finger := len(sorted)
	for i := range posts {
		p := &posts[i]
		above := countUpTo(sorted, p.subject, finger)
		if p.subject == p.Seq {
			finger = above
		}
		if above == 0 || sorted[above-1] != p.subject {
			posts[n] = *p
			n++
		}
	}
	return n
}

// countUpTo is how many of sorted are at most x. It gallops, so it takes the logarithm of the distance below a guess.
func countUpTo(sorted []uint64, x uint64, guess int) int {
	low, high := guess, guess
	if guess < len(sorted) && sorted[guess] <= x {
		high = len(sorted)
	}
	for step := 1; low > 0 && sorted[low-1] > x; step *= 2 {
		low, high = max(low-step, 0), low-1
	}
	for low < high {
		if middle := int(uint(low+high) / 2); sorted[middle] <= x {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}
