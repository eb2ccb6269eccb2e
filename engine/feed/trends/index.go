package trends

import (
	"cmp"
	"slices"
	"sync"

	"feedline/engine/feed/heap"
	"feedline/engine/feed/query"
	"feedline/engine/feed/schema"
)

const (
	// feedBytes is a tally and its entry among the places.
	feedBytes = 48 + 16
	// minFeeds is what an index may hold however small the budget is, so that half of it fills the longest reply.
	minFeeds = 4 * query.MaxCount
	// feedsPerPass is a few milliseconds of counting, which is what a read may wait for the recount that it needs.
	feedsPerPass = 512
	// talliesPerKey is how many can be looked at in the time that scanning a key takes.
	talliesPerKey = 16
)

// index is the counts for one prefix and span. Its locks are taken in the order in which they are listed.
type index struct {
	key
	mostFeeds int

	building   sync.Once
	buildErr   error
	refreshing sync.Mutex // held while all that are due are counted
	resolving  sync.Mutex // held while marked authors are looked up
	counting   sync.Mutex // held for one pass

	mu      sync.Mutex // never held over I/O
	tallies []tally    // of the feeds with posts in either span, and of those that have been noted
	places  map[uint32]uint32
	leaders []uint32 // feeds, in the order of a reply
	sorted  bool     // the leaders and agedAt are right
	authors []note   // those who are marked, and whose feeds are not yet known
	passes  uint32

	partial            bool  // feeds were dropped for room
	builtAt, buildWork int64 // 0 until it is built
	latest             int64 // before this time, the counts may lack posts that they have let go
	agedAt             int64 // when time first outdates a tally
	// When a write first outdated one, and when one first did since the latest refresh began, or 0.
	outdatedAt, outdatedAgainAt int64
}

func newIndex(k key, mostFeeds int) *index {
	return &index{key: k, mostFeeds: mostFeeds, places: map[uint32]uint32{}, agedAt: never}
}

func (x *index) bytes() int64 {
	x.mu.Lock()
	defer x.mu.Unlock()
	return int64(feedBytes*cap(x.tallies) + 4*cap(x.leaders) + noteBytes*cap(x.authors) + len(x.prefix))
}

func (x *index) sweepWork() int64 {
	x.mu.Lock()
	defer x.mu.Unlock()
	return int64(len(x.tallies) / talliesPerKey)
}

// findLocked returns nil, or a tally that is good until the next is added or removed.
func (x *index) findLocked(feed uint32) *tally {
	if place, found := x.places[feed]; found {
		return &x.tallies[place]
	}
	return nil
}

func (x *index) ensureLocked(feed uint32) *tally {
	if _, found := x.places[feed]; !found {
		x.places[feed], x.tallies = uint32(len(x.tallies)), append(x.tallies, tally{feed: feed, expires: never})
	}
	return x.findLocked(feed)
}

func (x *index) removeLocked(feed uint32) {
	place, last := x.places[feed], x.tallies[len(x.tallies)-1]
	x.tallies[place], x.places[last.feed] = last, place
	x.tallies = x.tallies[:len(x.tallies)-1]
	delete(x.places, feed)
}

func (x *index) outdateLocked(t *tally, now int64) {
	t.due, x.outdatedAt, x.outdatedAgainAt = 0, cmp.Or(x.outdatedAt, now), cmp.Or(x.outdatedAgainAt, now)
}

// compare orders by greatest rise, then by most authors, then by the first use of the name.
func compare(a, b *tally) int {
	rise := func(t *tally) int64 { return int64(t.authors[current]) - int64(t.authors[previous]) }
	return cmp.Or(cmp.Compare(rise(b), rise(a)), cmp.Compare(b.authors[current], a.authors[current]), cmp.Compare(a.feed, b.feed))
}

// pruneLocked keeps the leading half of an index that has too many feeds, and those that are being counted.
func (x *index) pruneLocked() {
	if len(x.tallies) <= x.mostFeeds {
		return
	}
	idle := func(t *tally) uint32 { return 1 - min(t.authors[current], 1) }
	slices.SortFunc(x.tallies, func(a, b tally) int {
		return cmp.Or(cmp.Compare(b.traits&beingCounted, a.traits&beingCounted), cmp.Compare(idle(&a), idle(&b)), compare(&a, &b))
	})
	x.tallies, x.partial, x.sorted = x.tallies[:x.mostFeeds/2], true, false
	clear(x.places)
	for i := range x.tallies {
		x.places[x.tallies[i].feed] = uint32(i)
	}
}

func (x *index) sortLocked(state *schema.State) {
	best := heap.NewBest(query.MaxCount, func(a, b **tally) bool { return compare(*a, *b) < 0 })
	x.agedAt, x.leaders, x.sorted = never, x.leaders[:0], true
	for i := range x.tallies {
		t := &x.tallies[i]
		if t.due != 0 {
			x.agedAt = min(x.agedAt, t.due)
		}
		if t.authors[current] > 0 && !state.Suspended().Has(t.feed) {
			best.Offer(t)
		}
	}
	for _, t := range best.Sorted() {
		x.leaders = append(x.leaders, t.feed)
	}
}

// read returns the first of the leaders. Any that counts what was withdrawn before the call is counted again first.
func (x *index) read(c *counter, count int) (found []Trend) {
	x.mu.Lock()
	defer x.mu.Unlock()
	began := x.passes
	reveals := func(t *tally) bool { return c.Now >= t.expires || t.pass <= began && t.withdrawals > 0 && t.drifted() }
	leaks := func(feed uint32) bool { return reveals(x.findLocked(feed)) }
	for !c.stopped() {
		if c.catchUp(); !x.sorted {
			x.sortLocked(c.State)
		}
		if shown := x.leaders[:min(count, len(x.leaders))]; !slices.ContainsFunc(shown, leaks) {
			found = make([]Trend, len(shown))
			for i, feed := range shown {
				t := x.findLocked(feed)
				found[i] = Trend{Authors: int64(t.authors[current]), Before: int64(t.authors[previous]), feed: feed}
			}
			break
		}
		leaders := slices.Clone(x.leaders)
		x.mu.Unlock()
		x.recount(c, leaders, reveals)
		x.mu.Lock()
	}
	return found
}
