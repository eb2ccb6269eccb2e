package keyspace

import (
	"feedline/engine/bytemap"
	"feedline/engine/keyspace/layout"
	"feedline/engine/keyspace/overwrites"
	"feedline/engine/kv"
)

const (
	// logBudgetDivisor gives the log of overwrites a quarter of the keys' memory again.
	logBudgetDivisor = 4
	// minLoggedKeys is the smallest commit for which a row of that log costs less than the keys' own.
	minLoggedKeys = 4
	// cleanStepBytes is about a millisecond's work.
	cleanStepBytes = 64 << 10
)

// logOverwrite reports whether an entry's value went to the log. The key's stored row
// must stay right about its type and expiry, which is all that walks and eviction go by.
func (tx *Tx) logOverwrite(e *Entry) bool {
	if e.value == nil || e.value.HasRows() || e.value[0] != e.stored.kind || e.value.ExpiresAt() != e.stored.indexed.at {
		return false
	}
	record := overwrites.Record{DB: tx.totals.Places.Of(byte(e.DB)), Key: e.Key, Value: e.value}
	return tx.logged.Add(record, e.stored.version)
}

// writeBack is an overwrites.WriteBack.
func (tx *Tx) writeBack(records []overwrites.Record) error {
	keys := make([][]byte, 0, bytemap.MaxPrefetch)
	for _, r := range records {
		keys = append(keys, r.Key)
	}
	tx.service.Preload(tx.totals.Places.At(records[0].DB), keys)
	for _, r := range records {
		name := Name{tx.totals.Places.At(r.DB), r.Key}
		value, err := tx.peek(name)
		if err != nil {
			return err
		}
		if value != nil && value.version() == layout.Version(r.Value) {
			tx.batch.Set(tx.key(layout.AppendKey(tx.scratch, name.DB, name.Key)), value)
		}
	}
	return nil
}

// Logged returns the memory that the log of overwrites takes, whether that or the log of pages is too full, and a count that changes with any key.
func (s *Service) Logged() (bytes int64, full bool, version uint64) {
	log := s.log.Load()
	return log.Bytes(), log.Bytes() > 0 && log.Full() || s.pages.Load().Overfull(), s.decided.Load()
}

// Clean commits one step of emptying those logs, which changes no key, and reports whether there
// was anything to do. No other commit may be in progress.
func (s *Service) Clean(batch kv.Batch) (found bool, err error) {
	tx := s.Begin(batch)
	tx.activate()
	if found, err = tx.logged.Clean(batch, cleanStepBytes, tx.writeBack); err != nil || !found && !s.pages.Load().Overfull() {
		return false, err
	}
	tx.unplaced.Seal()
	if err := batch.Commit(); err != nil {
		return false, err
	}
	tx.logged.Install()
	tx.unplaced.Install(tx.totals.Version)
	return true, nil
}
