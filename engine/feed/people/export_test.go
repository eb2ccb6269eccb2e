package people

import (
	"context"

	"feedline/engine/feed/heap"
	"feedline/engine/feed/matview"
	"feedline/engine/feed/timeline"
)

const (
	MinFollowers = minFollowers
	WindowIDs    = windowIDs
)

// LoadAround loads a feed's bitmap from the store as it was before some writes, which come meanwhile.
func (f *Followers) LoadAround(feed uint32, now int64, writes func()) error {
	b, r, snapshot := f.begin(feed, now), matview.Present(context.Background(), f.node, now), f.node.Store.Snapshot()
	defer snapshot.Close()
	r.Reset(snapshot)
	writes()
	return f.load(r, b)
}

// Asked returns the names of those whose follows are counted, if there is room for so many.
func Asked(s *timeline.Session, name string, mostEdges int64) (names []string) {
	_, follows := followsOf(s, []byte(name))
	for _, a := range asked(s, follows, mostEdges) {
		names = append(names, string(a.Name))
	}
	return names
}

// Count returns how many of some ascending lists each account is in.
func Count(s *timeline.Session, lists ...[]uint32) map[uint32]int {
	c, best, counts := new(census), heap.NewBest(100, better), map[uint32]int{}
	for _, list := range lists {
		c.lists, c.edges = append(c.lists, span{len(c.edges), len(c.edges) + len(list)}), append(c.edges, list...)
	}
	c.count(s, best, func(uint32) bool { return true })
	for _, found := range best.Sorted() {
		counts[found.id] = int(found.mutuals)
	}
	return counts
}
