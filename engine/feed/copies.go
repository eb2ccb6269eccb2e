package feed

import (
	"slices"
)

// duplicates reports whether the viewer has another copy of a repost below it and within a day of it.
func (s *Session) duplicates(repost *item) (found bool) {
	oldest := oldestCopy(repost)
	hides := func(it *item) bool {
		return it.below(repost.position) && !it.below(oldest) && it.seq <= s.state.seq &&
			!s.state.killed(it) && s.viewer.screen(it, s.toOf(it), false) == verdictShown
	}
	copyBy := func(author uint32, at position) *item {
		return &item{position: at, target: repost.target, author: author, other: repost.other, flags: isRepost}
	}
	var original item
	if s.load(repost.target, 0, &original) == nil || hides(&original) {
		return true
	}
	if known := &s.copies; known.below == repost.seq {
		for source := range s.viewer.sources.All() {
			if at, reposted := known.byAuthor[source]; reposted && hides(copyBy(source, at)) {
				return true
			}
		}
		if known.complete {
			return false
		}
	}
	// Go through the reposts or, when they are more, through the sources.
	scan := s.scan()
	defer scan.close()
	left := copiesPerSource * (1 + s.viewer.sources.Len())
	scan.items(repostsOf(repost.target), oldest, repost.position, descending, func(other item) bool {
		found, left = hides(&other), left-1
		return !found && left > 0
	})
	if found || left > 0 {
		return found
	}
	for source := range s.viewer.sources.All() {
		reposters := slices.Clip(reactorsKey(repost.target, kindReposts))
		scan.each(reposters.u32(source), reposters.u32(source+1), ascending, func(_ []byte, d *decoder) bool {
			found = hides(copyBy(source, d.place()))
			return !found
		})
		if found {
			return true
		}
	}
	return false
}

func oldestCopy(repost *item) position { return position{time: max(0, repost.time-duplicateWindowMs)} }

const (
	// copiesPerSource is how many reposts are read in the time of one seek.
	copiesPerSource = 8
	// copiesPerViewer is what each viewer of a repost would read anyway, if it were viral.
	copiesPerViewer = 1024
	// maxKnownCopies bounds them to about 10 MB.
	maxKnownCopies = 1 << 18
)

// copies is the latest reposts that could hide one repost, read once for many viewers.
type copies struct {
	below    uint64 // that repost, or 0
	byAuthor map[uint32]position
	complete bool
}

func (s *Session) loadCopies(repost *item, viewers int) copies {
	c := copies{below: repost.seq, byAuthor: map[uint32]position{}, complete: true}
	left := min(viewers*copiesPerViewer, maxKnownCopies)
	scan := s.scan()
	defer scan.close()
	scan.items(repostsOf(repost.target), oldestCopy(repost), repost.position, descending, func(other item) bool {
		if !s.state.killed(&other) {
			c.byAuthor[other.author] = other.position
		}
		left--
		c.complete = left > 0
		return c.complete
	})
	return c
}
