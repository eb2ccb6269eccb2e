package trends

import (
	"slices"

	"feedline/engine/feed/matview"
	"feedline/engine/feed/schema"
)

// build counts every feed with the prefix, unless that has been done. Concurrent callers wait for the first.
func (x *index) build(c *counter) {
	x.building.Do(func() {
		var feeds []uint32
		flush := func() {
			x.mu.Lock()
			for _, feed := range feeds {
				x.ensureLocked(feed).traits |= named | beingCounted
			}
			x.mu.Unlock()
			x.recount(c, feeds, func(*tally) bool { return true })
			feeds = feeds[:0]
		}
		schema.Accounts.EachNamed(c.Reader, []byte(x.prefix), func(feed uint32) bool {
			if c.work, feeds = c.work+1, append(feeds, feed); len(feeds) == feedsPerPass {
				flush()
			}
			return !c.stopped()
		})
		flush()
		x.mu.Lock()
		defer x.mu.Unlock()
		x.buildErr, x.builtAt, x.buildWork, x.tallies = c.Err, c.Now, c.work, slices.Clone(x.tallies)
		x.latest = max(x.latest, c.Now)
		c.work++
	})
	c.Fail(x.buildErr)
}

// behind reports whether a tally of a built index has been out of date for this long.
func (x *index) behind(now, ms int64) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.builtAt != 0 && (now-ms >= x.agedAt || x.outdatedAt != 0 && matview.Waited(x.outdatedAt, now, ms))
}

// refresh counts the feeds that are out of date, unless another does so first and leaves none that has been for this long.
func (x *index) refresh(c *counter, ms int64) {
	x.refreshing.Lock()
	defer x.refreshing.Unlock()
	if x.behind(c.Now, ms) {
		x.recountDue(c)
	}
}

// tryRefresh is for when it can wait. It does nothing, and reports false, if a long one is in progress.
func (x *index) tryRefresh(c *counter) bool {
	x.mu.Lock()
	quick := x.buildWork+int64(len(x.tallies))*matview.LookUpWork <= matview.MaxExactWork*matview.LookUpWork
	x.mu.Unlock()
	switch {
	case quick:
		x.refresh(c, 0)
	case x.refreshing.TryLock():
		defer x.refreshing.Unlock()
		x.recountDue(c)
	default:
		return false
	}
	return true
}

func (x *index) recountDue(c *counter) {
	due := func(t *tally) bool { return t.due <= c.Now }
	var feeds []uint32
	x.mu.Lock()
	x.outdatedAgainAt = 0
	for i := range x.tallies {
		if due(&x.tallies[i]) {
			feeds = append(feeds, x.tallies[i].feed)
		}
	}
	x.mu.Unlock()
	slices.Sort(feeds)
	for some := range slices.Chunk(feeds, feedsPerPass) {
		x.recount(c, some, due)
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if c.catchUp(); c.Err == nil {
		x.outdatedAt = x.outdatedAgainAt
		x.sortLocked(c.State)
	}
}

// recount is one pass: it counts those of some feeds that need it. What is noted meanwhile stays as drift.
func (x *index) recount(c *counter, feeds []uint32, needs func(*tally) bool) {
	x.counting.Lock()
	defer x.counting.Unlock()
	slices.Sort(feeds) // as their timelines lie
	var old, counted []tally
	x.mu.Lock()
	x.passes++
	for _, feed := range feeds {
		if t := x.findLocked(feed); t != nil && needs(t) {
			t.traits |= beingCounted
			old = append(old, *t)
		}
	}
	x.mu.Unlock()

	c.catchUp()
	scan := c.Scan()
	for i := 0; i < len(old) && !c.stopped(); i++ {
		counted = append(counted, c.count(&scan, x.key, &old[i]))
	}
	if scan.Close(); c.stopped() {
		return
	}

	x.mu.Lock()
	defer x.mu.Unlock()
	for i := range counted {
		x.replaceLocked(&old[i], counted[i], c.Now)
	}
	x.pruneLocked()
}

func (x *index) replaceLocked(old *tally, next tally, now int64) {
	t := x.findLocked(old.feed)
	if t == nil {
		return
	}
	next.pass, next.withdrawals = x.passes, t.withdrawals-old.withdrawals
	next.drift = [spans]uint32{t.drift[current] - old.drift[current], t.drift[previous] - old.drift[previous]}
	*t, x.sorted, x.latest = next, false, max(x.latest, now)
	switch {
	case t.traits&named == 0, !t.drifted() && t.due == never && t.traits&omitsInherited == 0:
		x.removeLocked(t.feed)
	case t.drifted():
		x.outdateLocked(t, now)
	default:
		x.agedAt = min(x.agedAt, t.due)
	}
}
