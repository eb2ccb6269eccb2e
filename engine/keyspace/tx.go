package keyspace

import (
	"encoding/binary"
	"math"
	"slices"

	"feedline/engine/bytemap"
	"feedline/engine/keyspace/arena"
	"feedline/engine/keyspace/layout"
	"feedline/engine/keyspace/overwrites"
	"feedline/engine/keyspace/pagecache"
	"feedline/engine/kv"
	"feedline/engine/refusal"
)

const (
	// MaxNameBytes bounds a key or a field, which the store repeats in its indexes.
	MaxNameBytes = 64 << 10
	// MaxStringBytes bounds a string, as the size of a request does for SET.
	MaxStringBytes = 64 << 20
	// keptEntries is the largest commit whose buffers are used again.
	keptEntries = 8192
)

// Tx is the cache tier's part of a commit.
type Tx struct {
	// Result is set by the operation being decided.
	Result Result
	// Scratch, once an operation has set it, is reset before each later one.
	Scratch Scratch

	service  *Service
	batch    kv.Batch // goes by the databases' numbers as clients know them
	unplaced *pagecache.Batch
	logged   *overwrites.Batch
	meter    *kv.Meter // nil outside a script
	metered  kv.MeteredBatch
	arena    arena.Arena
	active   bool // an operation has run, and the fields below are in use

	now      int64
	origin   int64
	returned int
	spent    Budget
	err      error // the first storage failure

	totals           layout.Totals
	entries          entryTable
	changed          []*Entry
	unwritten        []*Entry // a key that changes often is written once
	rewrittenBytes   int      // of those that the batch has had before
	finished         uint64   // the version at the latest Finish
	flushed          bool
	swapped          [Databases]bool
	expired, evicted int64
	scratch          []byte

	filter *eventFilter // nil if nobody listens
	events []Event
}

// Begin starts deciding a commit. The Tx is valid until the next Begin.
func (s *Service) Begin(batch kv.Batch) *Tx {
	s.tx.reset()
	s.tx.unplaced = s.pages.Load().Begin(batch)
	s.tx.logged = s.log.Load().Begin()
	s.tx.batch = s.totals.Places.Batch(s.tx.unplaced)
	return &s.tx
}

func (tx *Tx) reset() {
	if !tx.active {
		return
	}
	if tx.entries.count > keptEntries {
		tx.changed, tx.unwritten = nil, nil
	}
	tx.entries.reset()
	tx.arena.Reset()
	tx.events, tx.swapped = nil, [Databases]bool{}
	clear(tx.changed)
	clear(tx.unwritten)
	tx.changed, tx.unwritten = tx.changed[:0], tx.unwritten[:0]
	tx.active, tx.flushed, tx.err, tx.expired, tx.evicted = false, false, nil, 0, 0
}

// activate needs no stripe, since only the holder of the commit changes the totals.
func (tx *Tx) activate() {
	if !tx.active {
		tx.active, tx.totals, tx.filter = true, tx.service.totals, tx.service.filter.Load()
		tx.finished, tx.rewrittenBytes = tx.totals.Version, 0
	}
}

// Apply decides one operation.
func (tx *Tx) Apply(op Op, now int64) {
	tx.activate()
	if tx.Scratch != nil {
		tx.Scratch.Reset()
	}
	o := op.local()
	tx.now, tx.origin, tx.returned = now, o.origin, o.returned
	o.refusal = op.Decide(tx)
	o.result, tx.Result = tx.Result, Result{}
}

// Batch is where an operation reads and writes rows.
func (tx *Tx) Batch() kv.Batch { return tx.batch }

// Now is the time of the operation being decided, in Unix milliseconds.
func (tx *Tx) Now() int64 { return tx.now }

// Fail keeps a storage failure, if err is one. The first fails the whole commit.
func (tx *Tx) Fail(err error) {
	if tx.err == nil {
		tx.err = err
	}
}

// wasFlushed reports whether this commit has emptied a database, so that memory no longer tells what it holds.
func (tx *Tx) wasFlushed(db int) bool {
	return tx.totals.Databases[db].Flushed > tx.service.totals.Version
}

// Live is the entry's value, or nil if it has expired.
func (tx *Tx) Live(e *Entry) Value { return e.value.at(tx.now) }

