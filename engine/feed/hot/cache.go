// Package hot is what one node's memory holds of feeds: posts, their encoded
// contents, the latest posts of each feed, and the active readers with their rings.
//
// All of it is a bounded cache of the store. Dropping any of it changes how fast
// an answer comes and never the answer.
//
// The memory lock never leaves this package. Every exported method takes it and
// lets it go, does no I/O under it, and returns copies or bytes that are never
// changed. A method of memory runs under the lock unless it says otherwise.
// A reader's own lock is held over I/O, so it is taken first.
package hot

import (
	"sync"
	"sync/atomic"

	"feedline/engine/feed/ring"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/slab"
	"feedline/engine/rowcache"
	"feedline/engine/syncx"
)

// Cache is the settings and counters of a node, and its present memory.
type Cache struct {
	InboxSize int
	// Budget is how much memory feeds may hold, and Lent how much of that ranked orders and subscribers do.
	Budget, Lent                       atomic.Int64
	QueueThreshold, CelebrityThreshold atomic.Int64
	// QueueWake is signalled when the push queue has work.
	QueueWake chan struct{}

	rows      *rowcache.Store
	memory    atomic.Pointer[memory]
	delivered [Pull + 1]atomic.Int64
}

// New returns a cache that shares its budget with rows. It is ready after Reset.
func New(inboxSize int, rows *rowcache.Store) *Cache {
	return &Cache{InboxSize: inboxSize, rows: rows, QueueWake: make(chan struct{}, 1)}
}

// Reset drops all memory, and starts again from a state.
func (c *Cache) Reset(state *schema.State) {
	m := &memory{
		Cache: c, lock: syncx.NewStripedLock(),
		stamps: make(stamps, stampKinds*stampStripes), turnedAway: make([]uint32, stampStripes),
		posts:  postTable{first: 1, next: 1, bySeq: map[uint64]schema.Handle{}},
		bodies: arena{first: 1}, tallies: arena{first: 1}, reposters: map[uint64]*reposters{},
		readers: map[uint64]listedReader{}, slotsByID: map[uint32]uint32{}, rings: ring.NewSet[Reader](c.InboxSize),
	}
	for i := range m.stamps {
		m.stamps[i] = state.Seq
	}
	m.alterations.forgotten = state.Seq
	m.state.Store(state)
	c.memory.Store(m)
}

// State is the one that the latest commit left.
func (c *Cache) State() *schema.State { return c.memory.Load().state.Load() }

type memory struct {
	*Cache
	lock syncx.StripedLock

	state                    atomic.Pointer[schema.State]
	lastErasure, lastAltered uint64
	alterations, erasures    alterations // a state lists an erasure only until it is swept
	stamps                   stamps      // nil if this memory takes nothing in

	posts           postTable
	bodies, tallies arena
	feeds           slab.Table[feed]
	reposters       map[uint64]*reposters // by post
	replyOrders     []*ReplyOrder         // least lately used first
	recounts        recounts

	readers    map[uint64]listedReader // by the name's hash
	slotsByID  map[uint32]uint32
	rings      ring.Set[Reader] // a drain needs only a stripe, and the reader's lock
	retired    []*Reader        // still listed with their feeds
	turnedAway []uint32         // readers who were refused an inbox once, by hash

	celebrities postLog
	queue       pushQueue
	scratch     []byte

	bytes    [uses]atomic.Int64
	trimming sync.Mutex
}

// exclusive takes the whole lock to run change.
func (m *memory) exclusive(change func()) {
	m.lock.Lock()
	defer m.lock.Unlock()
	change()
}

// shared takes one stripe of the lock to run look.
func (m *memory) shared(look func()) {
	m.lock[0].RLock()
	defer m.lock[0].RUnlock()
	look()
}

// View is one read's way into memory.
type View struct {
	m      *memory
	stripe *syncx.Stripe
}

// View returns one of the present memory. Views with different serial numbers seldom share a stripe of the lock.
func (c *Cache) View(serial uint32) View {
	m := c.memory.Load()
	return View{m, m.lock.Stripe(serial)}
}

// EmptyView holds nothing and takes nothing in, for a read as of another state.
func (c *Cache) EmptyView(state *schema.State) View {
	m := &memory{Cache: c, lock: make(syncx.StripedLock, 1)}
	m.state.Store(state)
	return View{m, m.lock.Stripe(0)}
}

// State is the one that memory is at.
func (v View) State() *schema.State { return v.m.state.Load() }

// LastErasure is the sequence number at the latest erasure since memory was reset.
func (v View) LastErasure() uint64 {
	v.stripe.RLock()
	defer v.stripe.RUnlock()
	return v.m.lastErasure
}

// CountRead counts a read of a timeline that did not have to pull, or did.
func (v View) CountRead(hit bool) {
	if hit {
		v.stripe.Hits.Add(1)
	} else {
		v.stripe.Misses.Add(1)
	}
}

// Signal wakes whoever waits on a channel with room for one.
func Signal(wake chan struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
