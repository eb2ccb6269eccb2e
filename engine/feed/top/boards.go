package top

import (
	"context"
	"math"
	"slices"
	"sync"

	"feedline/engine/feed/matview"
	"feedline/engine/feed/query"
	"feedline/engine/feed/timeline"
)

const (
	shareDivisor = 16
	// maxBoards bounds what background work goes through.
	maxBoards = 1 << 12
	// maxFeedBoards bounds what a write goes through for one feed.
	maxFeedBoards = 16
	// leadingDepth leaves enough to reorder after half have grown too old, and many are hidden from the viewer.
	leadingDepth = 4 * Rescored
	// deepDepth is more than any one page can pass.
	deepDepth = query.MaxSkipped + query.MaxCount + Rescored
	// marginDivisor gives the part of its span that a board keeps beyond it, for reads that took their time before another's.
	marginDivisor = 16
)

// Boards holds one node's orders.
type Boards struct {
	node *timeline.Node

	resolving sync.Mutex // held while noted posts are looked at, and before mu

	mu        sync.Mutex // never held over I/O, since commits take it
	boards    *matview.Set[boardKey, *board]
	byFeed    map[uint32][]*board // oldest first
	noted     notes
	inHand    notes // those that are being looked at
	allowance matview.Allowance
}

type boardKey struct {
	feed   uint32
	spanMs int64
	deep   bool // it is for pages past the leading board's end
}

type board struct {
	boardKey
	changes []change // under Boards.mu

	mu      sync.Mutex // held through a scan, so that concurrent reads share it
	scanned bool
	stretch
}

// NewBoards borrows from a node's budget.
func NewBoards(node *timeline.Node) *Boards {
	bs := &Boards{node: node, boards: matview.NewSet[boardKey, *board](node.Memory, shareDivisor, maxBoards), byFeed: map[uint32][]*board{}}
	bs.boards.OnDrop = func(key boardKey, b *board) {
		if bs.byFeed[key.feed] = slices.DeleteFunc(bs.byFeed[key.feed], func(other *board) bool { return other == b }); len(bs.byFeed[key.feed]) == 0 {
			delete(bs.byFeed, key.feed)
		}
	}
	return bs
}

// Bytes is the memory that the boards hold.
func (bs *Boards) Bytes() int64 { return bs.boards.Bytes() }

// Clear drops them all.
func (bs *Boards) Clear() {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	bs.boards.Clear()
}

// reach is how far a read goes for its order, after each that ended too soon.
type reach int

const (
	leading reach = iota
	deep
	rescanned
)

// stretchFor returns an order for a page. A failure is left in the session.
func (bs *Boards) stretchFor(p *pager, reach reach) stretch {
	s, x := p.s, extent{p.feed, p.from, p.below, deepDepth}
	switch {
	case p.feed == 0:
		return stretch{}
	case p.q.Alone || reach > rescanned:
		st, _ := scan(&s.Reader, s.Source.Stored, x, math.MaxInt)
		return st
	case s.Source.State != nil:
		if st, whole := scan(&s.Reader, s.Source.Stored, x, matview.MaxExactWork); whole {
			return st
		}
	}
	if reach == leading {
		x.ceiling, x.depth = first, leadingDepth
	}
	s.Fail(bs.catchUp(context.Background(), s.Now, true))
	b := bs.board(boardKey{p.feed, p.at.spanMs, reach != leading}, s.Now)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.scanned {
		bs.update(b, p.from)
	}
	depleted := b.floor != nil && len(b.entries) < x.depth/2
	if !b.scanned || depleted || p.from < b.from || compare(x.ceiling, b.ceiling) < 0 || reach == rescanned {
		x.from -= b.marginMs()
		s.Fail(bs.rescan(b, x, s.Now))
	}
	return b.stretch
}

func (b *board) marginMs() int64 { return max(b.spanMs/marginDivisor, 1000) }

// board finds or makes one. Changes are noted for it from here on, and so before it is scanned.
func (bs *Boards) board(key boardKey, now int64) *board {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	b := bs.boards.Read(key, now)
	if b == nil {
		if others := bs.byFeed[key.feed]; len(others) == maxFeedBoards {
			newest := others[len(others)-1] // so that a span which is never the same pushes out no lasting one
			bs.boards.Drop(newest.boardKey, newest)
		}
		b = &board{boardKey: key}
		bs.byFeed[key.feed] = append(bs.byFeed[key.feed], b)
		bs.boards.Add(key, b, now)
	}
	return b
}

// These need the board's lock.

func (bs *Boards) rescan(b *board, x extent, now int64) error {
	bs.takeChanges(b)
	r := matview.Present(context.Background(), bs.node, now)
	b.stretch, _ = scan(r, bs.node.Store, x, math.MaxInt)
	b.scanned = r.Err == nil
	bs.resize(b)
	return r.Err
}

// update applies a board's changes, and lets go of what is well before a time.
func (bs *Boards) update(b *board, from int64) {
	if changes, margin := bs.takeChanges(b), b.marginMs(); len(changes) > 0 || b.from < from-2*margin {
		depth := leadingDepth
		if b.deep {
			depth = deepDepth
		}
		b.stretch = b.with(changes, max(b.from, from-margin), depth)
		bs.resize(b)
	}
}

func (bs *Boards) takeChanges(b *board) (changes []change) {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	changes, b.changes = b.changes, nil
	return changes
}

func (bs *Boards) resize(b *board) {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	bs.boards.Resize(b.boardKey, b, entryBytes*int64(cap(b.entries)))
}
