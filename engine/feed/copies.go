package feed

// A post's copies are itself and its reposts. Time since the post is cut into
// periods of a day, and of the copies in one period that a reader could be
// shown, the first hides the rest.

// periodStart is the gap at which the period that holds a repost begins.
func periodStart(original, repost *item) position {
	into := (repost.time - original.time) % duplicatePeriodMs
	if into < 0 { // an import can date a repost before its original
		into += duplicatePeriodMs
	}
	return position{time: repost.time - into}
}

// duplicates reports whether the viewer has an earlier copy of a repost in its period.
func (s *Session) duplicates(repost *item) bool {
	found := false
	originalLives := s.earlierCopies(repost, func(position) bool { found = true; return false })
	return found || !originalLives
}

// shownCopy returns the sequence number of the copy that the viewer is shown in a repost's period.
func (s *Session) shownCopy(repost *item) uint64 {
	first := repost.position
	s.earlierCopies(repost, func(at position) bool {
		if at.below(first) {
			first = at
		}
		return true
	})
	return first.seq
}

// earlierCopies visits, in no order, the copies below a repost in its period that
// pass the viewer's other rules. It reports whether the original is stored.
// visit may run under the memory lock.
func (s *Session) earlierCopies(repost *item, visit func(position) bool) bool {
	var original item
	if s.load(repost.target, 0, &original) == nil {
		return false
	}
	start := periodStart(&original, repost)
	inPeriod := func(at position) bool { return at.below(repost.position) && !at.below(start) && at.seq <= s.state.seq }
	if inPeriod(original.position) && !s.state.killed(&original) &&
		s.viewer.screen(&original, s.toOf(&original), false) == verdictShown && !visit(original.position) {
		return true
	}
	offer := func(author uint32, at position) bool {
		other := item{position: at, target: repost.target, author: author, other: repost.other, flags: isRepost}
		return !inPeriod(at) || s.state.killed(&other) || s.viewer.screen(&other, nil, false) != verdictShown || visit(at)
	}
	if s.memory().reposters[repost.target] == nil && s.loadFewCopies(repost, start) {
		for _, other := range s.few.copies {
			if !offer(other.author, other.position) {
				break
			}
		}
		return true
	}
	s.eachRepostBySource(repost.target, offer)
	return true
}

// maxFewCopies is how many reposts are cheaper to go through than the viewer's sources.
const maxFewCopies = 32

// fewCopies is the reposts below one repost in its period, read once for all its viewers.
type fewCopies struct {
	below  uint64
	copies []item
}

// loadFewCopies reports whether they are few.
func (s *Session) loadFewCopies(repost *item, start position) bool {
	few := &s.few
	if few.below != repost.seq {
		few.below, few.copies = repost.seq, few.copies[:0]
		scan := s.scan()
		defer scan.close()
		scan.items(repostsOf(repost.target), start, repost.position, ascending, func(other item) bool {
			few.copies = append(few.copies, other)
			return len(few.copies) <= maxFewCopies
		})
	}
	return len(few.copies) <= maxFewCopies
}
