package rank

import (
	"math"
	"slices"

	"feedline/engine/feed/schema/engagement"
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
		v.stored, v.loaded = engagement.Views.Of(&s.Reader, s.Viewer.Incarnation), true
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
const postsPerHold = 512

// dropViewed leaves out the posts whose subject has been viewed.
func (sc *Scorer) dropViewed(s *timeline.Session, v *views) {
	kept := 0
	for step := range slices.Chunk(sc.posts, postsPerHold) {
		lowest, highest := uint64(math.MaxUint64), uint64(0)
		for i := range step {
			lowest, highest = min(lowest, step[i].Subject), max(highest, step[i].Subject)
		}
		var viewed [postsPerHold]uint8
		v.with(s, func(sorted []uint64) {
			if sorted = between(sorted, lowest, highest); len(sorted) > 0 {
				sc.viewed.load(sorted)
				for i := range step {
					_, found := sc.viewed.find(step[i].Subject)
					viewed[i] = uint8(found)
				}
			}
		})
		for i := range step {
			sc.posts[kept] = step[i]
			kept += 1 - int(viewed[i])
		}
	}
	sc.posts = sc.posts[:kept]
}

func between(sorted []uint64, lowest, highest uint64) []uint64 {
	if len(sorted) > 0 && sorted[len(sorted)-1] > highest {
		end, _ := slices.BinarySearch(sorted, highest+1)
		sorted = sorted[:end]
	}
	start, _ := slices.BinarySearch(sorted, lowest)
	return sorted[start:]
}
