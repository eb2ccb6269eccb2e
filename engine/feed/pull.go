package feed

import "slices"

// merge is the one way that timelines are read: any number of them, as one
// run in position order, from a gap, in either direction.
type merge struct {
	from       position
	until      position // where a descending merge ends
	way        direction
	streams    []stream // the latest of them, since growing one slice of 100,000 would stall others
	count      int
	heads      []head
	extensions []extension
}

// stream is one timeline within a merge.
type stream struct {
	timeline
	items []item   // known and not yet visited, oldest first
	edge  position // the gap beyond which the store must be read
	batch int      // how many to read next
	ended bool
	// extends is whether edge is the floor of the feed's tail, so that what is read can join it.
	extends bool
}

// head is a stream's next item or, when none is known, its edge. The store is
// then read only for streams that can still matter.
type head struct {
	position
	stream *stream
}

func newerHead(a, b *head) bool { return b.below(a.position) }
func olderHead(a, b *head) bool { return a.below(b.position) }

const (
	// firstBatchItems is shared among the streams: with many, each gives only a few to a page.
	firstBatchItems = 24
	minBatchItems   = 3
	maxBatchItems   = 256
)

func (s *Session) startMerge(from position, way direction) {
	m := &s.merge
	m.from, m.until, m.way = from, bottom, way
}

// addStream adds a timeline, of which tail holds every item at or above floor.
func (m *merge) addStream(t timeline, tail []item, floor position) {
	st := stream{timeline: t, edge: m.from}
	if !m.from.below(floor) {
		below := len(tail)
		if m.from != top {
			below = countBelow(tail, m.from)
		}
		if m.way == ascending {
			st.items, st.ended = tail[below:], true
		} else {
			st.items, st.edge, st.ended, st.extends = tail[:below], floor, floor == bottom, t.space == spaceTimelines
		}
	}
	if at, ok := st.next(m.way); ok {
		if len(m.streams) == cap(m.streams) {
			m.streams = make([]stream, 0, min(2*len(m.streams)+1, maxIdleEntries))
		}
		m.streams, m.count = append(m.streams, st), m.count+1
		m.heads = append(m.heads, head{at, &m.streams[len(m.streams)-1]})
	}
}

func (s *Session) addFeed(id uint32) {
	if f := s.memory().feeds.get(id); f != nil {
		f.used.touch()
		s.merge.addStream(feedTimeline(id), f.tail, f.floor)
	} else {
		s.merge.addStream(feedTimeline(id), nil, top)
	}
}

// next is the stream's place in the heap, if it has more.
func (st *stream) next(way direction) (position, bool) {
	switch {
	case len(st.items) == 0:
		return st.edge, !st.ended
	case way == ascending:
		return st.items[0].position, true
	}
	return st.items[len(st.items)-1].position, true
}

func (st *stream) take(way direction) (it *item) {
	if way == ascending {
		it, st.items = &st.items[0], st.items[1:]
	} else {
		it, st.items = &st.items[len(st.items)-1], st.items[:len(st.items)-1]
	}
	return it
}

// pull visits the streams' items in order, each post once, and reports whether it reached the end.
func (s *Session) pull(visit func(*item) bool) bool {
	m := &s.merge
	scan := s.scan()
	defer s.endMerge(&scan)
	before := newerHead
	if m.way == ascending {
		before = olderHead
	}
	heapify(m.heads, before)
	var last position
	for len(m.heads) > 0 && !m.heads[0].below(m.until) && s.err == nil {
		st := m.heads[0].stream
		if len(st.items) == 0 {
			s.refill(&scan, st)
		} else if it := st.take(m.way); it.position != last && it.seq <= s.state.seq {
			if last = it.position; !visit(it) {
				return false
			}
		}
		if at, ok := st.next(m.way); ok {
			m.heads[0].position = at
			siftDown(m.heads, 0, before)
		} else {
			m.heads = popHeap(m.heads, before)
		}
	}
	return s.err == nil
}

// refill reads a stream's next batch from the store.
func (s *Session) refill(scan *scan, st *stream) {
	m := &s.merge
	st.batch = min(max(2*st.batch, firstBatchItems/m.count, minBatchItems), maxBatchItems)
	lower, upper := bottom, st.edge
	if m.way == ascending {
		lower, upper = st.edge, top
	}
	items := make([]item, 0, st.batch)
	scan.items(st.timeline, lower, upper, m.way, func(it item) bool {
		if it.seq <= s.state.seq {
			items = append(items, it)
		}
		return len(items) < st.batch
	})
	st.ended = len(items) < st.batch
	if m.way == descending {
		slices.Reverse(items)
	}
	switch st.items = items; {
	case st.ended:
		st.edge = bottom
	case m.way == ascending:
		st.edge = items[len(items)-1].gapAbove()
	default:
		st.edge = items[0].position
	}
	if st.extends = st.extends && len(items) < maxTail; st.extends {
		if m.extensions = append(m.extensions, extension{uint32(st.owner), st.edge, upper, items}); len(m.extensions) == stepsPerPause {
			s.extendTails()
		}
	}
}

// extendTails caches what the merge has read of the feeds' latest posts.
func (s *Session) extendTails() {
	extensions := s.merge.extensions
	if len(extensions) > 0 && s.err == nil {
		s.exclusive(func(m *memory) {
			for i := range extensions {
				if e := &extensions[i]; !m.stamps.after(stampTimeline, uint64(e.feed), s.state.seq) {
					m.changeFeed(e.feed, func(f *feed) { f.extend(e) })
				}
			}
		})
	}
	s.merge.extensions = recycle(extensions)
}

func (s *Session) endMerge(scan *scan) {
	m := &s.merge
	scan.close()
	s.extendTails()
	m.streams, m.heads, m.count = recycle(m.streams), recycle(m.heads[:m.count]), 0
}

// mergeSources starts a merge of the viewer's sources.
func (s *Session) mergeSources(from position, way direction) {
	s.startMerge(from, way)
	s.merge.heads = slices.Grow(s.merge.heads, s.viewer.sources.Len())
	for high, lows := range s.viewer.sources.Runs(0) {
		for step := range slices.Chunk(lows, stepsPerPause) {
			s.touched = s.memory().preloadFeeds(high, step, (*feed).touchLatest)
			for _, low := range step {
				if id := high | uint32(low); !s.viewer.filters.hidden.Has(id) {
					s.addFeed(id)
				}
			}
			s.pause()
		}
	}
}

// walkSources is the definition of a timeline. It reports whether it reached the end.
func (s *Session) walkSources(from, until position, way direction, visit func(*entry) bool) bool {
	s.mergeSources(from, way)
	s.merge.until = until
	return s.walk(s.shows, visit)
}

// walk visits the live posts of the merge that pass a test, and reports whether it reached the end.
func (s *Session) walk(passes func(*item) bool, visit func(*entry) bool) bool {
	return s.pull(func(it *item) bool {
		e := s.entry()
		if s.state.killed(it) || !passes(it) || !s.openListed(it, e) {
			return s.skip(it.position)
		}
		return visit(e)
	})
}
