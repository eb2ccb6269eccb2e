package ranktree

import (
	"encoding/binary"
	"errors"

	"feedline/engine/keyspace"
	"feedline/engine/kv"
)

const (
	// A row's key goes on, after the value's prefix, with one of these.
	tagNode  = 'n' // and the node's id, in 8 bytes
	tagNamed = 'm' // and a position and a name, for a row of the type's own

	// maxCountedTombstones is how many deleted rows still count as rows. A value that has lost that
	// many is dropped by a range deletion, and not by a scan that would step over all of them.
	maxCountedTombstones = 1024
)

// ErrCorrupt reports a stored record that no write can have made.
var ErrCorrupt = errors.New("a stored node of a sorted set or stream is malformed")

// Forest is the rows of one value: the nodes of its trees, and any named rows. It serves one read or one operation.
// After a storage failure it acts as if the row were empty, and Err reports the failure.
//
// If the value has rows, its payload starts with the uvarints lastID, live, deleted and garbage.
type Forest struct {
	// Released, if set, is told of each key that has left a tree: at once, or when its garbage is collected.
	Released func(key []byte)

	db     int
	rows   keyspace.Rows
	stored kv.Reader
	tx     *keyspace.Tx // nil for a read
	err    error

	lastID        uint64
	live, deleted uint64 // rows
	garbage       uint64 // the id of a node that links to all garbage, or 0
	discarded     []link // by this operation
	released      [][]byte
	scratch       []byte
}

// Open is for reading a value, which may be nil. The decoder is at the type's part of the payload.
func Open(db int, value keyspace.Value, stored kv.Reader) (*Forest, Decoder) {
	f, d := &Forest{db: db, stored: stored}, Decoder{Rest: value.Payload()}
	if value.HasRows() {
		f.rows = value.Rows()
		f.lastID, f.live, f.deleted, f.garbage = d.Number(), d.Number(), d.Number(), d.Number()
	}
	return f, d
}

// Edit allows changes, which end with Collect, each tree's Append, and Value.
func (f *Forest) Edit(tx *keyspace.Tx) { f.tx = tx }

// Err returns the first storage failure. That of an operation also fails its commit.
func (f *Forest) Err() error { return f.err }

// Fail keeps a failure, if err is one.
func (f *Forest) Fail(err error) {
	if f.err == nil && err != nil {
		if f.err = err; f.tx != nil {
			f.tx.Fail(err)
		}
	}
}

// HasRows reports whether any row is stored.
func (f *Forest) HasRows() bool { return f.live > 0 }

// Rows counts the stored rows.
func (f *Forest) Rows() int { return int(f.live) }

// Value returns the value with this payload. If it has rows, they count as this many bytes against the limit.
func (f *Forest) Value(t *keyspace.Type, expiresAt int64, payload []byte, bytes int) keyspace.Value {
	if f.rows.ID == 0 {
		return append(t.NewValue(expiresAt, len(payload)), payload...)
	}
	f.rows.Count, f.rows.Bytes = f.live+f.deleted, uint64(bytes)
	return append(AppendNumbers(t.LargeValue(expiresAt, f.rows), f.lastID, f.live, f.deleted, f.garbage), payload...)
}

func (f *Forest) prefix(tag byte, size int) []byte { return append(f.rows.Prefix(f.db, size+1), tag) }

func (f *Forest) nodeKey(id uint64) []byte {
	return binary.BigEndian.AppendUint64(f.prefix(tagNode, 8), id)
}

func (f *Forest) namedKey(name []byte) []byte {
	return keyspace.AppendName(f.prefix(tagNamed, len(name)), name)
}

// countNewRow comes before the row's key is made.
func (f *Forest) countNewRow() {
	if f.live++; f.rows.ID == 0 {
		f.rows = f.tx.NewRows()
	}
}

func (f *Forest) deleteRow(key []byte) {
	f.tx.Batch().Delete(key)
	f.live, f.deleted = f.live-1, min(f.deleted+1, maxCountedTombstones)
}

// Named returns a named row.
func (f *Forest) Named(name []byte) (value []byte, found bool) {
	value, found, err := f.stored.Get(f.namedKey(name), nil)
	f.Fail(err)
	return value, found
}

// SetNamed writes a named row. The caller knows whether it is new.
func (f *Forest) SetNamed(name, value []byte, isNew bool) {
	if isNew {
		f.countNewRow()
	}
	f.tx.Batch().Set(f.namedKey(name), value)
}

// DeleteNamed deletes a named row that is there.
func (f *Forest) DeleteNamed(name []byte) { f.deleteRow(f.namedKey(name)) }

// ScanNamed visits named rows as keyspace.Reader.Scan does keys.
func (f *Forest) ScanNamed(cursor uint64, visit func(name, value []byte) bool) (next uint64) {
	next, err := keyspace.ScanNames(f.stored, f.prefix(tagNamed, 0), cursor, visit)
	f.Fail(err)
	return next
}

func (f *Forest) decode(record []byte) *node {
	n, ok := decodeNode(record)
	if !ok {
		f.Fail(ErrCorrupt)
	}
	return n
}

// peek returns a link's child without keeping it, so that a long walk holds one path.
func (f *Forest) peek(l *link) *node {
	if l.child != nil {
		return l.child
	}
	record, _, err := f.stored.Get(f.nodeKey(l.id), nil)
	f.Fail(err)
	return f.decode(record)
}

// child is peek, but an operation keeps the node, since it is likely to change it.
func (f *Forest) child(l *link) *node {
	n := f.peek(l)
	if f.tx != nil {
		l.child = n
	}
	return n
}

// writeBelow writes the changed nodes under n, and gives ids to the new ones.
func (f *Forest) writeBelow(n *node) {
	for i := range n.links {
		if l := &n.links[i]; l.child != nil && l.child.dirty {
			f.write(l)
		}
	}
	n.dirty = false
}

func (f *Forest) write(l *link) {
	if f.writeBelow(l.child); l.id == 0 {
		f.countNewRow()
		f.lastID++
		l.id = f.lastID
	}
	f.scratch = l.child.append(f.scratch[:0])
	f.tx.Batch().Set(f.nodeKey(l.id), f.scratch)
}

func (f *Forest) deleteNode(id uint64) {
	if id != 0 {
		f.deleteRow(f.nodeKey(id))
	}
}
