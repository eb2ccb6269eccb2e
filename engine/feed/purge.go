package feed

import (
	"context"
	"time"

	"feedline/engine/feed/schema"
	"feedline/engine/kv"
	"feedline/engine/rowcache"
	"feedline/engine/wait"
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
	err := sv.rows.WriteBack(ctx)
	if err == nil { // a purge can take long, and closing the store ends it, so a stop does not wait for one
		_, err = wait.Abandonable(ctx, func() (struct{}, error) { return struct{}{}, sv.Store.Purge(append(spans, rowcache.LogSpan)) })
	}
	rest := purgeRetry
	if r.Fail(err); r.Err == nil {
		r.Fail(sv.dropPurges(notes))
		rest = min(purgeRest*time.Since(start), maxPurgeRest)
	}
	wait.Sleep(ctx, rest)
	return r.Err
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
