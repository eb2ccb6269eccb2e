package rank

import (
	"slices"

	"feedline/engine/feed/hot"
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
const postsPerHold = 512

// dropViewed leaves out the posts whose subject has been viewed.
func (sc *Scorer) dropViewed(s *timeline.Session, v *views) {
	kept := 0
	for step := range slices.Chunk(sc.posts, postsPerHold) {
		var viewed [postsPerHold]bool
		v.with(s, func(sorted []uint64) { findAll(step, sorted, &sc.searches, &viewed) })
		for i := range step {
			sc.posts[kept] = step[i]
			kept += bit(!viewed[i])
		}
	}
	sc.posts = sc.posts[:kept]
}

// search is a binary search in progress, for the post with an index.
type search struct {
	post      uint64
	at, index int32
}

// findAll looks up each post's subject. A Bloom filter of the newest views rules out most that are absent. The rest
// take each step of a binary search together and without a branch, so the processor neither waits nor guesses wrong.
func findAll(posts []hot.Brief, sorted []uint64, searches *[postsPerHold]search, found *[postsPerHold]bool) {
	const hashBits = 14
	hash := func(post uint64) uint64 { return post * 0x9e3779b97f4a7c15 >> (64 - hashBits) }
	if len(sorted) == 0 {
		return
	}
	var filter [1 << hashBits / 64]uint64
	filtered, oldest := len(sorted), posts[len(posts)-1].Seq
	for least := max(filtered-2*postsPerHold, 0); filtered > least && sorted[filtered-1] >= oldest; filtered-- {
		h := hash(sorted[filtered-1])
		filter[h/64] |= 1 << (h % 64)
	}
	unfiltered := uint64(0)
	if filtered > 0 {
		unfiltered = sorted[filtered-1]
	}
	n := 0
	for i := range posts {
		post, h := posts[i].Subject, hash(posts[i].Subject)
		searches[n] = search{post: post, index: int32(i)}
		n += int(filter[h/64]>>(h%64)&1) | bit(post <= unfiltered)
	}
	for left := len(sorted); left > 1; left -= left / 2 {
		for i := range searches[:n] {
			search := &searches[i]
			search.at += int32(left / 2 & -bit(sorted[int(search.at)+left/2] <= search.post))
		}
	}
	for _, search := range searches[:n] {
		found[search.index] = sorted[search.at] == search.post
	}
}

func bit(holds bool) (n int) {
	if holds {
		n = 1
	}
	return n
}
