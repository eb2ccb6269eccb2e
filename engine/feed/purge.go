package feed

import (
	"context"
	"time"

	"feedline/engine/feed/schema"
	"feedline/engine/kv"
	"feedline/engine/rowcache"
)

const (
	// purgeRest is the pause after a purge, as a multiple of its own time.
	// Purging rewrites files, and the erasures that gather meanwhile share the next one.
	purgeRest    = 4
	maxPurgeRest = 10 * time.Minute
	// purgeRetry is the pause after a purge that failed.
	purgeRetry = 5 * time.Second
)

// purge removes the text of finished erasures from this node's files.
func (sv *Service) purge(ctx context.Context) error {
	if sv.purges.Load() <= 0 {
		return nil
	}
	start, r := time.Now(), schema.NewReader(sv.Store)
	notes, spans := schema.Erasures.Unpurged(r)
	if err := sv.rows.WriteBack(ctx); err != nil {
		return rest(ctx, purgeRetry, err)
	}
	// A purge can take long, and closing the store ends it, so a stop does not wait for one.
	done := make(chan error, 1)
	go func() { done <- sv.Store.Purge(append(spans, rowcache.LogSpan)) }()
	select {
	case <-ctx.Done():
		return nil
	case err := <-done:
		r.Fail(err)
	}
	if r.Err != nil {
		return rest(ctx, purgeRetry, r.Err)
	}
	return rest(ctx, min(purgeRest*time.Since(start), maxPurgeRest), sv.dropPurges(notes))
}

// rest waits, and then returns err.
func rest(ctx context.Context, pause time.Duration, err error) error {
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	}
	return err
}

func (sv *Service) dropPurges(notes [][]byte) error {
	err := sv.commitLocal(func(batch kv.Batch) error {
		for _, note := range notes {
			batch.Delete(note)
		}
		return nil
	})
	if err == nil {
		sv.purges.Add(-int64(len(notes)))
	}
	return err
}
