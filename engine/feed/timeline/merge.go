package timeline

import (
	"slices"

	"feedline/engine/feed/heap"
	"feedline/engine/feed/hot"
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
)

// Merge is the one way that timelines are read: any number of them, as one
// run in position order, from a gap, in either direction. It is a k-way merge on a heap.
type Merge struct {
	s          *Session
	from       schema.Position
	until      schema.Position // where a descending merge ends
	way        record.Direction
	streams    []stream // the latest of them, since growing one slice of 100,000 would stall others
	heads      []head
	count      int
	expected   int // how many posts the read will take, if that is more than a page
	extensions []hot.Extension
}

// stream is one timeline within a merge.
type stream struct {
	schema.Timeline
	items []schema.Item   // known and not yet visited, oldest first
	edge  schema.Position // the gap beyond which the store must be read
	batch int             // how many to read next
	ended bool
	// extends is whether edge is the floor of the feed's tail, so that what is read can join it.
	extends bool
}

// head is a stream's next item or, when none is known, its edge. The store is
// then read only for streams that can still matter.
type head struct {
	schema.Position
	stream *stream
}

func newerHead(a, b *head) bool { return b.Below(a.Position) }
func olderHead(a, b *head) bool { return a.Below(b.Position) }

const (
	// firstBatchItems is shared among the streams: with many, each gives only a few to a page.
	firstBatchItems = 24
	minBatchItems   = 3
	maxBatchItems   = 256
	streamsPerSlab  = 1024
)

// Start begins a merge of no timelines, from a gap and, if it descends, down to another.
func (m *Merge) Start(from, until schema.Position, way record.Direction) *Merge {
	m.from, m.until, m.way = from, until, way
	return m
}

// expect says how many posts the next walk will take, so that most streams need one seek. 0 undoes it.
func (m *Merge) expect(posts int) { m.expected = posts }

// Add adds a timeline that memory holds nothing of.
func (m *Merge) Add(t schema.Timeline) { m.add(t, &hot.Tail{Floor: schema.Top}) }

func (m *Merge) add(t schema.Timeline, tail *hot.Tail) {
	st := stream{Timeline: t, edge: m.from}
	if !m.from.Below(tail.Floor) {
		below := len(tail.Items)
		if m.from != schema.Top {
			below = tail.CountBelow(m.from)
		}
		if m.way == record.Ascending {
			st.items, st.ended = tail.Items[below:], true
		} else {
			st.items, st.edge, st.ended, st.extends = tail.Items[:below], tail.Floor, tail.Floor == schema.Bottom, t.Feed() != 0
		}
	}
	if at, ok := st.next(m.way); ok {
		if len(m.streams) == cap(m.streams) {
			m.streams = make([]stream, 0, min(2*len(m.streams)+1, streamsPerSlab))
		}
		m.streams, m.count = append(m.streams, st), m.count+1
		m.heads = append(m.heads, head{at, &m.streams[len(m.streams)-1]})
	}
}

// AddFeeds adds the timelines of up to hot.FeedsPerStep feeds.
func (m *Merge) AddFeeds(ids ...uint32) {
	var tails [hot.FeedsPerStep]hot.Tail
	m.s.Memory.Tails(ids, tails[:])
	for i, id := range ids {
		m.add(schema.FeedTimeline(id), &tails[i])
	}
}

// AddSources adds the viewer's sources.
func (m *Merge) AddSources() *Merge {
	v := &m.s.Viewer
	m.heads = slices.Grow(m.heads, v.Sources.Len())
	step := make([]uint32, 0, hot.FeedsPerStep)
	for id := range v.Sources.All() {
		if !v.Filters.Hidden.Has(id) {
			step = append(step, id)
		}
		if len(step) == cap(step) {
			m.AddFeeds(step...)
			m.s.Pause()
			step = step[:0]
		}
	}
	m.AddFeeds(step...)
	return m
}

// next is the stream's place in the heap, if it has more.
func (st *stream) next(way record.Direction) (schema.Position, bool) {
	switch {
	case len(st.items) == 0:
		return st.edge, !st.ended
	case way == record.Ascending:
		return st.items[0].Position, true
	}
	return st.items[len(st.items)-1].Position, true
}

