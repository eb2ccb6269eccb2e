package archive

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"feedline/engine/archive/segment"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/bodies"
	"feedline/engine/feed/write"
	"feedline/engine/pace"
)

const (
	// shardBits gives 16 shards, so an erasure rewrites a sixteenth of each batch that it is in.
	// Nothing that is stored depends on it.
	shardBits = 4
	// entryBytes is about what a batch takes for a post beside its body.
	entryBytes = 128
	// uploadsAtOnce hides the bucket's latency.
	uploadsAtOnce = 4
	// swapTime is about the work of swapping one body. The time that a swap takes includes waits for the log.
	swapTime = 3 * time.Microsecond
	// These keep one swap well below a millisecond, which is how long other writes wait for it.
	maxSwapPosts, maxSwapBytes = 64, 256 << 10
)

// shardOf is a multiplicative hash.
func shardOf(author uint32) uint8 { return uint8(author * 0x9E3779B1 >> (32 - shardBits)) }

// batch is the old bodies that one turn moves.
type batch struct {
	shards [1 << shardBits][]segment.Entry
	bytes  int
}

// swap is a body that has been uploaded.
type swap struct {
	bodies.Moved
	bytes int
}

// move archives one batch. It returns how large that was, and whether more is waiting.
func (a *Archive) move(ctx context.Context) (bytes int, more bool, err error) {
	var b batch
	r := a.reader()
	r.OnPause = a.throttle.step
	a.throttle.resume()
	to, more := bodies.Archive.Search(r, a.config.Engine.Now()-a.config.After.Milliseconds(), func(p *schema.Post) bool {
		if len(p.Body) >= a.config.MinBodyBytes {
			shard := &b.shards[shardOf(p.Author)]
			*shard, b.bytes = append(*shard, segment.Entry{Author: p.Author, Seq: p.Seq, Body: p.Body}), b.bytes+entryBytes+len(p.Body)
		}
		return b.bytes < a.batchBytes() && ctx.Err() == nil
	})
	if r.Err != nil || to.Cursors == r.State.Archive.Cursors && len(to.Edits) == 0 {
		return 0, false, r.Err
	}
	t, err := a.begin(ctx)
	if err == nil && b.bytes > 0 {
		err = t.store(ctx, &b)
	}
	if err == nil {
		err = a.apply(&write.AdvanceArchive{Turn: t.Turn, To: to})
	}
	a.throttle.adapt(more)
	return b.bytes, more, err
}

// store uploads a batch, and only then swaps its bodies for pointers.
func (t turn) store(ctx context.Context, b *batch) error {
	added := &write.AddSegments{Turn: t.Turn}
	var swaps []swap
	var pacer pace.Pacer
	pause := func() { t.throttle.step(); pacer.Step() }
	uploads, uploading := errgroup.WithContext(ctx)
	uploads.SetLimit(uploadsAtOnce)
	for shard, rest := range b.shards {
		b.shards[shard] = nil
		t.throttle.resume()
		slices.SortFunc(rest, func(a, b segment.Entry) int {
			return cmp.Or(cmp.Compare(a.Author, b.Author), cmp.Compare(a.Seq, b.Seq))
		})
		for len(rest) > 0 && uploading.Err() == nil {
			o, n := t.object(uint8(shard), t.LastSegment+1+uint64(len(added.Segments))), 0
			for bytes := 0; n < len(rest) && bytes < segment.MaxBytes; n++ {
				e := rest[n]
				swaps = append(swaps, swap{bodies.Moved{Seq: e.Seq, Pointer: schema.Pointer{Segment: o.Segment, Digest: schema.DigestOf(e.Body)}}, len(e.Body)})
				bytes += len(e.Body)
				pause()
			}
			data, s := segment.Encode(rest[:n], pause)
			s.Object, rest = o, rest[n:]
			added.Segments = append(added.Segments, s)
			uploads.Go(func() error { return t.upload(uploading, o, data) })
		}
	}
	if err := errors.Join(uploads.Wait(), ctx.Err()); err != nil {
		return err
	}
	if err := t.apply(added); err != nil {
		return err
	}
	return t.swap(ctx, swaps)
}

// swap goes in the store's order, in small steps.
func (t turn) swap(ctx context.Context, swaps []swap) error {
	slices.SortFunc(swaps, func(a, b swap) int { return cmp.Compare(a.Seq, b.Seq) })
	for len(swaps) > 0 {
		op := &write.SwapBodies{Turn: t.Turn}
		for bytes := 0; len(swaps) > 0 && len(op.Moved) < maxSwapPosts && bytes < maxSwapBytes; swaps = swaps[1:] {
			op.Moved, bytes = append(op.Moved, swaps[0].Moved), bytes+swaps[0].bytes
		}
		if err := cmp.Or(t.apply(op), ctx.Err()); err != nil {
			return err
		}
		t.throttle.stepAfter(time.Duration(len(op.Moved)) * swapTime)
		pace.Yield()
	}
	return nil
}
