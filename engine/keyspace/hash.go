package keyspace

import (
	"bytes"

	"feedline/engine/kv"
)

// Hash reads the fields of a hash. That of a missing key has none.
type Hash struct {
	pairs  []byte // of a small hash
	large  parts  // has id 0 for a small one
	db     int
	stored kv.Reader
}

func openHash(db int, value Value, stored kv.Reader) (Hash, error) {
	switch {
	case value != nil && !value.isHash():
		return Hash{}, ErrWrongType
	case value.inParts():
		return Hash{db: db, large: value.parts(), stored: stored}, nil
	}
	return Hash{db: db, pairs: value.payload()}, nil
}

// Hash calls read with a key's hash, holding no lock.
func (r Reader) Hash(db int, key []byte, now int64, read func(Hash) error) error {
	return r.open(db, key, now, func(value Value, stored kv.Reader) error {
		h, err := openHash(db, value, stored)
		if err != nil {
			return err
		}
		return read(h)
	})
}

func (h Hash) isLarge() bool { return h.large.id != 0 }

func (h Hash) fieldKey(field []byte) []byte {
	return appendName(appendPartPrefix(make([]byte, 0, len(field)+24), h.db, h.large.id), field)
}

// Len counts the fields.
func (h Hash) Len() int {
	count := int(h.large.count)
	for rest := h.pairs; len(rest) > 0; count++ {
		_, _, rest, _ = cutPair(rest)
	}
	return count
}

// unusualFieldBytes is how far above the average a field is expected to be at most.
const unusualFieldBytes = 1 << 20

// FieldBytes estimates the largest field that a read would load from the store.
func (h Hash) FieldBytes() int {
	if !h.isLarge() {
		return 0
	}
	return int(min(h.large.bytes, h.large.bytes/max(h.large.count, 1)+unusualFieldBytes))
}

// Get returns a field's value, which is nil only if the field is missing.
func (h Hash) Get(field []byte) ([]byte, error) {
	if !h.isLarge() {
		value, _, _ := h.findPair(field)
		return value, nil
	}
	value, found, err := h.stored.Get(h.fieldKey(field), []byte{})
	if !found {
		return nil, err
	}
	return value, err
}

// findPair returns a field's value and its pair's bounds. A missing one belongs at the end.
func (h Hash) findPair(field []byte) (value []byte, start, end int) {
	for start < len(h.pairs) {
		name, value, rest, _ := cutPair(h.pairs[start:])
		if end = len(h.pairs) - len(rest); bytes.Equal(name, field) {
			return value, start, end
		}
		start = end
	}
	return nil, start, start
}

// Scan visits fields as Reader.Scan does keys. As in Redis, a small hash comes whole, whatever the cursor.
func (h Hash) Scan(cursor uint64, visit func(field, value []byte) bool) (next uint64, err error) {
	if h.isLarge() {
		return scanNames(h.stored, appendPartPrefix(nil, h.db, h.large.id), cursor, visit)
	}
	for rest := h.pairs; len(rest) > 0; {
		var field, value []byte
		field, value, rest, _ = cutPair(rest)
		visit(field, value)
	}
	return 0, nil
}
