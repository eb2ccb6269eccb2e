package persist

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"feedline/engine/kv"
	"feedline/persist/folders"
)

// purgePollInterval is how often a purge looks whether older readers are done.
const purgePollInterval = 5 * time.Millisecond

// Purge returns once no live file holds a value of these spans that was deleted
// or overwritten before the call. It waits for snapshots, iterators and
// checkpoints that can still see one, and fails after Interrupt or Close.
//
// Such a value can be in a log, in the unused tail of a recycled log, in a
// table, or in a replaced table that a reader keeps open.
func (s *Store) Purge(spans []kv.Span) error {
	s.purging.Lock()
	defer s.purging.Unlock()
	spans = slices.DeleteFunc(slices.Clone(spans), func(span kv.Span) bool {
		return span.Upper != nil && bytes.Compare(span.Lower, span.Upper) >= 0
	})
	for i := range spans {
		if spans[i].Upper == nil {
			spans[i].Upper = aboveAllKeys
		}
	}
	start := s.snapshots.add()
	s.snapshots.remove(start)
	if err := s.await(func() (bool, error) { return !s.snapshots.anyBefore(start), nil }); err != nil {
		return err
	}
	rounds, err := s.planRounds(spans)
	if err != nil {
		return err
	}
	for _, round := range rounds {
		if err := s.rewrite(round); err != nil {
			return err
		}
	}
	return s.awaitReplacedTables()
}

// planRounds takes all spans at once, or on a nearly full disk one table of the
// last level at a time, since a compaction frees its input only when it ends.
func (s *Store) planRounds(spans []kv.Span) (rounds [][]kv.Span, _ error) {
	if s.Writable() == nil {
		return [][]kv.Span{spans}, nil
	}
	for _, rest := range spans {
		levels, err := s.db.SSTables(pebble.WithKeyRangeFilter(rest.Lower, rest.Upper))
		if err != nil {
			return nil, err
		}
		for _, table := range levels[len(levels)-1] {
			if start := table.Smallest.UserKey; bytes.Compare(rest.Lower, start) < 0 && bytes.Compare(start, rest.Upper) < 0 {
				rounds = append(rounds, []kv.Span{{Lower: rest.Lower, Upper: start}})
				rest.Lower = start
			}
		}
		rounds = append(rounds, []kv.Span{rest})
	}
	return rounds, nil
}

// rewrite replaces the logs and tables that hold keys of the spans.
func (s *Store) rewrite(spans []kv.Span) error {
	mark, err := s.markSpans(spans)
	if err != nil {
		return err
	}
	if err := s.retireLogs(); err != nil {
		return err
	}
	for _, span := range spans {
		if err := s.await(func() (bool, error) { return s.sink(span, mark) }); err != nil {
			return err
		}
	}
	return nil
}

// aboveAllKeys stands for no upper bound. No key starts with two such bytes.
var aboveAllKeys = []byte{0xff, 0xff}

func (s *Store) await(done func() (bool, error)) error {
	for s.stopping.Err() == nil {
		if ok, err := done(); ok || err != nil {
			return err
		}
		time.Sleep(purgePollInterval)
	}
	return errors.New("the store is closing")
}

// markSpans covers the spans with range-key deletions and returns a sequence
// number above them. They delete nothing, as range keys are not used, but every
// table that they meet on their way down has to be rewritten. Compaction alone
// would pass over a last-level table that kept old values for a snapshot.
func (s *Store) markSpans(spans []kv.Span) (pebble.SeqNum, error) {
	defer s.faults.exitOnPanic()
	if err := s.Deletable(); err != nil {
		return 0, err
	}
	b := s.db.NewBatch()
	defer b.Close()
	for _, span := range spans {
		b.Reset()
		if err := errors.Join(b.RangeKeyDelete(span.Lower, span.Upper, nil), b.Commit(pebble.NoSync)); err != nil {
			return 0, err
		}
	}
	return b.SeqNum() + 1, nil
}

// sink compacts a span, and reports whether all that is older than mark was in the last level already.
func (s *Store) sink(span kv.Span, mark pebble.SeqNum) (bool, error) {
	levels, err := s.db.SSTables(pebble.WithKeyRangeFilter(span.Lower, span.Upper))
	if err != nil {
		return false, err
	}
	for _, table := range slices.Concat(levels[:len(levels)-1]...) {
		if table.SmallestSeqNum < mark {
			return false, nameCorruption(s.db.Compact(s.stopping, span.Lower, span.Upper, true))
		}
	}
	return true, nil
}

// retireLogs moves on to a new, empty log and deletes all earlier ones.
func (s *Store) retireLogs() error {
	s.fs.setRecycling(false)
	defer s.fs.setRecycling(true)
	logs, err := s.list(".log")
	if err != nil {
		return err
	}
	if err := s.flush(s.stopping); err != nil {
		return err
	}
	s.copying.Lock()
	defer s.copying.Unlock()
	for _, name := range logs {
		if err := s.fs.removeIfThere(s.fs.PathJoin(s.dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// awaitReplacedTables waits until every table file there is now is deleted or in use.
func (s *Store) awaitReplacedTables() error {
	doubtful, err := s.list(".sst")
	if err != nil {
		return err
	}
	err = s.await(func() (bool, error) {
		levels, levelsErr := s.db.SSTables()
		present, listErr := s.list(".sst")
		unused := make(map[string]bool, len(present))
		for _, name := range present {
			unused[name] = true
		}
		for _, table := range slices.Concat(levels...) {
			delete(unused, table.BackingSSTNum.String()+".sst")
		}
		doubtful = slices.DeleteFunc(doubtful, func(name string) bool { return !unused[name] })
		return len(doubtful) == 0, errors.Join(levelsErr, listErr)
	})
	if err != nil {
		return err
	}
	return folders.Sync(s.fs, s.dir)
}

// list returns the names of Pebble's files of one kind, and not, say, of a server.log beside them.
func (s *Store) list(suffix string) ([]string, error) {
	names, err := s.fs.List(s.dir)
	return slices.DeleteFunc(names, func(name string) bool { return !numberedFile.MatchString(name) || !strings.HasSuffix(name, suffix) }), err
}

// openSnapshots numbers the snapshots in order of opening.
type openSnapshots struct {
	lock    sync.Mutex
	last    uint64
	tickets map[uint64]struct{}
}

func (o *openSnapshots) add() uint64 {
	o.lock.Lock()
	defer o.lock.Unlock()
	if o.tickets == nil {
		o.tickets = map[uint64]struct{}{}
	}
	o.last++
	o.tickets[o.last] = struct{}{}
	return o.last
}

func (o *openSnapshots) remove(ticket uint64) {
	o.lock.Lock()
	defer o.lock.Unlock()
	delete(o.tickets, ticket)
}

func (o *openSnapshots) anyBefore(ticket uint64) bool {
	o.lock.Lock()
	defer o.lock.Unlock()
	for open := range o.tickets {
		if open < ticket {
			return true
		}
	}
	return false
}