// Allow returns why size bytes may not be written under these keys or fields.
func (tx *Tx) Allow(quota Quota, size int, names ...[]byte) error {
	for _, name := range names {
		if len(name) > MaxNameBytes {
			return refusal.TooLargef("ERR a key or field is at most %d bytes, and this one has %d", MaxNameBytes, len(name))
		}
	}
	switch {
	case quota.Bytes <= 0:
	case int64(size) > quota.Bytes:
		return refusal.TooLarge{Refusal: ErrFull}
	case quota.Strict && tx.totals.Bytes() > quota.Bytes:
		return ErrFull
	}
	return nil
}

// AllowPairs is Allow for names and values in turn.
func (tx *Tx) AllowPairs(quota Quota, pairs [][]byte, key []byte) error {
	size := 0
	var longest []byte
	for pair := range slices.Chunk(pairs, 2) {
		if size += int(RowCost(pair[0], pair[1])); len(pair[0]) > len(longest) {
			longest = pair[0]
		}
	}
	return tx.Allow(quota, size, longest, key)
}

func (tx *Tx) nextVersion() uint64 {
	tx.totals.Version++
	return tx.totals.Version
}

// Replace gives a key a new value, which it takes over, or deletes it if that is nil.
func (tx *Tx) Replace(e *Entry, value Value) {
	if old := e.value; old.HasRows() && (!value.HasRows() || value.Rows().ID != old.Rows().ID) {
		tx.dropRows(e.DB, old.Rows())
		if tx.service.types.partDue(old) != 0 {
			tx.dropRows(e.DB, old.Rows().Side())
		}
	}
	tx.assign(e, value)
}

// DeleteIfLive deletes a key as DEL does, and reports whether it was there.
func (tx *Tx) DeleteIfLive(e *Entry) bool {
	if tx.Live(e) == nil {
		return false
	}
	tx.Replace(e, nil)
	tx.Notify(GenericEvent, "del", e)
	return true
}

// DeleteEmpty deletes a key whose rows, if it had any, the operation has deleted.
func (tx *Tx) DeleteEmpty(e *Entry) { tx.assign(e, nil) }

// assign is Replace, but leaves the rows of a large value where they are.
func (tx *Tx) assign(e *Entry, value Value) {
	if e.version == 0 {
		tx.changed, e.origin = append(tx.changed, e), tx.origin
	} else if e.origin != tx.origin {
		e.origin = 0
	}
	if !e.unwritten {
		tx.unwritten, e.unwritten = append(tx.unwritten, e), true
		if e.written {
			tx.rewrittenBytes += len(e.Key) + len(value)
		}
	}
	e.version = tx.nextVersion()
	d := &tx.totals.Databases[e.DB]
	if e.value != nil && tx.Live(e) == nil {
		tx.expired++
		e.origin = 0
		tx.Notify(ExpiredEvent, "expired", e)
	}
	if value != nil {
		binary.BigEndian.PutUint64(value[1:], e.version)
		if tx.Live(e) == nil {
			d.Created = e.version
			tx.Notify(NewKeyEvent, "new", e)
		}
	} else {
		// This cannot wait for write: what is stored would depend on how a node groups its commits.
		tx.batch.Set(tx.key(layout.AppendDeletionKey(tx.scratch, e.DB, e.Key)), binary.BigEndian.AppendUint64(nil, e.version))
	}
	d.Keys += oneIf(value != nil) - oneIf(e.value != nil)
	d.Expiring += oneIf(value.ExpiresAt() != 0) - oneIf(e.value.ExpiresAt() != 0)
	d.Bytes += value.Size(e.Key) - e.value.Size(e.Key)
	e.value = value
}

