package feed

import (
	"math"
	"runtime"
	"sync"
	"sync/atomic"
)

// memory is one node's cache of the facts, and its inboxes.
//
// Its lock is never held over I/O. A reader's own lock is, so that one is taken first.
type memory struct {
	node   *node
	shards []lockShard

	state       *state
	lastErasure uint64
	stamps      stamps

	accounts  accountCache
	posts     postTable
	bodies    arena
	feeds     table[feed]
	reposters map[uint64]*reposters // by post

	readers    map[uint64]*reader // by the name's hash
	slotsByID  map[uint32]uint32
	slots      slots
	retired    []*reader // still listed with their feeds
	turnedAway []uint32  // readers who were refused an inbox once, by hash

	preceding *preceding // the writer alone uses it

	celebrities postLog
	queue       pushQueue
	touched     byte // see preload.go

	bytes    [uses]atomic.Int64
	trimming sync.Mutex
}

// lockShard is one part of the memory lock. A read takes one part and a write
// takes all, so that reads on different cores write to no common cache line.
type lockShard struct {
	sync.RWMutex
	hits, misses atomic.Int64
	_            [88]byte
}

// maxLockShards bounds what a write pays for the lock.
const maxLockShards = 16

func newMemory(n *node, s *state) *memory {
	m := &memory{
		node: n, shards: make([]lockShard, min(runtime.GOMAXPROCS(0), maxLockShards)),
		state: s, stamps: make(stamps, stampKinds*stampStripes),
		accounts:  accountCache{byName: map[uint64]uint32{}, longNames: map[uint32][]byte{}},
		posts:     postTable{first: 1, next: 1, bySeq: map[uint64]handle{}},
		bodies:    arena{first: 1},
		reposters: map[uint64]*reposters{},
		readers:   map[uint64]*reader{}, slotsByID: map[uint32]uint32{},
		slots:      slots{ringSize: min(n.config.InboxSize, maxRingSize)},
		turnedAway: make([]uint32, stampStripes), preceding: new(preceding),
	}
	for i := range m.stamps {
		m.stamps[i] = s.seq
	}
	return m
}

// newEmptyMemory returns a memory that takes nothing in.
func newEmptyMemory(n *node, s *state) *memory {
	return &memory{node: n, shards: make([]lockShard, 1), state: s}
}

// exclusive runs change under the whole lock.
func (m *memory) exclusive(change func()) {
	for i := range m.shards {
		m.shards[i].Lock()
	}
	defer func() {
		for i := range m.shards {
			m.shards[i].Unlock()
		}
	}()
	change()
}

// shared runs look under one part of the lock.
func (m *memory) shared(look func()) {
	m.shards[0].RLock()
	defer m.shards[0].RUnlock()
	look()
}

// stamps hold, for stripes of keys, the sequence at the last install that touched one.
//
// A read loads from the store outside the lock, so a write can be installed
// between the load and caching it. The read then finds a stamp later than the
// state that it started from, uses what it loaded, and does not cache it.
type stamps []uint64

type stampKind uint64

const (
	stampAccount stampKind = iota
	stampTimeline
	stampChangeLog
	stampPost
	stampCounts
	stampKinds
)

const stampStripes = 4096

func (s stamps) set(kind stampKind, id, seq uint64) {
	s[uint64(kind)*stampStripes+id%stampStripes] = seq
}

// after reports whether the key may have been written after seq.
func (s stamps) after(kind stampKind, id, seq uint64) bool { return s.get(kind, id) > seq }

func (s stamps) get(kind stampKind, id uint64) uint64 {
	if s == nil {
		return math.MaxUint64
	}
	return s[uint64(kind)*stampStripes+id%stampStripes]
}
