package rank

import (
	"sync"

	"feedline/engine/feed/hot"
	"feedline/engine/feed/matview"
	"feedline/engine/feed/timeline"
)

const (
	sievesShareDivisor = 32
	// maxSieves is far more than there are readers who shut out most of a feed and still draw on it.
	maxSieves = 1 << 16
)

// sieves keeps what long walks of FROM feeds have found, so that a repeat need not pass over the same posts.
type sieves struct {
	mu     sync.Mutex
	held   *matview.Set[sieveKey, *sieve]
	epochs uint32
}

type sieveKey struct {
	viewer, feed uint32 // the viewer is 0 for all who have no account
	labels       string
}

type sieve struct {
	*timeline.Sieve
	epoch uint32 // of the viewer's reader
}

func newSieves(memory *hot.Cache) *sieves {
	return &sieves{held: matview.NewSet[sieveKey, *sieve](memory, sievesShareDivisor, maxSieves)}
}

// walk is Session.WalkFeed with the viewer's sieve. Only an active reader has one, since nothing tells of another's follows and filters.
func (sv *sieves) walk(s *timeline.Session, feed uint32, n int, found *timeline.Sieve, visit func(*hot.Post)) {
	if s.Source.State != nil || s.Viewer.ID != 0 && !s.Inbox.Active {
		s.WalkFeed(feed, n, nil, found, visit)
		return
	}
	key, epoch := sieveKey{s.Viewer.ID, feed, s.Viewer.Labels.Key()}, new(uint32)
	if s.Viewer.ID != 0 {
		epoch = &s.Inbox.Epoch
	}
	if !s.WalkFeed(feed, n, sv.find(key, *epoch, s.Now), found, visit) {
		return
	}
	kept := &sieve{Sieve: found.Clone()}
	sv.mu.Lock()
	defer sv.mu.Unlock()
	for s.Viewer.ID != 0 && *epoch == 0 {
		sv.epochs++
		*epoch = sv.epochs
	}
	kept.epoch = *epoch
	sv.held.Add(key, kept, s.Now)
	sv.held.Resize(key, kept, kept.Bytes()+int64(len(key.labels)))
	s.Grew()
}

func (sv *sieves) find(key sieveKey, epoch uint32, now int64) *timeline.Sieve {
	if !sv.held.Active() {
		return nil
	}
	sv.mu.Lock()
	defer sv.mu.Unlock()
	if kept := sv.held.Read(key, now); kept != nil && kept.epoch == epoch {
		return kept.Sieve
	}
	return nil
}

func (sv *sieves) expire(now int64) {
	sv.mu.Lock()
	defer sv.mu.Unlock()
	sv.held.Expire(now)
}