func oneIf(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// superseded reports whether a flush came after the entry's last change.
func (tx *Tx) superseded(e *Entry) bool { return e.version < tx.totals.Databases[e.DB].Flushed }

// key keeps the memory of a stored key, built on tx.scratch, for the next one.
func (tx *Tx) key(built []byte) []byte {
	if cap(built) <= 2*MaxNameBytes {
		tx.scratch = built[:0]
	}
	return built
}

// write brings the batch up to date, so that it can be read by itself.
func (tx *Tx) write() { tx.writeOrLog(false) }

func (tx *Tx) writeOrLog(mayLog bool) {
	if mayLog && len(tx.unwritten) >= minLoggedKeys {
		tx.unwritten = slices.DeleteFunc(tx.unwritten, func(e *Entry) bool { return !tx.superseded(e) && tx.logOverwrite(e) })
	}
	for e := range tx.entries.inStoredOrder(tx.unwritten) {
		if e.unwritten, e.written = false, true; !tx.superseded(e) {
			tx.writeEntry(e)
		}
	}
	clear(tx.unwritten)
	tx.unwritten, tx.rewrittenBytes = tx.unwritten[:0], 0
}

func (tx *Tx) writeEntry(e *Entry) {
	if key := tx.key(layout.AppendKey(tx.scratch, e.DB, e.Key)); e.value != nil {
		tx.batch.Set(key, e.value)
	} else {
		tx.batch.Delete(key)
	}
	old := e.stored.indexed
	e.stored = tx.service.types.storedState(e.value)
	next := e.stored.indexed
	if old != next && old.at != 0 {
		tx.batch.Delete(tx.key(layout.AppendExpiryKey(tx.scratch, e.DB, old.at, e.Key)))
	}
	if old != next && next.at != 0 {
		tx.batch.Set(tx.key(layout.AppendExpiryKey(tx.scratch, e.DB, next.at, e.Key)), next.value())
	}
}

// Finish writes what was gathered, and reports any storage failure. No operation may follow.
func (tx *Tx) Finish() error { return tx.finish(true) }

func (tx *Tx) finish(last bool) error {
	if !tx.active || tx.err != nil || tx.totals.Version == tx.finished {
		return tx.err
	}
	tx.finished = tx.totals.Version
	tx.writeOrLog(last)
	tx.logged.Seal(tx.unplaced, tx.writeBack)
	tx.unplaced.Seal()
	tx.batch.Set(layout.TotalsKey, tx.key(tx.totals.Append(tx.scratch)))
	tx.service.decided.Store(tx.totals.Version)
	return nil
}

// Install shows the committed changes in memory, all at once.
func (tx *Tx) Install() {
	if !tx.active {
		return
	}
	s := tx.service
	tx.logged.Install()
	if tx.unplaced.Install(tx.totals.Version); tx.totals.Version != s.totals.Version {
		s.lock.Lock()
		tx.installChangesLocked()
		s.lock.Unlock()
		s.expired.Add(tx.expired)
		s.evicted.Add(tx.evicted)
	}
	if tx.flushed {
		s.announce(Change{Flushed: true})
	}
	for _, e := range tx.changed {
		s.announce(Change{Key: e.Key, Origin: e.origin, Commit: tx.totals.Version})
	}
	tx.announceEvents()
	tx.reset()
}

func (tx *Tx) installChangesLocked() {
	s := tx.service
	for db := 0; tx.flushed && db < Databases; db++ {
		if tx.wasFlushed(db) {
			s.maps[db], s.due[db] = bytemap.New(), expiryMark{at: math.MaxInt64}
			if tx.swapped[db] {
				s.due[db] = expiryMark{}
			}
			s.removals.Add(1)
		}
	}
	for _, e := range tx.changed {
		switch {
		case tx.superseded(e):
		case e.value == nil:
			s.maps[e.DB].Remove(e.Key)
			s.removals.Add(1)
		default:
			if len(e.value) <= arena.MaxItemBytes { // a result may hold part of a longer one: see Lasting
				s.maps[e.DB].Overwrite(e.hash, e.Key, e.value, uint32(e.version))
			} else {
				s.maps[e.DB].Put(e.Key, e.value, uint32(e.version))
			}
			if at := s.types.indexEntry(e.value).at; at != 0 {
				s.due[e.DB].lower(expiryMark{at: at})
			}
		}
	}
	s.setTotalsLocked(&tx.totals)
	s.shedLocked()
}

// View returns cache keys as this unfinished commit has left them, for reads inside a transaction.
func (tx *Tx) View() Reader {
	tx.activate()
	return Reader{service: tx.service, moment: tx}
}

// Moment writes all that has been decided into the batch, and returns the moment that goes with that. Its Release must follow.
func (tx *Tx) Moment() Moment {
	tx.activate()
	s := tx.service
	pages := tx.unplaced.NewView(s.totals.Version)
	_ = tx.finish(false) // a failure is kept, and fails the commit
	tx.unplaced.Seal()
	return Moment{floor: tx.totals.Version, removals: s.removals.Load(), places: tx.totals.Places, logged: s.log.Load().NewView(), pages: pages}
}

// RewrittenBytes is how much Moment would write of keys that it has written before.
func (tx *Tx) RewrittenBytes() int { return tx.rewrittenBytes }

func (tx *Tx) lookup(db int, key []byte, _ bool) (Value, error) {
	return tx.Entry(Name{db, key}).value, tx.err
}

func (tx *Tx) stored() kv.Reader {
	tx.write()
	return tx.batch
}

func (tx *Tx) readTotals() (*layout.Totals, error) { return &tx.totals, nil }
