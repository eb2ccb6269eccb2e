package timeline

import (
	"feedline/engine/feed/hot"
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/posting"
)

// A post's copies are itself and its reposts. Time since the post is cut into
// periods of a day, and of the copies in one period that a reader could be
// shown, the first hides the rest.

// periodStart is the gap at which the period that holds a repost begins.
func periodStart(original, repost *schema.Item) schema.Position {
	into := (repost.Time - original.Time) % schema.DuplicatePeriodMs
	if into < 0 { // an import can date a repost before its original
		into += schema.DuplicatePeriodMs
	}
	return schema.Position{Time: repost.Time - into}
}

// duplicates reports whether the viewer has an earlier copy of a repost in its period.
func (s *Session) duplicates(repost *schema.Item) bool {
	found := false
	originalLives := s.earlierCopies(repost, func(schema.Position) bool { found = true; return false })
	return found || !originalLives
}

// ShownCopy returns the sequence number of the copy that the viewer is shown in a repost's period.
func (s *Session) ShownCopy(repost *schema.Item) uint64 {
	first := repost.Position
	s.earlierCopies(repost, func(at schema.Position) bool {
		if at.Below(first) {
			first = at
		}
		return true
	})
	return first.Seq
}

// earlierCopies visits, in no order, the copies below a repost in its period that pass the
// viewer's other rules. It reports whether the original is stored. visit must not use memory.
func (s *Session) earlierCopies(repost *schema.Item, visit func(schema.Position) bool) bool {
	var original schema.Item
	if s.load(repost.Target, 0, &original) == nil {
		return false
	}
	start := periodStart(&original, repost)
	earlier := func(it *schema.Item) bool {
		return it.Below(repost.Position) && !it.Below(start) && it.Seq <= s.State.Seq && !s.State.Killed(it)
	}
	offer := func(it *schema.Item) bool { return !earlier(it) || !s.passesAsCopy(it) || visit(it.Position) }
	if earlier(&original) && s.Screen(&original, false) == Shown && !visit(original.Position) {
		return true
	}
	loadedTo, held := s.Memory.Reposters(repost.Target)
	if !held && s.loadFewCopies(repost, start) {
		for i := 0; i < len(s.few.copies) && offer(&s.few.copies[i]); i++ {
		}
		return true
	}
	if loadedTo != hot.AllLoaded {
		s.loadReposters(repost.Target)
	}
	s.eachRepostBySource(repost.Target, func(author uint32, at schema.Position) bool {
		return offer(&schema.Item{Position: at, Target: repost.Target, Author: author, Other: repost.Other, Flags: schema.IsRepost})
	})
	return true
}

// passesAsCopy is the rule for another repost of a post that passes it. It uses neither memory nor the store.
func (s *Session) passesAsCopy(it *schema.Item) bool {
	v, sight := &s.Viewer, s.sight()
	if !v.isSource(it.Author) {
		return false
	} else if s.Inbox.Reader != nil {
		s.Inbox.involve(it, true)
	}
	return !v.Filters.RepostsMuted.Has(it.Author) && !s.State.Removed(it) && sight.InAudience(&s.Reader, it, nil)
}

const (
	// maxFewCopies is how many reposts are cheaper to go through than the viewer's sources.
	maxFewCopies = 32
	// repostersPerSource is how many a read loads into memory for each source that it would otherwise seek.
	repostersPerSource = 128
	// repostersPerStep bounds one hold of the memory lock.
	repostersPerStep = 512
)

// fewCopies is the reposts below one repost in its period, read once for all its viewers.
type fewCopies struct {
	below  uint64
	copies []schema.Item
}

// loadFewCopies reports whether they are few.
func (s *Session) loadFewCopies(repost *schema.Item, start schema.Position) bool {
	few := &s.few
	if few.below != repost.Seq {
		few.below, few.copies = repost.Seq, few.copies[:0]
		scan := s.Scan()
		defer scan.Close()
		schema.RepostsOf(repost.Target).Each(&scan, start, repost.Position, record.Ascending, func(other schema.Item) bool {
			few.copies = append(few.copies, other)
			return len(few.copies) <= maxFewCopies
		})
	}
	return len(few.copies) <= maxFewCopies
}

func (s *Session) loadReposters(post uint64) {
	s.grew = true
	s.Memory.LoadReposters(post, 1+repostersPerSource*s.Viewer.Sources.Len()/repostersPerStep, func(from uint32) (step []schema.Item, next uint32, ok bool) {
		scan, next := s.Scan(), uint32(hot.AllLoaded)
		defer scan.Close()
		posting.Reposters.Each(&scan, post, from, func(author uint32, at schema.Position) bool {
			if len(step) >= repostersPerStep && author != from {
				next = author
				return false
			}
			step = append(step, schema.Item{Author: author, Position: at})
			return true
		})
		return step, next, s.Err == nil
	})
}

// eachRepostBySource visits at least the reposts of a post by the viewer's sources.
func (s *Session) eachRepostBySource(post uint64, visit func(author uint32, at schema.Position) bool) {
	next := s.Memory.EachRepostAmong(post, &s.Viewer.Sources, visit) // every repost by an account below it has been visited
	scan := s.Scan()
	defer scan.Close()
	for source := range s.Viewer.Sources.All() {
		if next == hot.AllLoaded { // there are no more, or visit has had enough
			return
		} else if source >= next {
			next = hot.AllLoaded
			posting.Reposters.Each(&scan, post, source, func(author uint32, at schema.Position) bool {
				if author > source {
					next = author
				}
				return author == source && visit(author, at)
			})
		}
	}
}
