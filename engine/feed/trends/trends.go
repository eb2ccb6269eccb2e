// Package trends finds the feeds to which more authors are posting than before.
//
// An index has, for one prefix and span, two counts for each feed, and no posts or authors. A feed's timeline holds all that
// is needed to count it again, so commits only say which feeds have drifted, and each count says when time will outdate it.
// Most recounts can wait. But no feed goes into a reply until it has been counted without what has been withdrawn from the public.
// A sketch of each feed's authors would be cheaper to add to, but nothing can be taken out of one.
package trends

import (
	"context"
	"math"
	"sync"

	"feedline/engine/feed/matview"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/timeline"
)

const (
	shareDivisor = 8
	// maxIndexes bounds the work for each post that is sent to a feed.
	maxIndexes = 64
)

// Query asks for the feeds with a prefix.
type Query struct {
	Prefix []byte
	SpanMs int64
	Count  int
	// Alone is for a read that must not depend on the node's memory.
	Alone bool
}

// Trend is a feed, with its distinct authors in the span and in the span before.
type Trend struct {
	Name            []byte
	Authors, Before int64

	feed uint32
}

// Indexes holds one node's counts.
type Indexes struct {
	node *timeline.Node

	draining sync.Mutex // held while notes are handed to the indexes, and before mu and theirs

	mu        sync.Mutex // never held over I/O, since commits take it
	indexes   *matview.Set[key, *index]
	notes     []note
	allowance matview.Allowance
}

type key struct {
	prefix string
	spanMs int64
}

// NewIndexes borrows from a node's budget.
func NewIndexes(node *timeline.Node) *Indexes {
	return &Indexes{node: node, indexes: matview.NewSet[key, *index](node.Memory, shareDivisor, maxIndexes)}
}

// Bytes is the memory that the indexes hold.
func (xs *Indexes) Bytes() int64 { return xs.indexes.Bytes() }

// Clear drops them all.
func (xs *Indexes) Clear() {
	xs.mu.Lock()
	defer xs.mu.Unlock()
	xs.indexes.Clear()
}

// Read returns the feeds that have risen most, and ends the session.
func (xs *Indexes) Read(s *timeline.Session, q *Query) (found []Trend, err error) {
	defer s.End(&err)
	k, whole := key{string(q.Prefix), q.SpanMs}, false
	if s.Source.State != nil {
		x, c := newIndex(k, minFeeds), &counter{Reader: &s.Reader, mostWork: matview.MaxExactWork * matview.LookUpWork}
		if q.Alone {
			c.mostWork = math.MaxInt64
		}
		if x.build(c); c.work <= c.mostWork {
			found, whole = x.read(c, q.Count), true
		}
	}
	if !whole {
		if found, err = xs.readShared(k, q.Count, s.Now); err != nil {
			return nil, err
		}
	}
	for i := range found {
		found[i].Name = schema.Accounts.Name(&s.Reader, found[i].feed)
	}
	return found, nil
}

func (xs *Indexes) readShared(k key, count int, now int64) ([]Trend, error) {
	xs.drain(now)
	x, c := xs.index(k, now), xs.counter(context.Background(), now)
	x.build(c)
	x.resolveAuthors(c)
	if x.behind(now, matview.StaleMs) {
		x.refresh(c, matview.StaleMs)
	}
	// That may only have waited for another's refresh, which began before the latest posts.
	if before := c.work; x.behind(now, 0) && xs.allows(x.sweepWork(), now) && x.tryRefresh(c) {
		xs.spend(c.work - before + x.sweepWork())
	}
	found := x.read(c, count)
	return found, xs.account(x, c)
}

// index finds or makes one. It gets every note from here on, and so before it is built.
func (xs *Indexes) index(k key, now int64) *index {
	xs.mu.Lock()
	x := xs.indexes.Read(k, now)
	xs.mu.Unlock()
	if x != nil && !xs.outlived(x, now) {
		return x
	}
	xs.mu.Lock()
	defer xs.mu.Unlock()
	if other := xs.indexes.Peek(k); other != nil && other != x {
		return other
	}
	x = newIndex(k, max(minFeeds, int(xs.indexes.Share()/2/feedBytes)))
	xs.indexes.Add(k, x, now)
	return x
}

// outlived reports whether an index must be built again: it lacks some feeds and is getting old, or the clock has gone back.
func (xs *Indexes) outlived(x *index, now int64) bool {
	x.mu.Lock()
	partial, builtAt, latest, work := x.partial, x.builtAt, x.latest, x.buildWork
	x.mu.Unlock()
	if builtAt == 0 {
		return false
	} else if now < latest && work <= matview.MaxExactWork*matview.LookUpWork && xs.allows(work, now) {
		xs.spend(work)
		return true
	}
	return latest-now >= matview.StaleMs || partial && now-builtAt >= matview.StaleMs
}

func (xs *Indexes) counter(ctx context.Context, now int64) *counter {
	return &counter{Reader: matview.Present(ctx, xs.node, now), memory: xs.node.Memory, mostWork: math.MaxInt64}
}

// account follows work on an index. It counts its memory, or drops it after a failure.
func (xs *Indexes) account(x *index, c *counter) error {
	if c.work > 0 || c.Err != nil {
		bytes := x.bytes()
		xs.mu.Lock()
		defer xs.mu.Unlock()
		if xs.indexes.Resize(x.key, x, bytes); c.Err != nil {
			xs.indexes.Drop(x.key, x)
		}
	}
	return c.Err
}

func (xs *Indexes) allows(work, now int64) bool {
	xs.mu.Lock()
	defer xs.mu.Unlock()
	return xs.allowance.Covers(work, now)
}

func (xs *Indexes) spend(work int64) {
	xs.mu.Lock()
	defer xs.mu.Unlock()
	xs.allowance.Spend(work)
}
