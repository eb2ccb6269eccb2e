package keyspace

import (
	"encoding/binary"

	"feedline/engine/keyspace/layout"
	"feedline/engine/keyspace/pagecache"
	"feedline/engine/kv"
)

// maxPointDeletions is the most rows of a value that are deleted one by one.
const maxPointDeletions = 128

// Rows describes what a large value keeps apart from its key, such as fields or chunks.
// Its type writes the rows and keeps the figures true. This package drops the rows with the value.
type Rows struct {
	ID    uint64 // the rows go by it, so RENAME leaves them be; never 0
	Count uint64
	Bytes uint64 // what they count against the limit
}

// NewRows starts the rows of a value.
func (tx *Tx) NewRows() Rows { return Rows{ID: tx.nextVersion()} }

// Side is a second range for the same value, with up to two rows for each of its own. See Type.PartDue.
func (r Rows) Side() Rows { return Rows{ID: r.owner() | 1<<63, Count: 2 * r.Count} }

// HasRows reports whether the value is a large one.
func (v Value) HasRows() bool { return v != nil && v[0]&lowerCase == 0 }

// Rows is for a value that has them.
func (v Value) Rows() Rows {
	p := v[headerBytes:]
	return Rows{binary.BigEndian.Uint64(p), binary.BigEndian.Uint64(p[8:]), binary.BigEndian.Uint64(p[16:])}
}

// LargeValue is NewValue for a value with rows.
func (t *Type) LargeValue(expiresAt int64, rows Rows) Value {
	return rows.appendTo(t.NewValue(expiresAt, rowsBytes))
}

// appendTo makes a value that is only a header a large one.
func (r Rows) appendTo(v Value) Value {
	v[0] &^= lowerCase
	for _, n := range [...]uint64{r.ID, r.Count, r.Bytes} {
		v = binary.BigEndian.AppendUint64(v, n)
	}
	return v
}

// RowCost is what a named row adds to Bytes.
func RowCost(name, value []byte) uint64 { return uint64(overheadBytes + len(name) + len(value)) }

// Prefix starts the stored key of every row, and leaves room for a name of size bytes.
func (r Rows) Prefix(db, size int) []byte {
	if r.ArePages() {
		return pagecache.AppendPrefix(nil, byte(db), r.owner())
	}
	return binary.BigEndian.AppendUint64(layout.AppendPrefix(make([]byte, 0, size+24), db, layout.TagRow), r.ID)
}

// NumberedKey is the stored key of a row that goes by a number below 1<<48, in that order.
func (r Rows) NumberedKey(db int, number uint64) []byte {
	return layout.AppendPosition(r.Prefix(db, 0), number)
}

// NamedKey is the stored key of a row that goes by a name.
func (r Rows) NamedKey(db int, name []byte) []byte {
	return layout.AppendName(r.Prefix(db, len(name)), name)
}

// ScanNamed visits named rows as Reader.Scan does keys.
func (r Rows) ScanNamed(stored kv.Reader, db int, cursor uint64, visit func(name, value []byte) bool) (next uint64, err error) {
	return layout.ScanNames(stored, r.Prefix(db, 0), cursor, visit)
}

// dropRows removes a large value's rows in bounded time. A few go one by one,
// because each range deletion slows the store's reads until it is compacted.
func (tx *Tx) dropRows(db int, large Rows) {
	prefix := large.Prefix(db, 0)
	if large.Count > maxPointDeletions {
		tx.batch.DeleteRange(prefix, kv.End(prefix))
		if large.ArePages() {
			tx.unplaced.DropOwner(large.owner())
		}
		return
	}
	it, err := tx.batch.Scan(prefix, kv.End(prefix))
	if err != nil {
		tx.Fail(err)
		return
	}
	for ok, left := it.First(), large.Count; ok; ok = left > 0 && it.Next() {
		tx.batch.Delete(it.Key())
		left--
	}
	tx.Fail(it.Close())
}
