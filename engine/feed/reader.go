package feed

import (
	"hash/maphash"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"feedline/engine/feed/idset"
	"feedline/engine/pace"
)

// reader is a user whose timeline is being read. An active one stays in memory,
// with a slot, and is listed with each feed that they follow.
type reader struct {
	// mu is held for a whole read, so concurrent reads share one rebuild.
	mu       sync.Mutex
	lastRead atomic.Int64

	// These are guarded by the memory lock.
	stale   staleness
	loading bool // it is not yet listed with all its feeds
	retired bool // it is not active, and serves only the read in progress
	// mirrorsChunk is set while the stored follows are one chunk, which holds exactly these.
	mirrorsChunk bool
	slot         uint32
	follows      idset.Set
	added        []uint32 // feeds followed since the last read
	refiltered   []uint32 // accounts whose mutes or blocks, either way, have changed since

	// These are guarded by mu.
	inbox
	filters  *filters
	taste    *taste
	badge    badge
	loadedAt uint64 // erasures up to here are accounted for
	changed  uint64 // the latest of those that took a source away
	charged  int64

	name string
	life life

	// A short name and a first page lie in the reader itself, which saves a read two cache misses.
	shortName [16]byte
	firstKept [minDepth]handle
}

func newReader(name []byte, l life, inboxSize int) *reader {
	r := &reader{life: l, retired: true, loading: true, stale: staleFilters, filters: noFilters}
	if len(name) <= len(r.shortName) {
		r.name = unsafe.String(&r.shortName[0], copy(r.shortName[:], name))
	} else {
		r.name = string(name)
	}
	r.kept = r.firstKept[:0:min(minDepth, inboxSize)]
	return r
}

// staleness says what writes have outdated since the last read.
type staleness uint8

const (
	staleInbox staleness = 1 << iota
	staleFollowed
	staleUnfollowed
	staleFilters
	staleTaste
	staleBadge
)

const (
	// maxActivations ends a read's attempts to get an inbox, if writes keep retiring it.
	maxActivations = 3
	// yieldAfterMs is how long a reader must be idle for a first-time reader to take their room.
	yieldAfterMs = 5 * minuteMs
)

// readerOf returns an account's active reader, or nil.
func (m *memory) readerOf(id uint32) *reader {
	if slot, active := m.slotsByID[id]; active {
		return m.slots.readers[slot]
	}
	return nil
}

// readerNamed returns a user's active reader, or nil. Of two names that share a hash, one is served without an inbox.
func (m *memory) readerNamed(name []byte) *reader {
	if r := m.readers[maphash.Bytes(nameSeed, name)]; r != nil && r.name == string(name) {
		return r
	}
	return nil
}

func (m *memory) list(r *reader, id uint32, add bool) {
	m.changeFeed(id, func(f *feed) { f.followers.Put(r.slot, add) })
}

// listAll lists or unlists a reader with all their feeds. The reader is loading
// or retired, so that no write changes their follows meanwhile.
func (m *memory) listAll(r *reader, add bool) {
	var pacer pace.Pacer
	for high, lows := range r.follows.Runs(0) {
		for step := range slices.Chunk(lows, stepsPerPause) {
			pacer.Step()
			m.exclusive(func() {
				m.touched = m.preloadFeeds(high, step, (*feed).touchFollowers)
				for _, low := range step {
					m.list(r, high|uint32(low), add)
				}
			})
		}
	}
}

func (m *memory) setFollows(r *reader, follows idset.Set) {
	m.charge(useInboxes, int64(follows.Bytes()-r.follows.Bytes()))
	r.follows = follows
}

// recharge accounts for the memory that a reader holds besides their follows.
func (m *memory) recharge(r *reader) {
	bytes := int64(unsafe.Sizeof(*r)) + 3*mapEntryBytes + 4*int64(m.slots.ringSize) + r.filters.bytes() + r.taste.bytes()
	if cap(r.kept) > len(r.firstKept) {
		bytes += 4 * int64(cap(r.kept))
	}
	m.charge(useInboxes, bytes-r.charged)
	r.charged = bytes
}

// admits reports whether a user may have an inbox. When memory is full, that
// takes a second read, so that a crowd of one-time readers evicts nobody who is reading.
func (m *memory) admits(id uint32, now int64) bool {
	if !m.crowded() || len(m.readers) == 0 {
		return true
	}
	if r := m.slots.turn(); r != nil && r.lastRead.Load() < now-yieldAfterMs {
		return true
	}
	last := &m.turnedAway[id%uint32(len(m.turnedAway))]
	admitted := *last == id
	*last = id
	return admitted
}

