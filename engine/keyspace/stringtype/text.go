// Package stringtype is Redis's strings.
//
// A string is the payload of its value, or else numbered rows of chunkBytes each,
// so that changing part of a long one costs only that part. A chunk, or the end
// of one, that was never written reads as zeros.
package stringtype

import (
	"strconv"

	"feedline/engine/keyspace"
	"feedline/engine/kv"
)

const (
	// maxWholeBytes is the longest string kept in one value, and so bounds what RENAME or EXPIRE rewrites.
	maxWholeBytes = 1 << 20
	// chunkBytes is the unit of a longer string, and of one that APPEND or SETRANGE has taken past this size.
	chunkBytes = 16 << 10
)

// Type describes strings to the keyspace.
var Type = &keyspace.Type{Name: "string", Kind: 's', Encoding: encoding, Valid: func(v keyspace.Value) bool {
	return !v.HasRows() || len(v.Payload()) == 0 && v.Rows().Bytes <= keyspace.MaxStringBytes
}}

// maxEmbeddedBytes is the longest string that Redis calls embstr.
const maxEmbeddedBytes = 44

func encoding(v keyspace.Value) string {
	if v.HasRows() || len(v.Payload()) > maxEmbeddedBytes {
		return "raw"
	}
	if n, err := strconv.ParseInt(string(v.Payload()), 10, 64); err == nil && strconv.FormatInt(n, 10) == string(v.Payload()) {
		return "int"
	}
	return "embstr"
}

// Text reads a string. That of a missing key is empty.
type Text struct {
	value  keyspace.Value
	db     int
	stored kv.Reader
}

// Open reads a value whose rows, if it has any, are in stored.
func Open(db int, value keyspace.Value, stored kv.Reader) (Text, error) {
	if err := Type.Expect(value); err != nil {
		return Text{}, err
	}
	return Text{value, db, stored}, nil
}

// Read calls read with a key's string, holding no lock.
func Read(r keyspace.Reader, db int, key []byte, now int64, read func(Text) error) error {
	return r.Open(db, key, now, func(value keyspace.Value, stored kv.Reader) error {
		t, err := Open(db, value, stored)
		if err != nil {
			return err
		}
		return read(t)
	})
}

// ReadEach visits the strings of keys in order, holding no lock, until visit returns false. Another type counts as missing.
func ReadEach(r keyspace.Reader, db int, keys [][]byte, now int64, visit func(Text) bool) error {
	return r.OpenEach(db, keys, now, func(value keyspace.Value, stored kv.Reader) bool {
		t, _ := Open(db, value, stored)
		return visit(t)
	})
}

// Len is the length of a key's string, or 0. It counts as neither a use nor a look-up.
func Len(r keyspace.Reader, db int, key []byte) (int, error) {
	value, err := r.Inspect(db, key)
	t, _ := Open(db, value, nil)
	return t.Len(), err
}

// Missing reports whether the key has no string.
func (t Text) Missing() bool { return t.value == nil }

// Len is the string's length.
func (t Text) Len() int {
	if t.value.HasRows() {
		return int(t.value.Rows().Bytes)
	}
	return len(t.value.Payload())
}

// HeldBytes is how much of the string is in memory. A long one is read from the store as it is asked for.
func (t Text) HeldBytes() int { return len(t.value) }

// Bytes returns the whole string, which is nil only for a missing key. It must not be changed.
func (t Text) Bytes() ([]byte, error) { return t.Slice(0, t.Len()) }

// Slice returns the bytes in [from, to), which must lie within the string.
func (t Text) Slice(from, to int) ([]byte, error) {
	if !t.value.HasRows() {
		return t.value.Payload()[from:to], nil
	}
	text := make([]byte, to-from)
	var chunk []byte
	for start := from - from%chunkBytes; start < to; start += chunkBytes {
		var err error
		if chunk, _, err = t.stored.Get(t.value.Rows().NumberedKey(t.db, uint64(start/chunkBytes)), chunk[:0]); err != nil {
			return nil, err
		}
		// What was never written stays zero.
		copy(text[max(start-from, 0):], chunk[min(max(from-start, 0), len(chunk)):])
	}
	return text, nil
}

func openText(tx *keyspace.Tx, e *keyspace.Entry) (Text, error) {
	return Open(e.DB, tx.Live(e), tx.Batch())
}

// Get returns up to limit bytes of the entry's string, or nil if it is missing.
func Get(tx *keyspace.Tx, e *keyspace.Entry, limit int) ([]byte, error) {
	t, err := openText(tx, e)
	text, failure := t.Slice(0, min(t.Len(), limit))
	tx.Fail(failure)
	return text, err
}

// Put gives the entry a string.
func Put(tx *keyspace.Tx, e *keyspace.Entry, text []byte, expiresAt int64) {
	if len(text) <= maxWholeBytes {
		tx.Replace(e, append(tx.NewValue(Type, expiresAt, len(text)), text...))
		return
	}
	chunks := tx.NewRows()
	writeChunks(tx, e.DB, &chunks, 0, text)
	tx.Replace(e, Type.LargeValue(expiresAt, chunks))
}

// splice writes text at offset, after which the string is size bytes long.
func splice(tx *keyspace.Tx, e *keyspace.Entry, offset int, text []byte, size int) {
	old := tx.Live(e)
	if size <= chunkBytes {
		value := append(Type.NewValue(old.ExpiresAt(), size), make([]byte, size)...)
		copy(value.Payload(), old.Payload())
		copy(value.Payload()[offset:], text)
		tx.Replace(e, value)
		return
	}
	var chunks keyspace.Rows
	if old.HasRows() {
		chunks = old.Rows()
	} else {
		chunks = tx.NewRows()
		writeChunks(tx, e.DB, &chunks, 0, old.Payload())
	}
	writeChunks(tx, e.DB, &chunks, offset, text)
	tx.Replace(e, Type.LargeValue(old.ExpiresAt(), chunks))
}

func writeChunks(tx *keyspace.Tx, db int, chunks *keyspace.Rows, offset int, text []byte) {
	for len(text) > 0 {
		key, within := chunks.NumberedKey(db, uint64(offset/chunkBytes)), offset%chunkBytes
		n := min(len(text), chunkBytes-within)
		chunk := text[:n]
		if n < chunkBytes {
			old, _, err := tx.Batch().Get(key, nil)
			tx.Fail(err)
			chunk = make([]byte, max(len(old), within+n))
			copy(chunk, old)
			copy(chunk[within:], text[:n])
		}
		tx.Batch().Set(key, chunk)
		offset, text = offset+n, text[n:]
	}
	chunks.Bytes = max(chunks.Bytes, uint64(offset))
	chunks.Count = (chunks.Bytes + chunkBytes - 1) / chunkBytes
}

// returnString makes the entry's string the result's text. One that is withheld is not read.
func returnString(tx *keyspace.Tx, e *keyspace.Entry) error {
	t, err := openText(tx, e)
	if err == nil && tx.MayReturn(t.Len()) {
		var text []byte
		text, err = Get(tx, e, t.Len())
		tx.Result.Text = tx.Lasting(text)
	}
	return err
}
