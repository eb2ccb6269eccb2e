package feed

import (
	"time"

	"feedline/engine/kv"
)

// purgeNote says which keys held an erased account's text.
type purgeNote struct {
	erasedAt, firstPost uint64
	life                life
}

func (f *facts) storedPurges() (notes []purgeNote) {
	f.under(key(spacePurges), func(rest, d *decoder) bool {
		notes = append(notes, purgeNote{erasedAt: rest.u64(), life: d.life(), firstPost: d.uint()})
		return true
	})
	return notes
}

const (
	// purgeRest is the pause after a purge, as a multiple of its own time.
	// Purging rewrites files, and the erasures that gather meanwhile share the next one.
	purgeRest    = 4
	maxPurgeRest = 10 * time.Minute
	// purgeRetry is the pause after a purge that failed.
	purgeRetry = 5 * time.Second
)

func (sv *Service) purge(stop <-chan struct{}) error {
	if sv.counters.purges.Load() <= 0 {
		return nil
	}
	start := time.Now()
	f := facts{reader: sv.store}
	notes := f.storedPurges()
	// A purge can take long, and closing the store ends it, so a stop does not wait for one.
	done := make(chan error, 1)
	go func() { done <- sv.store.Purge(purgeSpans(notes)) }()
	select {
	case <-stop:
		return nil
	case err := <-done:
		f.fail(err)
	}
	rest := purgeRetry
	if f.err == nil {
		f.fail(sv.dropPurges(notes))
		rest = min(purgeRest*time.Since(start), maxPurgeRest)
	}
	select {
	case <-stop:
	case <-time.After(rest):
	}
	return f.err
}

func purgeSpans(notes []purgeNote) (spans []kv.Span) {
	var first, last uint64
	for _, note := range notes {
		owned := key(spaceLives).life(note.life)
		spans = append(spans, kv.Span{Lower: owned, Upper: kv.End(owned)})
		if note.firstPost != 0 {
			if last = max(last, note.erasedAt); first == 0 || note.firstPost < first {
				first = note.firstPost
			}
		}
	}
	if first != 0 {
		spans = append(spans, kv.Span{Lower: postKey(first), Upper: postKey(last)})
	}
	return spans
}

func (sv *Service) dropPurges(notes []purgeNote) error {
	err := sv.commitLocal(func(batch kv.Batch) error {
		for _, note := range notes {
			batch.Delete(key(spacePurges).u64(note.erasedAt))
		}
		return nil
	})
	if err == nil {
		sv.counters.purges.Add(-int64(len(notes)))
	}
	return err
}
