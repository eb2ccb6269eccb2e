package query

import (
	"cmp"
	"maps"
	"slices"

	"feedline/engine/feed/hot"
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/engagement"
)

const (
	// manyReplies is from where memory keeps their order, in place of sorting them for each page.
	manyReplies = 256
	// maxMoves is how many replies are moved one by one. After more changes, sorting is quicker.
	maxMoves = 64
)

func topFirst(a, b hot.Ranked) int {
	return cmp.Or(cmp.Compare(b.Sum, a.Sum), cmp.Compare(a.Time, b.Time), cmp.Compare(a.Seq, b.Seq))
}

// readTop gets a level's next replies in the order Top.
func (w *threadWalk) readTop(l *level) {
	take := func(o *hot.ReplyOrder, count int) {
		start := 0
		if l.last.Seq != 0 {
			start, _ = slices.BinarySearchFunc(o.Sorted, hot.Ranked{Position: l.last.GapAbove(), Sum: l.last.engagement}, topFirst)
		}
		for _, r := range o.Sorted[start:min(start+count, len(o.Sorted))] {
			l.next = append(l.next, reply{schema.Item{Position: r.Position, Target: l.parent}, r.Sum})
		}
		l.ended = start+count >= len(o.Sorted)
	}
	replies := engagement.Counts.Get(&w.Reader, l.parent).Children
	if replies >= manyReplies && w.Memory.WithReplyOrder(l.parent, replies, func(o *hot.ReplyOrder, recounted []uint64) bool {
		w.refresh(o, l.parent, replies, recounted)
		take(o, w.query.Count+1)
		return w.Err == nil
	}) {
		return
	}
	o := &hot.ReplyOrder{}
	o.Sorted = w.rankedFrom(l.parent, schema.Bottom)
	slices.SortFunc(o.Sorted, topFirst)
	take(o, len(o.Sorted))
}

// rankedFrom returns a post's replies from a gap up, oldest first. It has a scan of its own, which sees all that has been recounted.
func (w *threadWalk) rankedFrom(parent uint64, from schema.Position) (all []hot.Ranked) {
	scan := w.Scan()
	defer scan.Close()
	schema.RepliesTo(parent).Each(&scan, from, schema.Top, record.Ascending, func(it schema.Item) bool {
		all = append(all, hot.Ranked{Position: it.Position, Sum: w.placed(it).engagement})
		return true
	})
	return all
}

// refresh brings a kept order up to date. A reply that has been deleted stays until there are many such.
func (w *threadWalk) refresh(o *hot.ReplyOrder, parent uint64, replies int64, recounted []uint64) {
	grew, state := slices.Contains(recounted, parent), w.Memory.State()
	// Only a backdated or relinked reply can have come below the newest.
	if o.BySeq == nil || grew && (max(state.LastBackdated, w.Memory.LastAltered()) > o.LoadedAt || int64(len(o.Sorted)) > 2*replies) {
		o.Sorted, o.BySeq, o.Newest, o.LoadedAt, grew = nil, make(map[uint64]hot.Ranked, replies), schema.Bottom, w.State.Seq, true
	}
	var changed []hot.Ranked
	slices.Sort(recounted)
	for _, seq := range slices.Compact(recounted) {
		if r, isReply := o.BySeq[seq]; isReply {
			changed = append(changed, hot.Ranked{Position: r.Position, Sum: new(engagement.Counts.Get(&w.Reader, seq)).Sum()})
		}
	}
	if grew {
		for _, r := range w.rankedFrom(parent, o.Newest.GapAbove()) {
			changed, o.Newest = append(changed, r), r.Position
		}
	}
	for _, r := range changed {
		if len(changed) <= maxMoves {
			move(o, r)
		}
		o.BySeq[r.Seq] = r
	}
	if len(changed) > maxMoves {
		o.Sorted = slices.SortedFunc(maps.Values(o.BySeq), topFirst)
	}
}

// move puts a reply, which may be new, in its place.
func move(o *hot.ReplyOrder, r hot.Ranked) {
	if old, known := o.BySeq[r.Seq]; known {
		i, _ := slices.BinarySearchFunc(o.Sorted, old, topFirst)
		o.Sorted = slices.Delete(o.Sorted, i, i+1)
	}
	i, _ := slices.BinarySearchFunc(o.Sorted, r, topFirst)
	o.Sorted = slices.Insert(o.Sorted, i, r)
}
