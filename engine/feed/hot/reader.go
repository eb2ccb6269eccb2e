package hot

import (
	"hash/maphash"
	"slices"
	"sync"
	"sync/atomic"

	"feedline/engine/feed/idset"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/engagement"
	"feedline/engine/feed/schema/graph"
	"feedline/engine/pace"
)

// Reader is a user whose timeline is being read. An active one stays in memory,
// with a slot, and is listed with each feed that they follow.
//
// A Reader is only ever handed out with its lock taken, until Release. That lock
// guards the exported fields, so concurrent reads share one rebuild.
//
// What every page needs comes first, in as few cache lines as it fits.
type Reader struct {
	mu       sync.Mutex
	lastRead atomic.Int64

	// These are guarded by the memory lock, and so are the last four.
	stale   Staleness
	loading bool // it is not yet listed with all its feeds
	retired bool // it is not active, and serves only the read in progress
	slot    uint32
	follows idset.Set

	Filters  *graph.Filters
	User     schema.Incarnation
	loadedAt uint64 // erasures up to here are accounted for
	// The next entries of the celebrity log and the push queue that this reader has not merged.
	celebrities, queued uint64
	altered             uint64 // and the next alteration
	Home                Inbox
	// A short name and a first page lie in the reader itself, which saves two allocations.
	name      []byte
	shortName [16]byte
	firstKept [MinDepth]schema.Handle

	HasReacted bool
	admitted   bool
	Epoch      uint32 // marks what is kept elsewhere for their present follows and filters; 0 if nothing is
	Reacted    engagement.Reacted
	reacted    [2]uint64 // posts that they have reacted to since the last read, then zeros; guarded by the memory lock
	Groups     Groups
	Sides      []*Side // least lately read first
	Involved   Involved
	Affinities *Affinities // nil until a ranking needs them
	Changed    uint64      // the latest erasure that took a source away
	charged    int64

	added      []uint32   // feeds followed since
	refiltered []uint32   // accounts whose mutes or blocks, either way, have changed since
	viewed     *viewedSet // nil until a ranking needs it
	viewedAt   uint64     // the latest commit that changed their views
}

func (r *Reader) noteReaction(post uint64) {
	if free := slices.Index(r.reacted[:], 0); free >= 0 {
		r.reacted[free] = post
	} else {
		r.stale |= StaleReacted
	}
}

// MinDepth is a page of the default size, with room for some deletes.
const MinDepth = 32

// Inbox is the judged top of a reader's timeline. With the reader's ring and
// the two logs, which hold what has come since, it is exact.
type Inbox struct {
	// Kept is every post at or above Floor that the visibility rule showed, newest
	// first. Some may have died since. Below Floor, reads pull.
	// Its capacity follows how far this reader pages, up to the inbox size.
	Kept    []schema.Handle
	Floor   schema.Position
	Passed  uint64 // bits that sum up what a change of follows could bring back
	Skipped uint32 // posts that pulls passed over while filling it
	Sparse  *Sparse
}

// Sparse is the extra state of an inbox that took many filtered posts to fill.
type Sparse struct {
	Head  schema.Position // the latest arrival that it has merged
	Quiet schema.SeqRange // logged changes that gave the reader no event
}

// Forget empties the inbox, which is always right.
func (b *Inbox) Forget() { *b = Inbox{Kept: b.Kept[:0], Floor: schema.Top} }

// Side is the inbox of one of a reader's lists, or of their timeline narrowed by labels.
type Side struct {
	Key string
	Inbox
	Head schema.Position // the latest arrival that it has merged
	// For a list: its members, when they were loaded, and the latest erasure that took one away.
	Members           idset.Set
	LoadedAt, Changed uint64
}

// MaxSides is how many a reader keeps: an app's tabs.
const MaxSides = 4

// Affinities is how much a reader has engaged with each author.
type Affinities struct {
	Authors []uint32 // ascending
	Counts  []uint32
}

const (
	readerBytes = 704 + 3*mapEntryBytes
	// extraBytes is what affinities take beside their contents.
	extraBytes = 112
	// yieldAfterMs is how long a reader must be idle for a first-time reader to take their room.
	yieldAfterMs = 5 * schema.MinuteMs
)

// listedReader repeats the slot, so that the reader and their ring can be fetched at once.
type listedReader struct {
	*Reader
	slot uint32
}

var nameSeed = maphash.MakeSeed()

// readerOf returns an account's active reader, or nil.
func (m *memory) readerOf(id uint32) *Reader {
	if slot, active := m.slotsByID[id]; active {
		return m.rings.Reader(slot)
	}
	return nil
}

func (v View) readerNamed(name []byte) *Reader {
	v.stripe.RLock()
	defer v.stripe.RUnlock()
	if r := v.m.readers[maphash.Bytes(nameSeed, name)]; r.Reader != nil {
		if v.m.prefetchReaderRLocked(r); string(r.name) == string(name) {
			return r.Reader
		}
	}
	return nil
}

// IsActive reports whether a user has an active reader.
func (v View) IsActive(name []byte) bool { return v.readerNamed(name) != nil }

