package top

import (
	"context"
	"slices"

	"feedline/engine/feed/matview"
	"feedline/engine/feed/schema"
	"feedline/engine/pace"
)

const (
	// maxNotes is several seconds of the fastest writes. If background work falls that far behind, the boards are dropped.
	maxNotes = 1 << 19
	// manyNotes is how many it lets gather.
	manyNotes = maxNotes / 4
	// maxChanges is how many a board takes while it is being scanned before it is dropped, and fewChanges how many may wait for a read.
	maxChanges  = 2 * manyNotes
	fewChanges  = 32
	changeBytes = 32
)

// notes is the posts whose places may have changed, with repeats.
type notes struct {
	posts []uint64
	since int64
}

// Note takes in a commit that memory has installed. It reads nothing.
func (bs *Boards) Note(effects *schema.Effects, now int64) {
	if !bs.boards.Active() || len(effects.Posts)+len(effects.Recounted) == 0 {
		return
	}
	bs.mu.Lock()
	defer bs.mu.Unlock()
	if len(bs.noted.posts) == 0 {
		bs.noted.since = now
	}
	bs.noted.posts = append(bs.noted.posts, effects.Recounted...)
	for i := range effects.Posts {
		if e := &effects.Posts[i]; e.Kind != schema.ChangeEdit && !e.Post.Is(schema.IsRepost) {
			bs.notePostLocked(e)
		}
	}
	if len(bs.noted.posts) > maxNotes {
		bs.boards.Clear()
		bs.noted = notes{}
	}
}

func (bs *Boards) notePostLocked(e *schema.PostEffect) {
	p, deleted, watched := e.Post, e.Kind == schema.ChangeDelete, false
	leave := func(feed uint32) {
		if deleted || !schema.InFeed(&p.Item, p.To, feed) {
			for _, b := range slices.Clone(bs.byFeed[feed]) {
				bs.changeLocked(b, change{entry{Position: p.Position}, true})
			}
		}
	}
	if deleted {
		schema.EachFeed(&p.Item, p.To, leave)
		return
	} else if e.Was != nil {
		schema.EachFeed(&e.Was.Item, e.Was.To, leave)
	}
	if schema.EachFeed(&p.Item, p.To, func(feed uint32) { watched = watched || bs.byFeed[feed] != nil }); watched {
		bs.noted.posts = append(bs.noted.posts, p.Seq)
	}
}

func (bs *Boards) changeLocked(b *board, c change) {
	if len(b.changes) == maxChanges {
		bs.boards.Drop(b.boardKey, b)
	} else {
		b.changes = append(b.changes, c)
	}
}

// Tend is the background work: it drops idle boards, and keeps the others from growing stale.
func (bs *Boards) Tend(ctx context.Context, now int64) error {
	bs.mu.Lock()
	if bs.boards.Expire(now); !bs.boards.Active() {
		bs.noted = notes{}
	}
	bytes := 8 * cap(bs.noted.posts)
	behind := map[*board]bool{}
	for b := range bs.boards.All() {
		if bytes += changeBytes * cap(b.changes); len(b.changes) > fewChanges {
			behind[b] = true
		}
	}
	bs.boards.SetNotesBytes(int64(bytes))
	bs.mu.Unlock()
	bs.updateIdle(behind, now)
	return bs.catchUp(ctx, now, false)
}

// resolveWork is two look-ups for each post, and the copying of a board.
func resolveWork(posts int) int64 { return int64(2*posts*matview.LookUpWork + leadingDepth/8) }

func (bs *Boards) due(now int64, forRead bool) bool {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	waited := func(n *notes, ms int64) bool { return len(n.posts) > 0 && matview.Waited(n.since, now, ms) }
	if !forRead {
		return len(bs.noted.posts) >= manyNotes || waited(&bs.noted, matview.RefreshMs)
	}
	posts := len(bs.noted.posts) + len(bs.inHand.posts)
	return posts > 0 && bs.allowance.Covers(resolveWork(posts), now) || waited(&bs.noted, matview.StaleMs) || waited(&bs.inHand, matview.StaleMs)
}

// catchUp looks at the noted posts, if they have waited long enough. For a read, it also does if that is cheap.
func (bs *Boards) catchUp(ctx context.Context, now int64, forRead bool) error {
	if !bs.due(now, forRead) {
		return nil
	}
	bs.resolving.Lock()
	defer bs.resolving.Unlock()
	if !bs.due(now, forRead) {
		return nil
	}
	bs.mu.Lock()
	bs.inHand, bs.noted = bs.noted, notes{}
	posts := bs.inHand.posts
	if forRead {
		bs.allowance.Spend(resolveWork(len(posts)))
	}
	bs.mu.Unlock()
	r := matview.Present(ctx, bs.node, now)
	bs.updateIdle(bs.resolve(r, posts), now)
	bs.mu.Lock()
	defer bs.mu.Unlock()
	if bs.inHand = (notes{}); r.Err != nil {
		bs.boards.Clear()
	}
	return r.Err
}

// updateIdle applies the changes of some boards. One that a read has is left to the next.
func (bs *Boards) updateIdle(boards map[*board]bool, now int64) {
	var pacer pace.Pacer
	for b := range boards {
		if pacer.Step(); b.mu.TryLock() {
			if b.scanned {
				bs.update(b, now-b.spanMs)
			}
			b.mu.Unlock()
		}
	}
}

// resolve gives the boards of some posts' feeds the posts' present places, and returns those boards.
func (bs *Boards) resolve(r *schema.Reader, posts []uint64) map[*board]bool {
	heads, counts := newSeeker(r, bs.node.Store), newSeeker(r, bs.node.Store)
	defer heads.close()
	defer counts.close()
	changed := map[*board]bool{}
	var boards []*board
	slices.Sort(posts)
	for _, seq := range slices.Compact(posts) {
		r.Pause()
		p := schema.Posts.Head(&heads.Reader, seq)
		if p == nil || p.Is(schema.IsRepost) {
			continue
		}
		bs.mu.Lock()
		boards = boards[:0]
		schema.EachFeed(&p.Item, p.To, func(feed uint32) { boards = append(boards, bs.byFeed[feed]...) })
		bs.mu.Unlock()
		if len(boards) == 0 {
			continue
		}
		c := change{entry: entry{counts.sum(seq), p.Position}}
		bs.mu.Lock()
		for _, b := range boards {
			changed[b] = true
			bs.changeLocked(b, c)
		}
		bs.mu.Unlock()
	}
	return changed
}
