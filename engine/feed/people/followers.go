package people

import (
	"context"
	"slices"
	"sync"

	"feedline/engine/feed/matview"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/timeline"
)

const (
	shareDivisor = 16
	// maxBitmaps bounds what an erasure goes through.
	maxBitmaps = 1024
	// minFollowers is below where scanning them is as quick as a page.
	minFollowers = 128
	// maxSpenders is how many accounts' costs are remembered. Those that matter are soon back.
	maxSpenders = 4096
	// maxLateEdits is the follows and unfollows that may come while a bitmap is loaded.
	maxLateEdits = 1 << 18
)

// Followers keeps, for the accounts that are asked about most, an exact bitmap of their followers.
//
// Followers are stored in the order in which they came, so asking whether 300 accounts follow one reads 300 sets. Once
// such reads have cost as much as loading all its followers would, background work loads them. No request waits for that.
type Followers struct {
	node *timeline.Node

	mu      sync.Mutex
	bitmaps *matview.Set[uint32, *bitmap]
	spent   map[uint32]int64 // by feed, in keys of a scan
	wanted  []uint32
}

type bitmap struct {
	feed    uint32
	bits    bits
	loading bool
	late    []edit // what has changed while it is loading
}

type edit struct {
	user    uint32
	follows bool
}

type bits []uint64

func (b bits) has(id uint32) bool { return int(id/64) < len(b) && b[id/64]>>(id%64)&1 != 0 }

func (b *bits) apply(e edit) {
	word := int(e.user / 64)
	if e.follows {
		*b = append(*b, make(bits, max(0, word+1-len(*b)))...)
		(*b)[word] |= 1 << (e.user % 64)
	} else if word < len(*b) {
		(*b)[word] &^= 1 << (e.user % 64)
	}
}

// NewFollowers borrows from a node's budget.
func NewFollowers(node *timeline.Node) *Followers {
	return &Followers{node: node, bitmaps: matview.NewSet[uint32, *bitmap](node.Memory, shareDivisor, maxBitmaps), spent: map[uint32]int64{}}
}

// Bytes is the memory that the bitmaps hold.
func (f *Followers) Bytes() int64 { return f.bitmaps.Bytes() }

// Clear drops them all.
func (f *Followers) Clear() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.bitmaps.Clear()
}

// filter keeps the accounts that follow a feed, if it has a bitmap. If not, it notes the work that the caller will do instead.
func (f *Followers) filter(accounts []schema.Member, feed *schema.Account, work, now int64) (_ []schema.Member, held bool) {
	if feed.Followers < minFollowers {
		return nil, false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if b := f.bitmaps.Read(feed.ID, now); b != nil && b.loading {
		return nil, false
	} else if b != nil {
		return slices.DeleteFunc(accounts, func(m schema.Member) bool { return !b.bits.has(m.ID) }), true
	}
	if len(f.spent) == maxSpenders {
		clear(f.spent)
	}
	if f.spent[feed.ID] += work; f.spent[feed.ID] > 2*feed.Followers && len(f.wanted) < maxBitmaps {
		delete(f.spent, feed.ID)
		f.wanted = append(f.wanted, feed.ID)
	}
	return nil, false
}

// Note brings the bitmaps up to a commit that memory has installed.
func (f *Followers) Note(effects *schema.Effects) {
	if !f.bitmaps.Active() {
		return
	}
	for i := range effects.Users {
		if e := &effects.Users[i]; e.Kind == schema.SourcesAdded || e.Kind == schema.SourcesRemoved || e.Kind == schema.Erased {
			f.noteUser(e)
		}
	}
}

func (f *Followers) noteUser(e *schema.UserEffect) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change := edit{e.ID, e.Kind == schema.SourcesAdded}
	if e.Kind == schema.Erased {
		f.bitmaps.Drop(e.ID, f.bitmaps.Peek(e.ID))
		for _, b := range slices.Collect(f.bitmaps.All()) {
			f.editLocked(b, change)
		}
	}
	for _, feed := range e.IDs {
		if b := f.bitmaps.Peek(feed); b != nil {
			f.editLocked(b, change)
		}
	}
}

func (f *Followers) editLocked(b *bitmap, e edit) {
	if !b.loading {
		b.bits.apply(e)
	} else if b.late = append(b.late, e); len(b.late) > maxLateEdits {
		f.bitmaps.Drop(b.feed, b)
	}
	f.bitmaps.Resize(b.feed, b, 8*int64(cap(b.bits)+cap(b.late)))
}

// Tend is the background work: it drops idle bitmaps, and loads those that are wanted.
func (f *Followers) Tend(ctx context.Context, now int64) error {
	f.mu.Lock()
	f.bitmaps.Expire(now)
	wanted := f.wanted
	f.wanted = nil
	f.mu.Unlock()
	for _, feed := range wanted {
		if b := f.begin(feed, now); b != nil {
			if err := f.load(matview.Present(ctx, f.node, now), b); err != nil {
				return err
			}
		}
	}
	return nil
}

// begin starts to note a feed's changes, which must come before its followers are read. It returns nil if that has been done.
func (f *Followers) begin(feed uint32, now int64) *bitmap {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.bitmaps.Peek(feed) != nil {
		return nil
	}
	b := &bitmap{feed: feed, loading: true}
	f.bitmaps.Add(feed, b, now)
	return b
}

func (f *Followers) load(r *schema.Reader, b *bitmap) error {
	var loaded bits
	eachFollower(r, schema.Accounts.Get(r, b.feed).Incarnation, func(id uint32) { loaded.apply(edit{id, true}) })
	f.mu.Lock()
	defer f.mu.Unlock()
	if r.Err != nil {
		f.bitmaps.Drop(b.feed, b)
		return r.Err
	}
	for _, e := range b.late {
		loaded.apply(e)
	}
	b.bits, b.loading, b.late = loaded, false, nil
	f.bitmaps.Resize(b.feed, b, 8*int64(cap(b.bits)))
	return nil
}
