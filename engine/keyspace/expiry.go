package keyspace

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"math"

	"feedline/engine/keyspace/layout"
	"feedline/engine/kv"
)

// expiryMark is a place in a database's expiry index with no entry below it.
// Searching from there skips the tombstones that removed entries leave in the store.
type expiryMark struct {
	at  int64
	key []byte
}

func (m *expiryMark) lower(to expiryMark) {
	if to.at < m.at || to.at == m.at && bytes.Compare(to.key, m.key) < 0 {
		*m = to
	}
}

// indexEntry is a key's entry in the expiry index. The zero value is none.
type indexEntry struct {
	at        int64
	partsOnly bool // the key itself never expires
}

func (types Types) indexEntry(v Value) indexEntry {
	at := v.ExpiresAt()
	if due := types.partDue(v); due != 0 && (at == 0 || due < at) {
		return indexEntry{due, at == 0}
	}
	return indexEntry{at: at}
}

func (e indexEntry) value() []byte {
	if e.partsOnly {
		return []byte{1}
	}
	return nil
}

// nextExpiry returns the operation that removes the next expired keys and parts, or nil.
func (s *Service) nextExpiry(now int64) Op {
	var victims []Name
	for db := 0; db < Databases && len(victims) < maxVictims; db++ {
		s.scanDue(db, now, func(mark expiryMark, _ bool) bool {
			victims = append(victims, Name{db, mark.key})
			return len(victims) < maxVictims
		})
	}
	if len(victims) == 0 {
		return nil
	}
	return &Reap{Victims: victims}
}

// scanDue visits the entries of a database's expiry index that are before end, in order, until visit returns false.
func (s *Service) scanDue(db int, end int64, visit func(mark expiryMark, partsOnly bool) bool) {
	s.lock[0].RLock()
	idle := s.totals.Databases[db].Keys == 0 || s.due[db].at >= end
	s.lock[0].RUnlock()
	if idle {
		return
	}
	// The mark is lifted during the search, so that it keeps any lowering by a commit.
	s.lock.Lock()
	from, stored := s.due[db], s.totals.Places.Reader(s.store)
	s.due[db] = expiryMark{at: math.MaxInt64}
	s.lock.Unlock()
	// After a failure the search is repeated. The store reports its own faults.
	if first, err := scanIndex(stored, db, from, end, visit); err == nil {
		from = first
	}
	s.lock.Lock()
	s.due[db].lower(from)
	s.lock.Unlock()
}

// scanIndex returns the place of the first entry from there on, even past end: the mark may pass an entry only once it is gone.
func scanIndex(stored kv.Reader, db int, from expiryMark, end int64, visit func(expiryMark, bool) bool) (expiryMark, error) {
	first, prefix := expiryMark{at: math.MaxInt64}, layout.AppendPrefix(nil, db, layout.TagExpiry)
	it, err := stored.Scan(layout.AppendExpiryKey(nil, db, from.at, from.key), kv.End(prefix))
	if err != nil {
		return first, err
	}
	for ok := it.First(); ok; ok = it.Next() {
		rest := it.Key()[len(prefix):]
		value, err := it.ValueAndErr()
		if err != nil || len(rest) < 8 {
			return first, errors.Join(cmp.Or(err, layout.ErrCorrupt), it.Close())
		}
		mark := expiryMark{int64(binary.BigEndian.Uint64(rest)), bytes.Clone(rest[8:])}
		if first.lower(mark); mark.at >= end || !visit(mark, len(value) > 0) {
			break
		}
	}
	return first, it.Close()
}

// maxReapedParts bounds the fields that one step of expiry removes.
const maxReapedParts = 1024

// Reap removes those of its victims that have expired, and expired parts of the others.
type Reap struct {
	outcome `op:"1013"`
	Victims []Name `cbor:"1,keyasint,omitzero"`
}

// Cost implements Op.
func (op *Reap) Cost() Cost { return Cost{Work: 1, Removes: true} }

// Decide implements Op.
func (op *Reap) Decide(tx *Tx) error {
	types, parts := tx.service.types, maxReapedParts
	for _, victim := range op.Victims {
		if e := tx.Entry(victim); e.value != nil && tx.Live(e) == nil {
			tx.Replace(e, nil)
		} else if due := types.partDue(e.value); due != 0 && due < tx.now && parts > 0 {
			parts -= types.of(e.value).ReapParts(tx, e, parts)
		}
	}
	return nil
}

// Expire sets a live key's expiry. A time that has come deletes the key.
func (tx *Tx) Expire(e *Entry, at int64) {
	if at <= tx.now {
		tx.DeleteIfLive(e)
	} else {
		tx.setExpiry(e, at)
		tx.Notify(GenericEvent, "expire", e)
	}
}

// Persist removes a key's expiry, and reports whether it had one.
func (tx *Tx) Persist(e *Entry) bool {
	if tx.Live(e).ExpiresAt() == 0 {
		return false
	}
	tx.setExpiry(e, 0)
	tx.Notify(GenericEvent, "persist", e)
	return true
}

// setExpiry changes the expiry of a live key.
func (tx *Tx) setExpiry(e *Entry, at int64) {
	value := e.ownValue()
	tx.assign(e, value)
	tx.totals.Databases[e.DB].Expiring += oneIf(at != 0) - oneIf(value.ExpiresAt() != 0)
	value.putExpiry(at)
}

// ownValue returns the entry's value with a header that may be changed. No reader has a
// value that this commit made, so a key is copied once however often it is renamed or expired.
func (e *Entry) ownValue() Value {
	if e.version != 0 {
		return e.value
	}
	return bytes.Clone(e.value)
}