// Hold waits for the lock of a user's active reader and returns it, or nil if there is none.
// Of two names that share a hash, one is served without an inbox.
func (v View) Hold(name []byte) *Reader {
	r := v.readerNamed(name)
	if r != nil {
		r.mu.Lock()
	}
	return r
}

// Activate returns a new reader, held, and the state that it must be loaded as of.
// It returns nil if it may stay and another read has just made one.
//
// The reader is registered first and loaded afterwards, outside the lock. A
// write to their follows in between retires them, and this read is still right.
func (v View) Activate(name []byte, user schema.Incarnation, mayStay bool, now int64) (r *Reader, asOf *schema.State) {
	r = &Reader{User: user, retired: true, loading: true, stale: StaleFilters, Filters: graph.NoFilters}
	r.name, r.Home.Kept = append(r.shortName[:0], name...), r.firstKept[:0:min(MinDepth, v.m.InboxSize)]
	r.Home.Forget()
	r.lastRead.Store(now)
	r.mu.Lock()
	m, taken := v.m, false
	m.exclusive(func() {
		asOf, r.altered = m.state.Load(), m.alterations.next
		hash := maphash.Bytes(nameSeed, name)
		if taken = mayStay && m.readers[hash].Reader != nil; mayStay && !taken && m.stamps != nil && m.admits(user.ID, now) {
			r.admitted, r.retired, r.slot = true, false, m.rings.Take(r)
			m.readers[hash], m.slotsByID[user.ID] = listedReader{r, r.slot}, r.slot
			m.recharge(r)
		}
	})
	if r.loadedAt = asOf.Seq; taken {
		return nil, nil
	}
	return r, asOf
}

// SetFollows ends the loading of a new reader.
func (v View) SetFollows(r *Reader, follows idset.Set) {
	m := v.m
	if !r.admitted {
		r.follows = follows
		return
	}
	m.exclusive(func() { m.setFollows(r, follows) })
	m.listAll(r, true)
	m.exclusive(func() { r.loading = false })
}

// Release lets go of a reader. grew says that it may hold more memory, and failed that what it holds may be incomplete.
func (v View) Release(r *Reader, grew, failed bool) {
	if failed {
		v.m.exclusive(func() { v.m.retire(r) })
	} else if grew && r.admitted {
		v.m.recharge(r)
	}
	r.mu.Unlock()
}

// SetLastRead tells eviction when a reader last read.
func (r *Reader) SetLastRead(now int64) { r.lastRead.Store(now) }

// admits reports whether a user may have an inbox. When memory is full, that
// takes a second read, so that a crowd of one-time readers evicts nobody who is reading.
func (m *memory) admits(id uint32, now int64) bool {
	if !m.crowded() || len(m.readers) == 0 {
		return true
	}
	if r := m.rings.Turn(); r != nil && r.lastRead.Load() < now-yieldAfterMs {
		return true
	}
	last := &m.turnedAway[id%uint32(len(m.turnedAway))]
	admitted := *last == id
	*last = id
	return admitted
}

func (m *memory) list(r *Reader, id uint32, add bool) {
	m.changeFeed(id, func(f *feed) { f.followers.Put(r.slot, add) })
}

// listAll takes the lock in steps to list or unlist a reader with all their feeds.
// The reader is loading or retired, so that no write changes their follows meanwhile.
func (m *memory) listAll(r *Reader, add bool) {
	var pacer pace.Pacer
	for high, lows := range r.follows.Runs(0) {
		for step := range slices.Chunk(lows, FeedsPerStep) {
			pacer.Step()
			m.exclusive(func() {
				for _, low := range step {
					m.list(r, high|uint32(low), add)
				}
			})
		}
	}
}

func (m *memory) setFollows(r *Reader, follows idset.Set) {
	m.charge(useInboxes, int64(follows.Bytes()-r.follows.Bytes()))
	r.follows = follows
}

// recharge accounts for the memory that a reader holds besides their follows. It needs only the reader's lock.
func (m *memory) recharge(r *Reader) {
	bytes := readerBytes + 4*int64(m.rings.Size()) + r.Filters.Bytes() + r.Groups.First.bytes()
	if a := r.Affinities; a != nil {
		bytes += int64(extraBytes + 8*cap(a.Authors))
	}
	if cap(r.Home.Kept) > len(r.firstKept) {
		bytes += 4 * int64(cap(r.Home.Kept))
	}
	for _, side := range r.Sides {
		bytes += int64(2*extraBytes + len(side.Key) + 4*cap(side.Kept) + side.Members.Bytes())
	}
	m.charge(useInboxes, bytes-r.charged)
	r.charged = bytes
}

// ActiveUser is a reader's name, and when they last read.
type ActiveUser struct {
	Name     []byte
	LastRead int64
}

// ActiveUsers lists the active readers.
func (v View) ActiveUsers() (users []ActiveUser) {
	v.stripe.RLock()
	defer v.stripe.RUnlock()
	for _, r := range v.m.readers {
		users = append(users, ActiveUser{r.name, r.lastRead.Load()})
	}
	return users
}
