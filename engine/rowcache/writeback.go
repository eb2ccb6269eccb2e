package rowcache

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"time"

	"feedline/engine/bytemap"
	"feedline/engine/pace"
)

// Rows are written back in rounds. A round stores every row that was dirty at its start, and then cuts the log from before that.
// So a row that changed many times is stored once, and the store takes the rows in key order, which is several times faster.
const (
	// maxDirtyBytes bounds what a start after a crash replays.
	maxDirtyBytes = 96 << 20
	// rowOverheadBytes is about what the table and the list of keys take for a row.
	rowOverheadBytes = 48
	// stepRows is how many rows one commit of a round stores.
	stepRows = 256
	// stepRest is the pause after that, as a multiple of its time and up to a limit. Without it the store's flushes fall behind, and writes stall.
	stepRest, maxStepRest = 5, 10 * time.Millisecond
	// quietTime is how long after the last edit a round starts, however little is dirty.
	quietTime = 10 * time.Second
)

func pinnedBytes(key, row []byte) int64 { return int64(len(key) + len(row) + rowOverheadBytes) }

// SetDirtyLimit bounds the bytes of dirty rows, and the log at twice that. Past either, rows are written through.
func (s *Store) SetDirtyLimit(bytes int64) { s.dirtyLimit.Store(min(bytes, maxDirtyBytes)) }

// PinnedBytes is the part of Bytes that Evict cannot free.
func (s *Store) PinnedBytes() int64 { return s.pinned.Load() }

// logEdits chooses the changes that only the log takes, and notes there the dirty rows that the store is given. It needs committing.
func (s *Store) logEdits(changes []change) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	limit := s.dirtyLimit.Load()
	room, logs := limit-s.dirtyBytes.Load(), s.views.open == 0 && s.log.bytes < 2*limit
	for i := range changes {
		c := &changes[i]
		if !s.writesBack[c.key[0]] {
			continue
		}
		old, slot := s.rows.of(c.policy).get(c.hash, c.key)
		growth := pinnedBytes(c.key, c.row)
		if isDirty(slot) {
			growth -= pinnedBytes(c.key, old)
		}
		// Rows that are cached only for reading are seldom edited twice in a round, and may be large.
		edits := c.policy != OnRead && slot != nil && old[0] == 1 && c.row[0] == 1 && len(c.row) <= maxRowBytes
		if c.logged = logs && edits && c.firstSend == 0 && growth <= room; c.logged {
			room -= growth
			s.log.addEdit(c.key, old[1:], c.row[1:])
		} else if isDirty(slot) {
			s.log.addStored(c.key)
		}
	}
}

// soilLocked counts a change that the log has taken. The caller marks its row as dirty.
func (s *Store) soilLocked(c *change, old []byte, slot *bytemap.Slot) {
	if isDirty(slot) {
		s.dirtyBytes.Add(int64(len(c.row) - len(old)))
	} else {
		s.dirtyBytes.Add(pinnedBytes(c.key, c.row))
		s.log.soiled.add(c.key)
	}
}

// cleanLocked notes that the store has a dirty row, or a later value of it.
func (s *Store) cleanLocked(key, row []byte, slot *bytemap.Slot) {
	slot.Touch(slot.Used() &^ dirty)
	s.dirtyBytes.Add(-pinnedBytes(key, row))
	s.views.keep(key, row, s.commits)
}

// quietness is when the log was last seen to have grown.
type quietness struct {
	entries uint64
	since   time.Time
}

// Tend runs a round if one is due. It is called often.
func (s *Store) Tend(ctx context.Context) error {
	s.cleaning.Lock()
	defer s.cleaning.Unlock()
	s.committing.Lock()
	entries, logged := s.log.next, s.log.bytes
	s.committing.Unlock()
	if entries != s.quiet.entries || s.quiet.since.IsZero() {
		s.quiet = quietness{entries, time.Now()}
	}
	limit := s.dirtyLimit.Load()
	due := s.dirtyBytes.Load() > limit/8*7 || logged > limit || time.Since(s.quiet.since) > quietTime
	if !due || s.Writable() != nil {
		return nil
	}
	return s.round(ctx, stepRest)
}

