package feed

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
	useAccounts
	usePosts
	useBodies
	useReposters
	uses
)

// sharePercent is each use's share of a full budget. Any may borrow what the others leave.
var sharePercent = [uses]int64{useInboxes: 42, useFeeds: 12, useAccounts: 10, usePosts: 10, useBodies: 17, useReposters: 4}

const (
	// rankSharePercent is for frozen ranked orders, which borrow nothing.
	rankSharePercent = 5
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

// room is the budget less what is held.
func (m *memory) room() int64 {
	room := m.node.budget.Load() - m.node.rankings.bytes.Load() - m.node.watchers.bytes.Load()
	for u := range uses {
		room -= m.bytes[u].Load()
	}
	return room
}

// mayGrow reports whether a use can take more without being the one to give way.
func (m *memory) mayGrow(u use) bool {
	budget := m.node.budget.Load()
	return m.room() > budget/32 || m.bytes[u].Load() < budget/100*sharePercent[u]
}

// greediest is the use that is furthest over its share.
func (m *memory) greediest() use {
	most := useInboxes
	for u := range uses {
		if m.bytes[u].Load()/sharePercent[u] > m.bytes[most].Load()/sharePercent[most] {
			most = u
		}
	}
	return most
}

// crowded reports whether one more reader would push another out.
func (m *memory) crowded() bool {
	budget := m.node.budget.Load() - m.node.watchers.bytes.Load()
	return m.room() < budget/32 && m.bytes[useInboxes].Load() > budget/100*(sharePercent[useInboxes]-2)
}

// trim evicts until memory is within its budget. The caller holds no lock.
func (m *memory) trim() {
	if m.room() >= 0 || !m.trimming.TryLock() {
		return
	}
	defer m.trimming.Unlock()
	evict := [uses]func(){
		useInboxes: m.evictReader, useFeeds: m.evictTails, useAccounts: m.evictAccounts,
		usePosts: m.evictPosts, useBodies: m.evictBodies, useReposters: m.evictReposters,
	}
	var pacer pace.Pacer
	for step := 0; step < maxTrimSteps && m.room() < 0; step++ {
		pacer.Step()
		u := m.greediest()
		m.exclusive(evict[u])
		if u == useInboxes && !m.releaseRetired() {
			return // the rest is held by reads in progress
		}
	}
}

func (m *memory) evictReader() {
	if len(m.readers) == 0 {
		return
	}
	var oldest *reader
	for sampled, looked := 0, 0; sampled < evictionSample && looked < len(m.slots.readers); looked++ {
		if r := m.slots.turn(); r != nil && !r.retired {
			if sampled++; oldest == nil || r.lastRead.Load() < oldest.lastRead.Load() {
				oldest = r
			}
		}
	}
	m.retire(oldest)
}

// expireReaders retires some of those who last read before a time.
func (m *memory) expireReaders(before int64) {
	var idle []*reader
	m.trimming.Lock() // for the hand
	defer m.trimming.Unlock()
	m.shared(func() {
		for range min(expiryStep, len(m.slots.readers)) {
			if r := m.slots.turn(); r != nil && r.lastRead.Load() < before {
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
func (m *memory) retire(r *reader) {
	if !r.retired {
		r.retired = true
		delete(m.readers, maphash.String(nameSeed, r.name))
		delete(m.slotsByID, r.life.id)
		m.retired = append(m.retired, r)
	}
}

// releaseRetired frees the retired readers that no read is using, and reports whether there were any.
func (m *memory) releaseRetired() (released bool) {
	var retired []*reader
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
			m.charge(useInboxes, -r.charged-int64(r.follows.Bytes()))
			m.slots.release(r.slot)
		})
		r.mu.Unlock()
		released = true
	}
	return released
}
