package hot

import (
	"math"
	"math/rand/v2"

	"feedline/engine/feed/idset"
	"feedline/engine/feed/schema"
	"feedline/engine/syncx"
)

// reposters caches who has reposted a much-reposted post, so that finding the
// copies among a reader's sources reads nothing from the store.
//
// It is registered empty and loaded in steps, in order of account. Installs
// write to it from the start, so a load never overwrites what is newer.
type reposters struct {
	byAuthor map[uint32]schema.Position
	loadedTo uint32 // it has every repost by an account below this
	loading  bool
	used     syncx.Flag // since eviction last looked
}

const (
	// AllLoaded is above every account.
	AllLoaded = math.MaxUint32
	// removedTime marks a repost that has been deleted, which is then in no period.
	removedTime   = math.MaxInt64
	reposterBytes = 48
)

// putReposter keeps the latest that is known of an account's repost.
func (m *memory) putReposter(rs *reposters, author uint32, at schema.Position) {
	old, known := rs.byAuthor[author]
	if !known {
		m.charge(useReposters, reposterBytes)
	}
	if old.Seq < at.Seq || old.Seq == at.Seq && at.Time == removedTime {
		rs.byAuthor[author] = at
	}
}

func (m *memory) installRepost(it *schema.Item, kind schema.ChangeKind) {
	switch rs := m.reposters[it.Target]; {
	case rs == nil:
	case kind == schema.ChangePost:
		m.putReposter(rs, it.Author, it.Position)
	case kind == schema.ChangeDelete:
		m.putReposter(rs, it.Author, schema.Position{Time: removedTime, Seq: it.Seq})
	case kind == schema.ChangeReload: // it has been taken down or reinstated
		m.dropReposters(it.Target)
	}
}

func (m *memory) dropReposters(post uint64) {
	m.charge(useReposters, -reposterBytes*int64(1+len(m.reposters[post].byAuthor)))
	delete(m.reposters, post)
}

// evictReposters also takes the orders of replies, which share their part of the budget.
func (m *memory) evictReposters() {
	if len(m.replyOrders) > 0 {
		m.evictReplyOrder()
		return
	}
	left := evictionStep
	for post, rs := range m.reposters {
		if !rs.used.Swap(false) {
			m.dropReposters(post)
			return
		}
		if left--; left == 0 {
			return
		}
	}
}

// Reposters reports whether memory holds a post's, and below which account it has them all.
func (v View) Reposters(post uint64) (loadedTo uint32, held bool) {
	v.stripe.RLock()
	defer v.stripe.RUnlock()
	if rs := v.m.reposters[post]; rs != nil {
		return rs.loadedTo, true
	}
	return 0, false
}

// EachRepostAmong visits at least the held reposts by some accounts. It returns the account from which
// others may be missing, or AllLoaded if visit had enough. visit runs under the lock, and must not use memory.
func (v View) EachRepostAmong(post uint64, accounts *idset.Set, visit func(author uint32, at schema.Position) bool) uint32 {
	v.stripe.RLock()
	defer v.stripe.RUnlock()
	rs := v.m.reposters[post]
	if rs == nil || accounts.Len() == 0 {
		return 0
	}
	// Go through the smaller set from a random place, so that in no order of reposts is the one that matters always met late.
	if rs.used.Set(); len(rs.byAuthor) <= accounts.Len() {
		for author, at := range rs.byAuthor {
			if !visit(author, at) {
				return AllLoaded
			}
		}
		return rs.loadedTo
	}
	for author := range accounts.Rotated(rand.IntN(accounts.Len())) {
		if at, reposted := rs.byAuthor[author]; reposted && !visit(author, at) {
			return AllLoaded
		}
	}
	return rs.loadedTo
}

// LoadReposters loads up to some steps of a post's, if memory has room and no other read is at it.
// read runs outside the lock, on the latest commit. It returns reposts from an account on, and the account to go on from.
func (v View) LoadReposters(post uint64, steps int, read func(from uint32) (_ []schema.Item, next uint32, ok bool)) {
	m := v.m
	var rs *reposters
	var next uint32
	if !m.mayGrow(useReposters) {
		return
	}
	m.exclusive(func() {
		if m.stamps != nil && m.reposters[post] == nil {
			m.reposters[post] = &reposters{byAuthor: map[uint32]schema.Position{}}
			m.charge(useReposters, reposterBytes)
		}
		if found := m.reposters[post]; found != nil && !found.loading {
			rs, found.loading, next = found, true, found.loadedTo
		}
	})
	for ok := rs != nil; ok && steps > 0 && next != AllLoaded; steps-- {
		var step []schema.Item
		step, next, ok = read(next)
		m.exclusive(func() {
			if ok = ok && m.reposters[post] == rs && m.mayGrow(useReposters); ok {
				for i := range step {
					m.putReposter(rs, step[i].Author, step[i].Position)
				}
				rs.loadedTo = next
			}
		})
	}
	if rs != nil {
		m.exclusive(func() { rs.loading = false })
	}
}
