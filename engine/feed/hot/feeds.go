package hot

import (
	"slices"

	"feedline/engine/feed/idset"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/slab"
	"feedline/engine/syncx"
)

// Tail is every post of a feed at or above Floor, oldest first. Reads use it
// outside the lock, so it is only ever appended to or replaced.
type Tail struct {
	Items []schema.Item
	Floor schema.Position
}

// feed is what memory holds of a feed: who to push to, and its latest posts.
type feed struct {
	Tail
	// followers holds the slots of the active readers who follow the feed.
	followers idset.Set
	used      syncx.Flag // since eviction last looked
}

const (
	// MaxTail is enough for a page from one author alone.
	MaxTail   = 32
	itemBytes = 40
	feedBytes = 80 + slab.TableEntryBytes
)

// changeFeed runs change on a feed, which memory holds only while it knows something.
func (m *memory) changeFeed(id uint32, change func(*feed)) {
	f := m.feeds.Get(id)
	if f == nil {
		f = m.feeds.Add(id)
		f.Floor = schema.Top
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
		m.feeds.Remove(id)
	}
}

// bytes splits the feed's memory by what would free it: evicting readers, or the tail.
func (f *feed) bytes() (list, tail int64) {
	tail = int64(cap(f.Items)) * itemBytes
	switch {
	case f.followers.Len() > 0:
		list = feedBytes + int64(f.followers.Bytes())
	case f.Floor != schema.Top:
		tail += feedBytes
	}
	return list, tail
}

// CountBelow is how many of the items are below a gap.
func (t *Tail) CountBelow(gap schema.Position) int {
	low, high := 0, len(t.Items)
	for low < high {
		if middle := (low + high) / 2; t.Items[middle].Below(gap) {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

func (t *Tail) add(it schema.Item) {
	if !it.Is(schema.IsBackdated) {
		if t.Floor == schema.Top {
			t.Floor = it.Position
		}
		t.Items = append(t.Items, it)
	} else {
		t.put(it)
	}
	if len(t.Items) >= MaxTail {
		t.Items = append(make([]schema.Item, 0, MaxTail), t.Items[len(t.Items)-MaxTail*3/4:]...)
		t.Floor = t.Items[0].Position
	}
}

// put has an item in its place, if that is above the floor.
func (t *Tail) put(it schema.Item) {
	if t.remove(it.Position); !it.Below(t.Floor) {
		t.Items = slices.Insert(slices.Clip(t.Items), t.CountBelow(it.Position), it)
	}
}

func (t *Tail) remove(at schema.Position) {
	if i := t.CountBelow(at); i < len(t.Items) && t.Items[i].Position == at {
		t.Items = slices.Concat(t.Items[:i], t.Items[i+1:])
	}
}

// FeedsPerStep is how many feeds one hold of the lock goes through.
const FeedsPerStep = 128

// Tails copies the tail of each of up to FeedsPerStep feeds into dst.
func (v View) Tails(ids []uint32, dst []Tail) {
	v.stripe.RLock()
	defer v.stripe.RUnlock()
	for i, id := range ids {
		if f := v.m.feeds.Get(id); f != nil {
			dst[i] = f.Tail
			f.used.Set()
		} else {
			dst[i] = Tail{Floor: schema.Top}
		}
	}
}

// Extension is the items of a feed from a floor up to a ceiling, which a pull has loaded.
type Extension struct {
	Tail
	Feed    uint32
	Ceiling schema.Position
}

// ExtendTails caches extensions that were read as of a state.
func (v View) ExtendTails(asOf *schema.State, extensions []Extension) {
	m := v.m
	m.exclusive(func() {
		for i := range extensions {
			if e := &extensions[i]; !m.stamps.after(stampTimeline, uint64(e.Feed), asOf.Seq) {
				m.changeFeed(e.Feed, func(f *feed) {
					if f.Floor == e.Ceiling && len(f.Items)+len(e.Items) < MaxTail {
						f.Tail = Tail{slices.Concat(e.Items, f.Items), e.Floor}
					}
				})
			}
		}
	})
}

func (m *memory) evictTails() {
	m.feeds.Turn(evictionStep, func(id uint32, f *feed) {
		if f.Floor != schema.Top && !f.used.Swap(false) {
			m.changeKnownFeed(id, f, func(f *feed) { f.Tail = Tail{Floor: schema.Top} })
		}
	})
}