// WriteBack runs a round now. A purge needs one first, and must then take in LogSpan, since the log has parts of old values.
func (s *Store) WriteBack(ctx context.Context) error {
	s.cleaning.Lock()
	defer s.cleaning.Unlock()
	return s.round(ctx, stepRest)
}

// Flush is WriteBack at full speed, for when there are no clients.
func (s *Store) Flush() error {
	s.cleaning.Lock()
	defer s.cleaning.Unlock()
	return s.round(context.Background(), 0)
}

// round needs cleaning. One that ends early leaves its keys to the next.
func (s *Store) round(ctx context.Context, rest time.Duration) (err error) {
	s.committing.Lock()
	keys, end, empty := s.log.soiled, s.log.next, s.log.bytes == 0
	s.log.soiled, s.log.roundBytes = keyList{}, 0
	s.committing.Unlock()
	if empty {
		return nil
	}
	var pacer pace.Pacer
	compared := 0
	slices.SortFunc(keys.starts, func(a, b uint32) int {
		if compared++; compared%stepRows == 0 {
			pacer.Step()
		}
		return bytes.Compare(keys.at(a), keys.at(b))
	})
	keys.starts = slices.CompactFunc(keys.starts, func(a, b uint32) bool { return bytes.Equal(keys.at(a), keys.at(b)) })
	step := make([]change, 0, stepRows)
	for left := keys.starts; len(left) > 0 && err == nil; left = left[len(step):] {
		step = step[:0]
		for _, start := range left[:min(len(left), stepRows)] {
			key := keys.at(start)
			step = append(step, change{key: key, hash: bytemap.Hash(key), policy: s.policy(key)})
		}
		if err = cmp.Or(ctx.Err(), s.Deletable()); err == nil {
			began := time.Now()
			err = s.store(step)
			time.Sleep(min(rest*time.Since(began), maxStepRest))
		}
	}
	return s.endRound(keys, end, err)
}

// store writes back those of some rows that are dirty.
func (s *Store) store(rows []change) error {
	batch := s.Store.NewBatch()
	defer batch.Close()
	s.committing.Lock()
	defer s.committing.Unlock()
	eachDirty := func(visit func(c *change, row []byte, slot *bytemap.Slot)) {
		for some := range slices.Chunk(rows, bytemap.MaxPrefetch) {
			s.prefetchLocked(some)
			for i := range some {
				if row, slot := s.rows.of(some[i].policy).get(some[i].hash, some[i].key); isDirty(slot) {
					visit(&some[i], row, slot)
				}
			}
		}
	}
	s.mu.RLock()
	eachDirty(func(c *change, row []byte, _ *bytemap.Slot) {
		batch.Set(c.key, row[1:])
		s.log.addStored(c.key)
	})
	s.mu.RUnlock()
	if err := s.log.commit(batch); err != nil {
		return err
	}
	s.commits += 2
	s.change(func() {
		eachDirty(func(c *change, row []byte, slot *bytemap.Slot) {
			s.version(c.hash).Store(s.commits) // a look-up that has read the stale value must not cache it, once this one is evicted
			s.cleanLocked(c.key, row, slot)
		})
	})
	return nil
}

// endRound cuts the log below an entry, or whole if no row is dirty. After a failure it lists the round's keys again.
func (s *Store) endRound(keys keyList, end uint64, failure error) error {
	batch := s.Store.NewBatch()
	defer batch.Close()
	s.committing.Lock()
	defer s.committing.Unlock()
	if failure == nil {
		if s.dirtyBytes.Load() == 0 {
			end = s.log.next
		}
		batch.DeleteRange(entryKey(0), entryKey(end))
		failure = batch.Commit()
	}
	switch {
	case failure != nil:
		for _, start := range keys.starts {
			s.log.soiled.add(keys.at(start))
		}
	case end == s.log.next:
		s.log = redoLog{next: end}
	default:
		s.log.bytes = s.log.roundBytes
	}
	return failure
}
