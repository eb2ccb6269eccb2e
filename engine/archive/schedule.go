package archive

import (
	"cmp"
	"context"
	"errors"
	"time"

	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/bodies"
)

const (
	// maxMoveInterval is how long a quiet site gathers a batch, so that its segments are not tiny.
	maxMoveInterval = time.Hour
	// The archiver wakes within these bounds, by the age at which bodies move.
	minTick, maxTick = 10 * time.Millisecond, time.Second
	// maxRetryTicks bounds the pause after failures.
	maxRetryTicks = 30
	// orphanInterval is between two listings of the whole bucket. After a failed turn it is strayGraces times the grace.
	orphanInterval = 24 * time.Hour
	strayGraces    = 10
)

// job is a kind of work, which says how long to rest after it.
type job struct {
	name     string
	run      func(context.Context) (rest time.Duration, err error)
	due      time.Time
	failures int
}

// Start begins the background work.
func (a *Archive) Start() {
	if !a.config.Manual {
		a.workers.Go(a.lead)
		a.workers.Go(a.compact)
	}
}

func (a *Archive) tick() time.Duration { return min(max(a.config.After/8, minTick), maxTick) }

func (a *Archive) sleep(d time.Duration) (awake bool) {
	select {
	case <-a.stopping.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// lead runs the jobs, one at a time, while this node leads.
func (a *Archive) lead() {
	var jobs []*job
	for rest := time.Duration(0); a.sleep(rest); {
		if rest = a.tick(); !a.config.Leads() || a.config.Owner() == "" {
			jobs = nil
			a.failing.Store(false)
			continue
		} else if jobs == nil {
			jobs = a.jobs()
		}
		failing := false
		for i, j := range jobs {
			if i > 0 && a.header() == nil { // the first job has yet to make it
				break
			} else if !time.Now().Before(j.due) {
				a.runJob(j)
			}
			rest, failing = min(rest, time.Until(j.due)), failing || j.failures > 0
		}
		a.failing.Store(failing)
	}
}

func (a *Archive) runJob(j *job) {
	a.working.Lock()
	defer a.working.Unlock()
	rest, err := j.run(a.stopping)
	if err == nil {
		j.due, j.failures = time.Now().Add(rest), 0
		return
	}
	a.strays.Store(true)
	j.failures++
	j.due = time.Now().Add(a.tick() * time.Duration(min(j.failures, maxRetryTicks)))
	if a.stopping.Err() == nil && !errors.Is(err, bodies.ErrSuperseded) {
		if a.errors.Add(1); j.failures%maxRetryTicks == 1 {
			a.config.Logger.Error().Err(err).Str("archive", a.bucket.String()).Msg(j.name + " failed, and will be tried again")
		}
	}
}

// jobs starts with a search for orphans, since an earlier leader may have died in mid-turn.
func (a *Archive) jobs() []*job {
	longest := min(max(a.config.After/8, min(a.config.After, time.Second), minTick), maxMoveInterval)
	interval, grace := max(longest/64, a.tick()), a.config.Grace
	var swept time.Time
	return []*job{
		{name: "collecting orphans", run: func(ctx context.Context) (time.Duration, error) {
			if since := time.Since(swept); since < orphanInterval && (!a.strays.Load() || since < strayGraces*grace) {
				return grace, nil
			}
			a.strays.Store(false)
			err := a.sweepOrphans(ctx)
			if err == nil {
				swept, err = time.Now(), a.dropStaleExports(ctx)
			}
			return grace, err
		}},
		{name: "moving bodies to the archive", run: func(ctx context.Context) (time.Duration, error) {
			bytes, more, err := a.move(ctx)
			if more {
				interval = max(interval/2, a.tick())
				return 0, err
			} else if bytes < a.batchBytes()/2 {
				interval = min(2*interval, longest)
			}
			return interval, err
		}},
		{name: "reclaiming archive space", run: func(ctx context.Context) (time.Duration, error) {
			more, err := a.reclaim(ctx)
			if more {
				return 0, err
			}
			return grace / 4, err // so that deletes share a rewrite
		}},
		{name: "deleting retired segments", run: func(ctx context.Context) (time.Duration, error) { return grace, a.collect(ctx) }},
	}
}

// CatchUp does all the work that is due now, whether or not this node leads.
func (a *Archive) CatchUp(ctx context.Context) error {
	a.working.Lock()
	defer a.working.Unlock()
	err := a.sweepOrphans(ctx)
	for more := true; more && err == nil; {
		_, more, err = a.move(ctx)
	}
	for more := true; more && err == nil; {
		more, err = a.reclaim(ctx)
	}
	if err != nil {
		return err
	}
	return a.collect(ctx)
}

const (
	// compactInterval is how long moving must pause before the rest of what it has freed is compacted.
	compactInterval = 2 * time.Second
	// A compaction waits for this many bytes while moving goes on, and is not worth it for fewer than the least.
	compactBytes, leastCompactBytes = 1 << 30, 1 << 20
)

// compact frees this node's disk behind the cursors. The store would wait for later writes to those keys, and none come.
func (a *Archive) compact() {
	done := cmp.Or(a.header(), &schema.ArchiveHeader{})
	for last := done; a.sleep(compactInterval); {
		h := cmp.Or(a.header(), done)
		moved, paused := h.Moved-done.Moved, h.Moved == last.Moved
		if last = h; moved < compactBytes && (!paused || moved < leastCompactBytes) {
			continue
		}
		var err error
		for _, span := range [...][2]uint64{{done.Next, h.Next}, {max(done.Ahead, h.Next), h.Ahead}} {
			if span[0] < span[1] && err == nil {
				err = a.config.Compact(a.stopping, schema.Posts.Span(span[0], span[1]))
			}
		}
		if done = h; err != nil && a.stopping.Err() == nil {
			a.config.Logger.Warn().Err(err).Msg("the disk space of archived bodies is not freed yet")
		}
	}
}
