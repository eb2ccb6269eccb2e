package keyspace

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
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

// nextExpiry returns the operation that removes the next expired keys, or nil.
func (s *Service) nextExpiry(now int64) Op {
	var victims []Name
	for db := 0; db < Databases && len(victims) < maxVictims; db++ {
		s.lock[0].RLock()
		idle := s.totals.databases[db].expiring == 0 || s.due[db].at >= now
		s.lock[0].RUnlock()
		if idle {
			continue
		}
		// The mark is lifted during the search, so that it keeps any lowering by a commit.
		s.lock.Lock()
		from := s.due[db]
		s.due[db] = expiryMark{at: math.MaxInt64}
		s.lock.Unlock()
		// After a failure the search is repeated. The store reports its own faults.
		if found, first, err := s.findExpired(db, from, now, victims); err == nil {
			victims, from = found, first
		}
		s.lock.Lock()
		s.due[db].lower(from)
		s.lock.Unlock()
	}
	if len(victims) == 0 {
		return nil
	}
	return &Reap{Victims: victims}
}

// findExpired adds to victims, and returns the place of the first that it added:
// the mark may pass an entry only once it is gone.
func (s *Service) findExpired(db int, from expiryMark, now int64, victims []Name) ([]Name, expiryMark, error) {
	first := expiryMark{at: now}
	it, err := s.store.Scan(appendExpiryKey(nil, db, from.at, from.key), appendExpiryKey(nil, db, now, nil))
	if err != nil {
		return nil, first, err
	}
	prefix := appendPrefix(nil, db, tagExpiry)
	for ok := it.First(); ok && len(victims) < maxVictims; ok = it.Next() {
		rest := it.Key()[len(prefix):]
		if len(rest) < 8 {
			return nil, first, errors.Join(errCorrupt, it.Close())
		}
		mark := expiryMark{int64(binary.BigEndian.Uint64(rest)), bytes.Clone(rest[8:])}
		first.lower(mark)
		victims = append(victims, Name{db, mark.key})
	}
	return victims, first, it.Close()
}

// Reap removes those of its victims that have expired.
type Reap struct {
	outcome `op:"1013"`
	Victims []Name `cbor:"1,keyasint,omitzero"`
}

// Cost implements Op.
func (op *Reap) Cost() Cost { return Cost{Work: 1, Removes: true} }

// Decide implements Op.
func (op *Reap) Decide(tx *Tx) error {
	for _, victim := range op.Victims {
		if e := tx.Entry(victim); e.value != nil && tx.Live(e) == nil {
			tx.Replace(e, nil)
		}
	}
	return nil
}

// Expire sets when a key expires. Its count is 1 if it did. A time that has come deletes the key.
type Expire struct {
	outcome `op:"1011"`
	Name    Name  `cbor:"1,keyasint,omitzero"`
	At      int64 `cbor:"2,keyasint,omitzero"`
	// The conditions of EXPIRE: NX, XX, GT and LT. No expiry counts as the latest.
	IfNone    bool `cbor:"3,keyasint,omitzero"`
	IfAny     bool `cbor:"4,keyasint,omitzero"`
	IfLater   bool `cbor:"5,keyasint,omitzero"`
	IfEarlier bool `cbor:"6,keyasint,omitzero"`
}

// Cost implements Op.
func (op *Expire) Cost() Cost { return Cost{Work: 1, Rewrites: &op.Name, Removes: true} }

// Decide implements Op.
func (op *Expire) Decide(tx *Tx) error {
	e := tx.Entry(op.Name)
	old := tx.Live(e).ExpiresAt()
	switch {
	case tx.Live(e) == nil, op.IfNone && old != 0, op.IfAny && old == 0:
	case op.IfLater && (old == 0 || op.At <= old), op.IfEarlier && old != 0 && op.At >= old:
	default:
		tx.Expire(e, op.At)
		tx.Result.Count = 1
	}
	return nil
}

// Expire sets a live key's expiry. A time that has come deletes the key.
func (tx *Tx) Expire(e *Entry, at int64) {
	if at <= tx.now {
		tx.Replace(e, nil)
	} else {
		tx.setExpiry(e, at)
	}
}

// Persist removes a key's expiry. Its count is 1 if there was one.
type Persist struct {
	outcome `op:"1012"`
	Name    Name `cbor:"1,keyasint,omitzero"`
}

// Cost implements Op.
func (op *Persist) Cost() Cost { return Cost{Work: 1, Rewrites: &op.Name} }

// Decide implements Op.
func (op *Persist) Decide(tx *Tx) error {
	if tx.Persist(tx.Entry(op.Name)) {
		tx.Result.Count = 1
	}
	return nil
}

// Persist removes a key's expiry, and reports whether it had one.
func (tx *Tx) Persist(e *Entry) bool {
	if tx.Live(e).ExpiresAt() == 0 {
		return false
	}
	tx.setExpiry(e, 0)
	return true
}

// setExpiry changes the expiry of a live key.
func (tx *Tx) setExpiry(e *Entry, at int64) {
	value := e.ownValue()
	tx.assign(e, value)
	tx.totals.databases[e.DB].expiring += oneIf(at != 0) - oneIf(value.ExpiresAt() != 0)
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
