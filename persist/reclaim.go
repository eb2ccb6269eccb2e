package persist

import (
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

const (
	// reclaimInterval is how soon a nearly full disk gets back the space of what was deleted.
	reclaimInterval = time.Second
	// reclaimRest is the pause after reclaiming, as a multiple of its time, so that deletes share a rewrite.
	reclaimRest = 4
)

// reclaimWhileFull turns deletes into free space. Pebble leaves that to the
// compactions that later writes cause, and a nearly full disk refuses those writes.
func (s *Store) reclaimWhileFull() {
	for rest := reclaimInterval; ; {
		select {
		case <-s.stopping.Done():
			return
		case <-time.After(rest):
		}
		start := time.Now()
		if s.Writable() != nil && s.Deletable() == nil {
			if err := s.reclaim(); err != nil && s.stopping.Err() == nil {
				s.faults.sampled.Warn().Err(err).Msg("the space of deleted data is not freed yet")
			}
		}
		rest = max(reclaimInterval, reclaimRest*time.Since(start))
	}
}

// reclaim compacts each table that holds deletions down to the last level, where they take effect.
func (s *Store) reclaim() error {
	if s.unreclaimed.Swap(false) {
		if err := s.flush(s.stopping); err != nil {
			return err
		}
	}
	levels, err := s.db.SSTables(pebble.WithProperties())
	if err != nil {
		return err
	}
	for _, table := range slices.Concat(levels[:len(levels)-1]...) {
		if table.Properties.NumDeletions == 0 {
			continue
		}
		if s.Writable() == nil || s.isLinked() {
			return nil
		}
		above := append(slices.Clone(table.Largest.UserKey), 0)
		if err := s.db.Compact(s.stopping, table.Smallest.UserKey, above, true); err != nil {
			return nameCorruption(err)
		}
	}
	return nil
}

// isLinked reports whether a backup shares a table. Rewriting that would take space and free none.
func (s *Store) isLinked() bool {
	tables, _ := s.list(".sst") // the compaction will meet any fault too
	return slices.ContainsFunc(tables, func(name string) bool {
		info, err := s.fs.Stat(s.fs.PathJoin(s.dir, name))
		return err == nil && systemInfo(info).Nlink > 1
	})
}
