package hot

import (
	"hash/maphash"
	"slices"

	"feedline/engine/pace"
)

// use is what memory is held for.
type use int

const (
	useInboxes use = iota // readers, their rings, and their listings with feeds
	useFeeds
	useRows
	usePosts
	useBodies
	useReposters
	uses
)

// sharePercent is each use's share of a full budget. Any may borrow what the others leave.
var sharePercent = [uses]int64{useInboxes: 42, useFeeds: 12, useRows: 10, usePosts: 10, useBodies: 17, useReposters: 4}

const (
	// evictionStep is how many things one hold of the lock looks at.
	evictionStep = 128
	// evictionSample is how many readers are compared to find a least recent one.
	evictionSample = 16
	// maxTrimSteps bounds the eviction that one request pays for.
	maxTrimSteps = 4096
	// expiryStep is how many readers one tick checks for idleness.
	expiryStep = 2048
)

func (m *memory) charge(u use, bytes int64) {
	if bytes != 0 {
		m.bytes[u].Add(bytes)
	}
}

// held, and what is worked out from it, need no lock.
func (m *memory) held(u use) int64 {
	if u == useRows {
		return m.rows.Bytes()
	}
	return m.bytes[u].Load()
}

// NearlyFull reports whether memory has little room left.
func (c *Cache) NearlyFull() bool { return c.memory.Load().room() < c.Budget.Load()/16 }

// Trim evicts until memory is within its budget.
func (v View) Trim() {
	v.m.Cache.memory.Load().trim()
}

// room is the budget less what is held.
func (m *memory) room() int64 {
	room := m.Budget.Load() - m.Lent.Load()
	for u := range uses {
		room -= m.held(u)
	}
	return room
}

// mayGrow reports whether a use can take more without being the one to give way.
func (m *memory) mayGrow(u use) bool {
	budget := m.Budget.Load()
	return m.room() > budget/32 || m.held(u) < budget/100*sharePercent[u]
}

// greediest is the use that is furthest over its share.
func (m *memory) greediest() use {
	evictable := func(u use) int64 {
		if u == useRows && m.rows.PinnedBytes() > m.held(u)/2 { // writing them back will make room
			return m.held(u) - m.rows.PinnedBytes()
		}
		return m.held(u)
	}
	most := useInboxes
	for u := range uses {
		if evictable(u)/sharePercent[u] > evictable(most)/sharePercent[most] {
			most = u
		}
	}
	return most
}

// crowded reports whether one more reader would push another out.
func (m *memory) crowded() bool {
	budget := m.Budget.Load() - m.Lent.Load()
	return m.room() < budget/32 && m.held(useInboxes) > budget/100*(sharePercent[useInboxes]-2)
}

// trim takes the lock in steps to evict.
func (m *memory) trim() {
	if m.room() >= 0 || !m.trimming.TryLock() {
		return
	}
	defer m.trimming.Unlock()
	evict := [uses]func(){
		useInboxes: m.evictReader, useFeeds: m.evictTails,
		usePosts: m.evictPosts, useBodies: m.evictBodies, useReposters: m.evictReposters,
	}
	var pacer pace.Pacer
	for step := 0; step < maxTrimSteps && m.room() < 0; step++ {
		pacer.Step()
		u := m.greediest()
		if u == useRows {
			m.rows.Evict(evictionStep)
		} else {
			m.exclusive(evict[u])
		}
		if u == useInboxes && !m.releaseRetired() {
			return // the rest is held by reads in progress
		}
	}
}

func (m *memory) evictReader() {
	if len(m.readers) == 0 {
		return
	}
	var oldest *Reader
	for sampled, looked := 0, 0; sampled < evictionSample && looked < m.rings.Slots(); looked++ {
		if r := m.rings.Turn(); r != nil && !r.retired {
			if sampled++; oldest == nil || r.lastRead.Load() < oldest.lastRead.Load() {
				oldest = r
			}
		}
	}
	m.retire(oldest)
}

// ExpireReaders retires some of those who last read before a time.
func (c *Cache) ExpireReaders(before int64) {
	m := c.memory.Load()
	defer m.trim()
	var idle []*Reader
	m.trimming.Lock() // for the hand
	defer m.trimming.Unlock()
	m.shared(func() {
		for range min(expiryStep, m.rings.Slots()) {
			if r := m.rings.Turn(); r != nil && r.lastRead.Load() < before {
				idle = append(idle, r)
			}
		}
	})
	for batch := range slices.Chunk(idle, evictionStep) {
		m.exclusive(func() {
			for _, r := range batch {
				m.retire(r)
			}
		})
	}
	m.releaseRetired()
}

// retire makes a reader inactive at once. Unlisting them takes longer, and is left to releaseRetired.
func (m *memory) retire(r *Reader) {
	if !r.retired {
		r.retired = true
		delete(m.readers, maphash.Bytes(nameSeed, r.name))
		delete(m.slotsByID, r.User.ID)
		m.retired = append(m.retired, r)
	}
}

// releaseRetired takes the lock in steps. It frees the retired readers that no read is using, and reports whether there were any.
func (m *memory) releaseRetired() (released bool) {
	var retired []*Reader
	m.shared(func() { retired = m.retired })
	if len(retired) == 0 {
		return false
	}
	m.exclusive(func() { retired, m.retired = m.retired, nil })
	for _, r := range retired {
		if !r.mu.TryLock() {
			m.exclusive(func() { m.retired = append(m.retired, r) })
			continue
		}
		m.listAll(r, false)
		m.exclusive(func() {
			m.charge(useInboxes, -r.charged-int64(r.follows.Bytes())-r.viewed.bytes())
			m.rings.Release(r.slot)
		})
		r.mu.Unlock()
		released = true
	}
	return released
}
