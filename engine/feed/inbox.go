package feed

import (
	"slices"
	"sort"
)

// inbox is the judged top of a reader's timeline. With the reader's ring and
// the two logs, which hold what has come since, it is exact.
type inbox struct {
	// kept is every post at or above floor that the visibility rule showed, newest
	// first. Some may have died since. Below floor, reads pull.
	// Its capacity follows how far this reader pages, up to the inbox size.
	kept  []handle
	floor position
	// The next entries of the celebrity log and the push queue that this reader has not merged.
	celebrities, queued uint64
	passed              passedOver
	skipped             uint32 // posts that pulls passed over while filling it
	sparse              *sparse
}

const (
	// minDepth is a page of the default size, with room for some deletes.
	minDepth = 32
	// noticesPerSource is where merging the celebrity log costs more than a pull.
	noticesPerSource = 4
)

// forget empties the inbox, which is always right.
func (b *inbox) forget() { b.kept, b.floor, b.passed, b.skipped, b.sparse = b.kept[:0], top, 0, 0, nil }

// settle brings a reader's inbox up to the present, and makes them the viewer.
func (s *Session) settle(r *reader) {
	m := s.memory()
	if !r.retired { // otherwise no write has kept the follows current, and the read answers for when it loaded them
		s.state = m.state
	}
	stale, added, refiltered := r.stale, r.added, r.refiltered
	if stale != 0 {
		r.stale, r.added, r.refiltered = 0, nil, nil
	}
	if s.now >= r.filters.expires || s.now < r.filters.expired {
		stale |= staleFilters
	}
	if stale&staleTaste != 0 {
		r.taste = nil
	}
	if stale&(staleBadge|staleFilters) != 0 {
		r.badge = badge{}
	}
	s.viewer = viewer{life: r.life, sources: r.follows, filters: r.filters, asked: true}
	s.keeps = !r.retired
	if stale&(staleInbox|staleFilters) != 0 || r.retired || r.passed.revealedBy(added, stale&staleUnfollowed != 0) {
		r.forget()
	}
	s.arrivals = s.arrivals[:0]
	missed := s.keeps && !s.collect(m, r)
	if missed && r.sparse == nil {
		r.forget()
	}
	if stale&staleFilters != 0 {
		refiltered = nil
	}
	if stale&staleFilters != 0 || refiltered != nil {
		r.filters = s.refreshFilters(r.filters, s.standing(r.life.id), refiltered)
		s.viewer.filters, s.grew = r.filters, true
	}
	if r.sparse != nil {
		s.keepSparse(r, missed)
	}
	for i := range s.arrivals {
		if it := &s.arrivals[i]; !it.below(r.floor) && s.shows(it) {
			s.insert(r, it)
		}
	}
	if stale&(staleFollowed|staleUnfollowed) != 0 {
		s.refollow(r, added)
	}
}

// collect takes, in one hold of the lock, every post that has been delivered to
// a reader since their last read. It reports false if some cannot be known.
func (s *Session) collect(m *memory, r *reader) bool {
	var overflowed bool
	s.handles, overflowed = m.slots.drain(r.slot, s.handles[:0])
	pushed := len(s.handles)
	celebrities, queued := r.celebrities, max(r.queued, m.queue.first)
	r.celebrities, r.queued = m.celebrities.next, m.queue.next
	behind := m.celebrities.next - celebrities
	if r.floor == top || behind > celebrityLogSize || behind > uint64(maxRingSize+noticesPerSource*r.follows.Len()) {
		return false
	}
	for ; celebrities < m.celebrities.next; celebrities++ {
		if n := m.celebrities.notices[celebrities%celebrityLogSize]; r.follows.Has(n.feed) {
			s.handles = append(s.handles, n.post)
		}
	}
	for ; queued < m.queue.next; queued++ {
		if n := m.queue.at(queued); r.follows.Has(n.feed) {
			s.handles = append(s.handles, n.post)
		}
	}
	for _, h := range s.handles {
		row := m.posts.at(h)
		if row == nil {
			return false
		}
		s.arrivals = append(s.arrivals, row.item)
	}
	if overflowed {
		// A post that was pushed as it arrived, in order, is above all that were pushed before it.
		i := slices.IndexFunc(s.arrivals[:pushed], func(it item) bool { return !it.is(isBackdated | isQueued) })
		if i < 0 || r.sparse != nil {
			return false
		}
		s.raiseFloor(r, s.arrivals[i].position)
	}
	return true
}

