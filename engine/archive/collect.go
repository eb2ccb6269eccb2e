package archive

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/bodies"
	"feedline/engine/feed/write"
	"feedline/engine/object"
)

const (
	// deletesPerStep bounds an operation, and the memory of a search for orphans.
	deletesPerStep = 256
	deletesAtOnce  = 8
)

// collect deletes the retired objects that reads and pins no longer need.
func (a *Archive) collect(ctx context.Context) error {
	if a.header().Retired == 0 {
		a.pinned.Store(0)
		return nil
	}
	t, err := a.begin(ctx) // which makes their retirement durable
	if err != nil {
		return err
	}
	r, before := a.reader(), a.config.Engine.Now()-a.config.Grace.Milliseconds()
	eachRipe := func(visit func([]bodies.Retired)) {
		for after := (bodies.Object{}); r.Err == nil; {
			step := bodies.Segments.Retired(r, after, deletesPerStep)
			if len(step) == 0 {
				return
			}
			after = step[len(step)-1].Object
			visit(slices.DeleteFunc(step, func(x bodies.Retired) bool { return x.Time > before || x.Seq > t.Turn }))
		}
	}
	var upTo uint64
	eachRipe(func(step []bodies.Retired) {
		for _, x := range step {
			upTo = max(upTo, x.Seq)
		}
	})
	if upTo == 0 {
		return r.Err
	}
	r.Fail(t.announceCollection(ctx, upTo))
	pins, err := t.readPins(ctx)
	r.Fail(err)
	var pinned int64
	eachRipe(func(step []bodies.Retired) {
		op := &write.ForgetObjects{Turn: t.Turn}
		for _, x := range step {
			if slices.ContainsFunc(pins, func(p pin) bool { return p.keepsRetired(t.ArchiveHeader, x) }) {
				pinned++
			} else {
				op.Objects = append(op.Objects, x.Object)
			}
		}
		if r.Fail(t.delete(ctx, op.Objects)); r.Err == nil && len(op.Objects) > 0 {
			r.Fail(a.apply(op))
		}
	})
	a.pinned.Store(pinned)
	return r.Err
}

// sweepOrphans deletes what failed turns have left, and what is left of lineages that nothing pins. It also counts the missing segments.
func (a *Archive) sweepOrphans(ctx context.Context) error {
	t, err := a.begin(ctx)
	if err != nil {
		return err
	}
	r := a.reader()
	var unknown []bodies.Object
	missing := t.Segments
	// Pins are read after the keys, as a lineage is pinned before its first upload.
	flush := func() error {
		if len(unknown) == 0 || r.Err != nil {
			return r.Err
		}
		pins, err := t.readPins(ctx)
		if err != nil {
			return err
		}
		orphans := slices.DeleteFunc(unknown, func(o bodies.Object) bool {
			return o.Lineage != t.Lineage && slices.ContainsFunc(pins, func(p pin) bool { return p.Lineage != t.Lineage && p.mayKnow(o) }) ||
				t.mayBeLastCopy(ctx, r, o)
		})
		if unknown = unknown[:0]; r.Err != nil {
			return r.Err
		}
		return t.delete(ctx, orphans)
	}
	for info, err := range a.bucket.List(ctx, segmentsPrefix) {
		if err != nil {
			return err
		}
		o, ours := objectAt(info.Key)
		if !ours {
			continue
		}
		if live, retired := bodies.Segments.Knows(r, o); live {
			missing--
		} else if !retired && (o.Lineage != t.Lineage || o.Turn < t.Turn) {
			unknown = append(unknown, o)
		}
		if len(unknown) == deletesPerStep {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	if err := flush(); err != nil || a.header().Turn != t.Turn { // a later turn may have changed the segments
		return err
	}
	if a.missing.Store(missing); missing > 0 {
		a.config.Logger.Error().Int64("segments", missing).Str("archive", a.bucket.String()).
			Msg("the archive lacks segments, so their posts cannot be read; put the objects back, or if this folder is an old copy, restore a kept backup")
	}
	return nil
}

// mayBeLastCopy reports whether an orphan may be a rewrite of a segment that is missing. A copy of
// the data that was started too late finds its bodies only there. It leaves any failure in r.
func (t turn) mayBeLastCopy(ctx context.Context, r *schema.Reader, orphan bodies.Object) bool {
	s := bodies.Segments.Get(r, orphan.Segment)
	if s == nil || s.Object.Shard != orphan.Shard || r.Err != nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, noteTimeout)
	defer cancel()
	_, err := t.bucket.GetRange(ctx, keyOf(s.Object), 0, 1)
	if errors.Is(err, object.ErrNotFound) || errors.Is(err, object.ErrTruncated) {
		return true
	}
	r.Fail(err)
	return false
}

func (t turn) delete(ctx context.Context, objects []bodies.Object) error {
	if len(objects) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	var deletes errgroup.Group
	deletes.SetLimit(deletesAtOnce)
	for _, o := range objects {
		deletes.Go(func() error { return t.bucket.Delete(ctx, keyOf(o)) })
	}
	if err := errors.Join(deletes.Wait(), ctx.Err()); err != nil {
		return err
	}
	return t.checkBucket(ctx)
}
