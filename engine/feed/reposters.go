package feed

import (
	"math"
	"math/rand/v2"
	"slices"

	"feedline/engine/feed/idset"
	"feedline/engine/kv"
)

// reposters caches who has reposted a much-reposted post, so that finding the
// copies among a reader's sources reads nothing from the store.
//
// It is registered empty and loaded in steps, in order of account. Installs
// write to it from the start, so a load never overwrites what is newer.
type reposters struct {
	byAuthor map[uint32]position
	loadedTo uint32 // it has every repost by an account below this
	loading  bool
	used     recent
}

const (
	allLoaded = math.MaxUint32
	// removedTime marks a repost that has been deleted, which is then in no period.
	removedTime   = math.MaxInt64
	reposterBytes = 48
	// repostersPerSource is how many a read loads for each source that it would otherwise seek.
	repostersPerSource = 128
)

// putReposter keeps the latest that is known of an account's repost.
func (m *memory) putReposter(rs *reposters, author uint32, at position) {
	old, known := rs.byAuthor[author]
	if !known {
		m.charge(useReposters, reposterBytes)
	}
	if old.seq < at.seq || old.seq == at.seq && at.time == removedTime {
		rs.byAuthor[author] = at
	}
}

func (m *memory) installRepost(it *item, kind changeKind) {
	switch rs := m.reposters[it.target]; {
	case rs == nil:
	case kind == changePost:
		m.putReposter(rs, it.author, it.position)
	case kind == changeDelete:
		m.putReposter(rs, it.author, position{removedTime, it.seq})
	}
}

func (m *memory) evictReposters() {
	left := evictionStep
	for post, rs := range m.reposters {
		if !rs.used.Swap(false) {
			m.charge(useReposters, -reposterBytes*int64(1+len(rs.byAuthor)))
			delete(m.reposters, post)
			return
		}
		if left--; left == 0 {
			return
		}
	}
}

// eachRepostBySource visits at least the reposts of a post by the viewer's sources.
func (s *Session) eachRepostBySource(post uint64, visit func(author uint32, at position) bool) {
	if rs := s.memory().reposters[post]; rs == nil || rs.loadedTo != allLoaded && !rs.loading {
		s.loadReposters(post)
	}
	var loadedTo uint32
	if rs := s.memory().reposters[post]; rs != nil {
		rs.used.touch()
		if loadedTo = rs.loadedTo; !rs.eachAmong(&s.viewer.sources, visit) || loadedTo == allLoaded {
			return
		}
	}
	scan, prefix := s.scan(), slices.Clip(reactorsKey(post, kindReposts))
	defer scan.close()
	next := loadedTo // no account from the last seek up to this one has reposted
	for source := range s.viewer.sources.All() {
		if source < next {
			continue
		}
		next = allLoaded
		scan.each(prefix.u32(source), kv.End(prefix), ascending, func(key []byte, d *decoder) bool {
			author, at := decode(key[len(prefix):]).u32(), d.place()
			if author > source {
				next = author
			}
			return author == source && visit(author, at)
		})
		if next == allLoaded { // there are no more, or visit has had enough
			return
		}
	}
}

// eachAmong goes through the smaller of the two sets, and reports whether it got to the end. It
// starts at random, so that in no order of reposts is the first that matters always met late.
func (rs *reposters) eachAmong(accounts *idset.Set, visit func(author uint32, at position) bool) bool {
	if len(rs.byAuthor) <= accounts.Len() || accounts.Len() == 0 {
		for author, at := range rs.byAuthor {
			if !visit(author, at) {
				return false
			}
		}
		return true
	}
	for author := range accounts.Rotated(rand.IntN(accounts.Len())) {
		if at, reposted := rs.byAuthor[author]; reposted && !visit(author, at) {
			return false
		}
	}
	return true
}

// loadReposters takes the next step of loading, if memory has room and no other read is at it.
func (s *Session) loadReposters(post uint64) {
	if m := s.memory(); m.stamps == nil || !m.mayGrow(useReposters) {
		return
	}
	var rs *reposters
	var next uint32
	s.exclusive(func(m *memory) {
		if m.reposters[post] == nil {
			m.reposters[post] = &reposters{byAuthor: map[uint32]position{}}
			m.charge(useReposters, reposterBytes)
		}
		if !m.reposters[post].loading {
			rs = m.reposters[post]
			rs.loading, next = true, rs.loadedTo
		}
	})
	if rs == nil {
		return
	}
	stored := facts{reader: s.service.store} // the read's own snapshot may be older than the registration
	held := true
	for left := repostersPerSource * s.viewer.sources.Len(); held && left > 0 && next != allLoaded; left -= repostersPerStep {
		var step []item
		step, next = stored.repostsFrom(post, next)
		s.exclusive(func(m *memory) {
			if held = m.reposters[post] == rs && stored.err == nil && m.mayGrow(useReposters); held {
				for i := range step {
					m.putReposter(rs, step[i].author, step[i].position)
				}
				rs.loadedTo = next
			}
		})
	}
	s.fail(stored.err)
	s.exclusive(func(*memory) { rs.loading = false })
}

// repostersPerStep bounds one hold of the memory lock.
const repostersPerStep = 512

// repostsFrom reads a step of a post's reposts from an account on, and returns the account to go on from.
func (f *facts) repostsFrom(post uint64, from uint32) (step []item, next uint32) {
	next = allLoaded
	f.underFrom(reactorsKey(post, kindReposts), record{}.u32(from), func(rest, d *decoder) bool {
		it := item{author: rest.life().id, position: d.place()}
		if len(step) >= repostersPerStep && it.author != from {
			next = it.author
			return false
		}
		step = append(step, it)
		return true
	})
	return step, next
}