// locate returns how many kept posts are at or above a gap. If it meets one
// that has been evicted, it empties the inbox.
func (s *Session) locate(r *reader, gap position) int {
	if gap == top {
		return 0
	}
	posts, evicted := &s.memory().posts, false
	below := func(i int) bool {
		row := posts.at(r.kept[i])
		evicted = evicted || row == nil
		return row == nil || row.below(gap)
	}
	n := 0
	if len(r.kept) > 0 && !below(0) { // most arrivals go on top
		n = sort.Search(len(r.kept), below)
	}
	if evicted {
		r.forget()
		return 0
	}
	return n
}

func (s *Session) raiseFloor(r *reader, floor position) {
	if r.kept = r.kept[:s.locate(r, floor)]; r.floor.below(floor) {
		r.floor = floor
	}
}

// insert adds an arrival in order, once: it may come by several feeds, or by the queue and then the ring.
func (s *Session) insert(r *reader, it *item) {
	i := s.locate(r, it.position)
	if r.floor == top || i > 0 && r.kept[i-1] == it.handle {
		return
	}
	if len(r.kept) == cap(r.kept) && !s.grow(r, r.sparseRoom()) {
		last := s.memory().posts.at(r.kept[len(r.kept)-1])
		if last == nil {
			r.forget()
			return
		}
		if i == len(r.kept) {
			r.floor = last.position
			return
		}
		r.kept, r.floor = r.kept[:len(r.kept)-1], last.gapAbove()
	}
	r.kept = slices.Insert(r.kept, i, it.handle)
}

// grow makes room for more kept posts, up to a size, and reports whether it could.
func (s *Session) grow(r *reader, size int) bool {
	if len(r.kept) >= size {
		return false
	}
	if len(r.kept) == cap(r.kept) {
		r.kept, s.grew = append(make([]handle, 0, min(2*len(r.kept), size)), r.kept...), true
	}
	return true
}

// extend adds a pulled post at the bottom of the inbox, and reports whether it fitted.
func (s *Session) extend(r *reader, it *item) bool {
	if it.handle == 0 || !s.grow(r, max(s.service.config.InboxSize, r.sparseRoom())) {
		r.floor = it.gapAbove()
		return false
	}
	r.kept, r.floor = append(r.kept, it.handle), it.position
	return true
}

// walkHome visits the held reader's timeline from a gap, and if descending down to
// another: through the inbox as far as that is complete, and by pull beyond.
func (s *Session) walkHome(from, until position, way direction, visit func(*entry) bool) {
	r := s.held
	if s.keeps && way == ascending && from.below(r.floor) && len(r.kept) < min(minDepth, cap(r.kept)) {
		left := minDepth // a reader who only polls would otherwise never fill an inbox
		s.walkHome(top, from, descending, func(*entry) bool { left--; return left > 0 })
		s.skipped = 0
	}
	if !from.below(r.floor) {
		var done bool
		if from, done = s.walkKept(r, from, until, way, visit); done {
			s.shard.hits.Add(1)
			return
		}
	}
	s.shard.misses.Add(1)
	extending, counted := s.keeps && way == descending && from == r.floor, s.skipped
	ended := s.walkSources(from, until, way, func(e *entry) bool {
		if extending {
			s.passOver(r, s.skipped-counted)
			extending = s.extend(r, &e.item)
		}
		more := visit(e)
		counted = s.skipped
		return more
	})
	switch {
	case !extending:
		return
	case ended:
		r.floor = until
	case s.cut():
		r.floor = s.lastSkipped
	}
	s.passOver(r, s.skipped-counted)
}

// walkKept returns whether the walk is done and, if not, the gap from which to pull.
func (s *Session) walkKept(r *reader, from, until position, way direction, visit func(*entry) bool) (_ position, done bool) {
	i, step := s.locate(r, from), 1
	if r.floor == top {
		return from, false
	}
	if way == ascending {
		i, step = i-1, -1
	}
	for preloaded := 0; i >= 0 && i < len(r.kept); i += step {
		if way == descending && i >= preloaded {
			preloaded = min(len(r.kept), i+preloadedEntries)
			s.preloadPosts(r.kept[i:preloaded])
		}
		row := s.memory().posts.at(r.kept[i])
		if row == nil {
			r.forget()
			return from, false
		}
		if from = row.position; way == ascending {
			from = from.gapAbove()
		} else if from.below(until) {
			return from, true
		}
		if e := s.entry(); !s.openRow(row, e) {
			r.kept = slices.Delete(r.kept, i, i+1)
			i -= max(step, 0)
		} else if !visit(e) {
			return from, true
		}
	}
	return r.floor, way == ascending || !until.below(r.floor)
}
