package feed

import (
	"slices"
	"unsafe"

	"feedline/engine/feed/idset"
)

// feed is what memory holds of a feed: who to push to, and its latest posts.
type feed struct {
	// tail is every post at or above floor, oldest first. Reads use it outside
	// the lock, so it is only ever appended to or replaced.
	tail  []item
	floor position
	// followers holds the slots of the active readers who follow the feed.
	followers idset.Set
	used      recent
}

const (
	// maxTail is enough for a page from one author alone.
	maxTail   = 32
	feedBytes = int64(unsafe.Sizeof(feed{})) + tableEntryBytes
)

// changeFeed runs change on a feed, which memory holds only while it knows something.
func (m *memory) changeFeed(id uint32, change func(*feed)) {
	f := m.feeds.get(id)
	if f == nil {
		f = m.feeds.add(id)
		f.floor = top
	}
	m.changeKnownFeed(id, f, change)
}

// changeKnownFeed may remove the feed, after which f means nothing.
func (m *memory) changeKnownFeed(id uint32, f *feed, change func(*feed)) {
	listBefore, tailBefore := f.bytes()
	change(f)
	list, tail := f.bytes()
	m.charge(useInboxes, list-listBefore)
	m.charge(useFeeds, tail-tailBefore)
	if list+tail == 0 {
		m.feeds.remove(id)
	}
}

// bytes splits the feed's memory by what would free it: evicting readers, or the tail.
func (f *feed) bytes() (list, tail int64) {
	tail = int64(cap(f.tail)) * int64(unsafe.Sizeof(item{}))
	switch {
	case f.followers.Len() > 0:
		list = feedBytes + int64(f.followers.Bytes())
	case f.floor != top:
		tail += feedBytes
	}
	return list, tail
}

// countBelow is how many of some items, oldest first, are below a gap.
func countBelow(items []item, gap position) int {
	low, high := 0, len(items)
	for low < high {
		if middle := (low + high) / 2; items[middle].below(gap) {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

func (f *feed) add(it item) {
	if !it.is(isBackdated) {
		if f.floor == top {
			f.floor = it.position
		}
		f.tail = append(f.tail, it)
	} else if !it.below(f.floor) {
		f.tail = slices.Insert(slices.Clip(f.tail), countBelow(f.tail, it.position), it)
	}
	if len(f.tail) >= maxTail {
		f.tail = append(make([]item, 0, maxTail), f.tail[len(f.tail)-maxTail*3/4:]...)
		f.floor = f.tail[0].position
	}
}

func (f *feed) remove(at position) {
	if i := countBelow(f.tail, at); i < len(f.tail) && f.tail[i].position == at {
		f.tail = slices.Concat(f.tail[:i], f.tail[i+1:])
	}
}

// extension is the items of a feed in [floor, ceiling), which a pull has loaded.
type extension struct {
	feed           uint32
	floor, ceiling position
	items          []item
}

func (f *feed) extend(e *extension) {
	if f.floor == e.ceiling && len(f.tail)+len(e.items) < maxTail {
		f.tail, f.floor = slices.Concat(e.items, f.tail), e.floor
	}
}

func (m *memory) evictTails() {
	m.feeds.turn(func(id uint32, f *feed) {
		if f.floor != top && !f.used.Swap(false) {
			m.changeKnownFeed(id, f, func(f *feed) { f.tail, f.floor = nil, top })
		}
	})
}
