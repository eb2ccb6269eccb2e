package keyspace

import (
	"errors"
	"sync"

	"feedline/engine/bytemap"
	"feedline/engine/keyspace/layout"
	"feedline/engine/kv"
	"feedline/engine/syncx"
)

// maxKeysPerLock bounds how long one read of many keys keeps a commit waiting.
const maxKeysPerLock = 1024

// Reader reads cache keys. Each call sees the state after some whole commit.
type Reader struct {
	service *Service
	moment  moment // nil reads the latest state
	peek    bool
}

// moment is a state that stands still: a snapshot, or the commit being decided.
type moment interface {
	// lookup returns a key's value, expired or not.
	lookup(db int, key []byte, touch bool) (Value, error)
	// stored is for walking keys. A commit first has to write out those that it has changed.
	stored() kv.Reader
	// direct is for rows and deletions, which a commit writes at once.
	direct() kv.Reader
	readTotals() (*layout.Totals, error)
}

func (tx *Tx) direct() kv.Reader { return tx.batch }

// Reader reads the latest state.
func (s *Service) Reader() Reader { return Reader{service: s} }

// Peeking returns a reader whose reads do not count as use for LRU.
func (r Reader) Peeking() Reader {
	r.peek = true
	return r
}

// Frozen calls read with a reader that sees one state throughout. It holds no lock meanwhile.
func (r Reader) Frozen(read func(Reader) error) (err error) {
	if r.moment != nil {
		return read(r)
	}
	f, err := r.service.freeze()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	r.moment = &f.snapshot
	return read(r)
}

// Get returns a key's value, for its type and expiry. It stays valid and must not be changed.
func (r Reader) Get(db int, key []byte, now int64) (Value, error) {
	hash := bytemap.Hash(key)
	value, err := r.find(db, hash, key)
	return count(r.service.stripe(hash), value.at(now)), err
}

// Inspect returns a key's value, expired or not. It counts as neither a use nor a look-up.
func (r Reader) Inspect(db int, key []byte) (Value, error) {
	return r.Peeking().find(db, bytemap.Hash(key), key)
}

func (r Reader) find(db int, hash uint64, key []byte) (value Value, err error) {
	known := false
	if r.moment == nil {
		value, known, _ = r.service.recall(db, hash, key, access{touch: !r.peek})
	}
	if !known {
		err = r.Frozen(func(r Reader) (err error) {
			value, err = r.moment.lookup(db, key, !r.peek)
			return err
		})
	}
	return value, err
}

func count(s *syncx.Stripe, value Value) Value {
	if value != nil {
		s.Hits.Add(1)
	} else {
		s.Misses.Add(1)
	}
	return value
}

// Open calls read with a key's value and, if that has rows, the store as of the same moment. It holds no lock meanwhile.
func (r Reader) Open(db int, key []byte, now int64, read func(Value, kv.Reader) error) error {
	value, err := r.Get(db, key, now)
	if err != nil {
		return err
	}
	if !value.HasRows() {
		return read(value, nil)
	}
	return r.Frozen(func(r Reader) error {
		value, err := r.moment.lookup(db, key, false)
		if err != nil {
			return err
		}
		return read(value.at(now), r.moment.direct())
	})
}

// Count returns how many of keys are there.
func (r Reader) Count(db int, keys [][]byte, now int64) (found int64, err error) {
	err = r.openEach(db, keys, now, false, func(value Value, _ kv.Reader) bool {
		found += int64(oneIf(value != nil))
		return true
	})
	return found, err
}

var valueLists = sync.Pool{New: func() any { return new([maxKeysPerLock]Value) }}

// OpenEach is Open for many keys at one moment, in order, until visit returns false.
func (r Reader) OpenEach(db int, keys [][]byte, now int64, visit func(Value, kv.Reader) bool) error {
	return r.openEach(db, keys, now, true, visit)
}

func (r Reader) openEach(db int, keys [][]byte, now int64, withRows bool, visit func(Value, kv.Reader) bool) error {
	if r.moment == nil && len(keys) > 0 && len(keys) <= maxKeysPerLock {
		list := valueLists.Get().(*[maxKeysPerLock]Value)
		defer valueLists.Put(list)
		values, stripe := list[:len(keys)], r.service.stripe(bytemap.Hash(keys[0]))
		defer clear(values)
		if r.recallAll(stripe, db, keys, withRows, values) {
			for i := 0; i < len(values) && visit(count(stripe, values[i].at(now)), nil); i++ {
			}
			return nil
		}
	}
	return r.Frozen(func(r Reader) error {
		for _, key := range keys {
			if value, err := r.Get(db, key, now); err != nil || !visit(value, r.moment.direct()) {
				return err
			}
		}
		return nil
	})
}

// recallAll reports whether memory alone has the answer.
func (r Reader) recallAll(stripe *syncx.Stripe, db int, keys [][]byte, withRows bool, values []Value) bool {
	stripe.RLock()
	defer stripe.RUnlock()
	for i, key := range keys {
		value, known := r.service.residentRLocked(db, bytemap.Hash(key), key, access{touch: !r.peek})
		if !known || withRows && value.HasRows() {
			return false
		}
		values[i] = value
	}
	return true
}

// Size counts a database's keys, with expired ones that are not yet removed.
func (r Reader) Size(db int) (keys int64, err error) {
	err = r.Frozen(func(r Reader) error {
		t, err := r.moment.readTotals()
		keys = int64(t.Databases[db].Keys)
		return err
	})
	return keys, err
}
