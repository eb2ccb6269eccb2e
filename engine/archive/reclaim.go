package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"feedline/engine/archive/segment"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/bodies"
	"feedline/engine/feed/write"
)

// rewritesPerTurn lets moving go on between the parts of a large erasure.
const rewritesPerTurn = 16

// reclaim rewrites some segments without their dead bodies, and reports whether more are due.
// It goes round, so that a segment which cannot be read holds up no other.
func (a *Archive) reclaim(ctx context.Context) (more bool, err error) {
	if a.header().Due == 0 {
		a.reclaimFrom = 0
		return false, nil
	}
	t, err := a.begin(ctx)
	if err != nil {
		return false, err
	}
	r := a.reader()
	due := bodies.Segments.Due(r, a.reclaimFrom, rewritesPerTurn)
	if a.reclaimFrom = 0; len(due) == rewritesPerTurn {
		a.reclaimFrom = due[len(due)-1] + 1
	}
	for _, number := range due {
		if failure := t.rewrite(ctx, number); failure != nil {
			err = errors.Join(err, fmt.Errorf("rewrite segment %d: %w", number, failure))
		}
	}
	return a.reclaimFrom != 0, errors.Join(err, r.Err)
}

// rewrite needs no snapshot: within a turn no post can come to point at the segment, so what is dead stays dead.
func (t turn) rewrite(ctx context.Context, number uint64) error {
	r := t.reader()
	old := bodies.Segments.Get(r, number)
	if old == nil {
		return r.Err
	}
	var live []segment.Entry
	if bytes := bodies.Segments.Usage(r, number).Live; bytes > 0 {
		live = t.liveBodies(ctx, r, old, bytes)
	}
	data, s := segment.Encode(live, r.Pause)
	if s.Object = t.object(old.Object.Shard, number); r.Err == nil && len(live) > 0 {
		r.Fail(t.upload(ctx, s.Object, data))
	}
	if r.Err != nil {
		return r.Err
	}
	return t.apply(&write.ReplaceSegment{Turn: t.Turn, Segment: s, AsOf: r.State.Seq})
}

// liveBodies leaves any failure in r. Damage is none if all the bytes that were live
// before are found, so that it does not keep erased text in the rest of the object for good.
func (t turn) liveBodies(ctx context.Context, r *schema.Reader, s *bodies.Segment, liveBytes int64) (live []segment.Entry) {
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	data, err := t.bucket.Get(ctx, keyOf(s.Object))
	r.Fail(err)
	var damage error
	for i, offset := 0, int64(0); i < len(s.Blocks) && r.Err == nil; i++ {
		block, err := segment.Open(data, offset, int64(s.Blocks[i].Bytes))
		damage, offset = cmp.Or(damage, err), offset+int64(s.Blocks[i].Bytes)
		for e := range block.Each {
			if p := schema.Posts.Get(r, e.Seq, 0); p == nil || p.Pointer.Segment != s.Object.Segment {
				continue
			} else if p.Pointer.Digest != schema.DigestOf(e.Body) {
				damage = segment.ErrDamaged
				continue
			}
			live, liveBytes = append(live, e), liveBytes-int64(len(e.Body))
		}
	}
	if liveBytes > 0 {
		r.Fail(damage)
	}
	return live
}
