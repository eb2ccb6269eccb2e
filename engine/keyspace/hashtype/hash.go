// Package hashtype is Redis's hashes.
//
// A small hash is the payload of its value: (length field length value)..., with
// uvarint lengths, oldest field first. A large one is a ranktree from position:6 field to
// a ranktree.Held value, followed by due:8, and never becomes small again. One that the first
// release made large has a named row for each field instead. A hash without fields does not exist.
// One whose fields expire is always large: see expiry.go.
package hashtype

import (
	"bytes"
	"cmp"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/ranktree"
	"feedline/engine/kv"
	"feedline/engine/sized"
)

// Type describes hashes to the keyspace.
var Type = &keyspace.Type{Name: "hash", Kind: 'h', Valid: valid, Encoding: encoding, PartDue: dueOf}

func valid(v keyspace.Value) bool {
	if isTree(v) {
		forest := ranktree.Inspect(v)
		forest.Tree()
		return len(forest.Payload.Rest) == timeBytes
	}
	if v.HasRows() {
		return len(v.Payload()) == 0 || len(v.Payload()) == timeBytes
	}
	for rest, ok := v.Payload(), true; ok; _, _, rest, ok = sized.CutPair(rest) {
		if len(rest) == 0 {
			return true
		}
	}
	return false
}

func isTree(v keyspace.Value) bool { return v.HasRows() && v.Rows().ArePages() }

func encoding(v keyspace.Value) string {
	if v.HasRows() {
		return "hashtable"
	}
	return "listpack"
}

// Hash reads the fields of a hash. That of a missing key has none.
type Hash struct {
	pairs  []byte        // of a small hash
	large  keyspace.Rows // has ID 0 for a small one, and counts fields
	tree   ranktree.Tree
	forest *ranktree.Forest // nil unless it is a tree
	db     int
	stored kv.Reader
	due    int64 // no field expires before this; 0 if none has an expiry
	now    int64
}

// Open reads a value whose rows, if it has any, are in stored. Fields that have expired by now are missing.
func Open(db int, value keyspace.Value, stored kv.Reader, now int64) (Hash, error) {
	if err := Type.Expect(value); err != nil {
		return Hash{}, err
	}
	h := decode(db, value, stored, now)
	if isTree(value) {
		forest, _ := ranktree.Open(Type, db, value, stored)
		h.takeTree(forest)
	}
	return h, nil
}

func decode(db int, value keyspace.Value, stored kv.Reader, now int64) Hash {
	if value.HasRows() {
		return Hash{db: db, large: value.Rows(), stored: stored, due: dueOf(value), now: now}
	}
	return Hash{db: db, pairs: value.Payload()}
}

func (h *Hash) takeTree(forest *ranktree.Forest) {
	h.forest, h.tree = forest, forest.Tree()
	h.large.Count = uint64(h.tree.Len())
}

// Read calls read with a key's hash, holding no lock.
func Read(r keyspace.Reader, db int, key []byte, now int64, read func(Hash) error) error {
	return r.Open(db, key, now, func(value keyspace.Value, stored kv.Reader) error {
		h, err := Open(db, value, stored, now)
		if err != nil {
			return err
		}
		return read(h)
	})
}

func (h Hash) fieldKey(field []byte) []byte { return h.large.NamedKey(h.db, field) }

func (h Hash) isLarge() bool { return h.large.ID != 0 }

// Len counts the fields, with expired ones that are not yet removed.
func (h Hash) Len() int {
	count := int(h.large.Count)
	for rest := h.pairs; len(rest) > 0; count++ {
		_, _, rest, _ = sized.CutPair(rest)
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
	return int(min(h.large.Bytes, h.large.Bytes/max(h.large.Count, 1)+unusualFieldBytes))
}

// Get returns a field's value, which is nil only if the field is missing.
func (h Hash) Get(field []byte) ([]byte, error) {
	if expired, err := h.hasExpired(field); expired || err != nil {
		return nil, err
	}
	return h.get(field)
}

// get is Get for a field that may have expired.
func (h Hash) get(field []byte) ([]byte, error) {
	if !h.isLarge() {
		value, _, _ := h.findPair(field)
		return value, nil
	}
	if h.forest != nil {
		held, _ := h.tree.Get(ranktree.AppendName(make([]byte, 0, ranktree.UsualKeyBytes), field))
		value := h.forest.Load(held)
		return value, h.forest.Err()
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
		name, value, rest, _ := sized.CutPair(h.pairs[start:])
		if end = len(h.pairs) - len(rest); bytes.Equal(name, field) {
			return value, start, end
		}
		start = end
	}
	return nil, start, start
}

// Scan visits fields as keyspace.Reader.Scan does keys. As in Redis, a small hash comes whole, whatever the cursor.
func (h Hash) Scan(cursor uint64, visit func(field, value []byte) bool) (next uint64, err error) {
	if h.isLarge() {
		var failure error
		next, err = h.scanLarge(cursor, func(field, value []byte) bool {
			expired, err := h.hasExpired(field)
			failure = cmp.Or(failure, err)
			return failure == nil && (expired || visit(field, value))
		})
		return next, cmp.Or(failure, err)
	}
	for rest := h.pairs; len(rest) > 0; {
		var field, value []byte
		field, value, rest, _ = sized.CutPair(rest)
		visit(field, value)
	}
	return 0, nil
}

func (h Hash) scanLarge(cursor uint64, visit func(field, value []byte) bool) (next uint64, err error) {
	if h.forest == nil {
		return h.large.ScanNamed(h.stored, h.db, cursor, visit)
	}
	next = h.tree.Scan(cursor, func(field, held []byte) bool {
		value := h.forest.Load(held)
		return h.forest.Err() == nil && visit(field, value)
	})
	return next, h.forest.Err()
}