// home makes the user the session's viewer, and their inbox current. It reports whether the user is known.
func (s *Session) home(user []byte) bool {
	for attempt := 1; ; attempt++ {
		var r *reader
		if attempt < maxActivations {
			r = s.memory().readerNamed(user)
		}
		if r != nil {
			s.hold(r)
			if s.learnErasures(r); r.retired {
				s.letGo()
				continue
			}
		} else if a := s.find(user); a.id == 0 {
			return false
		} else if r = s.activate(user, a, attempt < maxActivations); r == nil {
			continue
		}
		s.learnErasures(r)
		r.lastRead.Store(s.now)
		s.settle(r)
		return true
	}
}

// hold takes a reader's lock, which must not be waited for under the memory lock.
func (s *Session) hold(r *reader) {
	if !r.mu.TryLock() {
		s.unlock()
		r.mu.Lock()
	}
	s.held = r
	s.state = s.memory().state
}

func (s *Session) letGo() {
	s.held.mu.Unlock()
	s.held = nil
}

// learnErasures takes accounts that have been erased since the last read out of
// a reader's sources and filters. The sweep would do so in time, but an erasure
// must show at once. A reader who has followed one of them again has been retired.
// It returns under the memory lock, with no erasure left to learn.
func (s *Session) learnErasures(r *reader) {
	for m := s.memory(); !r.retired && r.loadedAt < m.lastErasure; s.memory() {
		if len(m.erasedSources(r)) == 0 {
			r.loadedAt = m.state.seq
			return
		}
		s.exclusive(func(m *memory) {
			if ids := m.erasedSources(r); !r.retired {
				m.editFollows(r, ids, false)
				r.loadedAt, r.mirrorsChunk = m.state.seq, false
			}
		})
	}
}

// erasedSources returns the reader's follows that have been erased, and notes what else the erasures change.
func (m *memory) erasedSources(r *reader) (ids []uint32) {
	for id, e := range m.state.erasing {
		if e.seq <= r.loadedAt {
			continue
		}
		if r.follows.Has(id) {
			ids, r.changed = append(ids, id), max(r.changed, e.seq)
		}
		if r.filters.hidden.Has(id) {
			r.stale |= staleFilters
		}
	}
	return ids
}

// activate returns a new reader, held, or nil if another read has just made one.
//
// The reader is registered first and loaded afterwards, outside the lock. A
// write to their follows in between retires them, and this read is still right.
func (s *Session) activate(name []byte, a standing, mayStay bool) *reader {
	r := newReader(name, a.life, s.service.config.InboxSize)
	r.lastRead.Store(s.now)
	s.hold(r)
	var taken, admitted bool
	s.exclusive(func(m *memory) {
		s.state = m.state
		hash := maphash.Bytes(nameSeed, name)
		if taken = mayStay && m.readers[hash] != nil; mayStay && !taken && m.stamps != nil && m.admits(a.id, s.now) {
			admitted, r.retired = true, false
			m.slots.take(r)
			m.readers[hash], m.slotsByID[a.id] = r, r.slot
			m.recharge(r)
		}
	})
	if taken {
		s.letGo()
		return nil
	}
	if s.cold = s.service.coldReads != nil; s.cold {
		s.service.coldReads <- struct{}{} // from here the read waits for no other reader's lock
	}
	a = s.standing(a.id)
	r.life.generation, r.loadedAt = a.generation, s.state.seq
	follows, mirrorsChunk := s.loadFollows(&a, &r.changed)
	if !admitted {
		r.follows = follows
		return r
	}
	s.exclusive(func(m *memory) { m.setFollows(r, follows) })
	s.m.listAll(r, true)
	s.exclusive(func(*memory) { r.loading, r.mirrorsChunk = false, mirrorsChunk })
	return r
}

// loadFollows reads a user's sources. It raises changed to any erasure that took one away.
func (s *Session) loadFollows(a *standing, changed *uint64) (_ idset.Set, mirrorsChunk bool) {
	stored, oneChunk := s.members(a.key(ownFollowing))
	live := slices.DeleteFunc(stored, func(id uint32) bool {
		ended := s.followEnded(s.state, a.life, id)
		if ended {
			*changed = max(*changed, s.state.erasing[id].seq)
		}
		return ended
	})
	return idset.Of(live), oneChunk && len(live) == len(stored) && s.err == nil
}