func (st *stream) take(way record.Direction) (it *schema.Item) {
	if way == record.Ascending {
		it, st.items = &st.items[0], st.items[1:]
	} else {
		it, st.items = &st.items[len(st.items)-1], st.items[:len(st.items)-1]
	}
	return it
}

// pull visits the streams' items in order, each post once, and reports whether it reached the end.
func (m *Merge) pull(visit func(*schema.Item) bool) bool {
	s := m.s
	scan := s.Scan()
	defer m.end(&scan)
	before := newerHead
	if m.way == record.Ascending {
		before = olderHead
	}
	heap.Init(m.heads, before)
	var last schema.Position
	for len(m.heads) > 0 && !m.heads[0].Below(m.until) && s.Err == nil {
		st := m.heads[0].stream
		if len(st.items) == 0 {
			m.refill(&scan, st)
		} else if it := st.take(m.way); it.Position != last && it.Seq <= s.State.Seq {
			if last = it.Position; !visit(it) {
				return false
			}
		}
		if at, ok := st.next(m.way); ok {
			m.heads[0].Position = at
			heap.Fix(m.heads, 0, before)
		} else {
			m.heads = heap.Pop(m.heads, before)
		}
	}
	return s.Err == nil
}

// refill reads a stream's next batch from the store.
func (m *Merge) refill(scan *record.Scan, st *stream) {
	st.batch = min(max(2*st.batch, max(firstBatchItems, 2*m.expected)/m.count, minBatchItems), maxBatchItems)
	lower, upper := schema.Bottom, st.edge
	if m.way == record.Ascending {
		lower, upper = st.edge, schema.Top
	}
	items := make([]schema.Item, 0, st.batch)
	st.Each(scan, lower, upper, m.way, func(it schema.Item) bool {
		if it.Seq <= m.s.State.Seq {
			items = append(items, it)
		}
		return len(items) < st.batch
	})
	if st.ended = len(items) < st.batch; m.way == record.Descending {
		slices.Reverse(items)
	}
	switch st.items = items; {
	case st.ended:
		st.edge = schema.Bottom
	case m.way == record.Ascending:
		st.edge = items[len(items)-1].GapAbove()
	default:
		st.edge = items[0].Position
	}
	if st.extends = st.extends && len(items) < hot.MaxTail; st.extends {
		m.extensions = append(m.extensions, hot.Extension{Tail: hot.Tail{Items: items, Floor: st.edge}, Feed: st.Feed(), Ceiling: upper})
		if len(m.extensions) == hot.FeedsPerStep {
			m.extendTails()
		}
	}
}

// extendTails caches what the merge has read of the feeds' latest posts.
func (m *Merge) extendTails() {
	if s := m.s; len(m.extensions) > 0 && s.Err == nil {
		s.Memory.ExtendTails(s.State, m.extensions)
		s.grew = true
	}
	m.extensions = record.Recycle(m.extensions)
}

func (m *Merge) end(scan *record.Scan) {
	scan.Close()
	m.extendTails()
	m.streams, m.heads, m.count = record.Recycle(m.streams), record.Recycle(m.heads[:m.count]), 0
}

// Walk visits the live posts of the merge that pass a test, and reports whether it reached the end.
func (m *Merge) Walk(passes func(*schema.Item) bool, visit func(*hot.Post) bool) bool {
	var p hot.Post
	return m.pull(func(it *schema.Item) bool {
		if it.Is(schema.Gone) || m.s.State.Killed(it) || !passes(it) || !m.s.OpenListed(it, &p) || !m.s.stillSees(&p) {
			return m.s.Skip(it.Position)
		}
		return visit(&p)
	})
}

// WalkSources is the definition of a timeline. It reports whether it reached the end.
func (s *Session) WalkSources(from, until schema.Position, way record.Direction, visit func(*hot.Post) bool) bool {
	return s.Merge.Start(from, until, way).AddSources().Walk(s.shows, visit)
}
