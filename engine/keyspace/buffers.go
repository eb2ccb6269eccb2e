package keyspace

import (
	"bytes"

	"feedline/engine/keyspace/arena"
)

// Buffer returns an empty slice with room for size bytes. It is valid until the commit ends, so no Result may hold it.
func (tx *Tx) Buffer(size int) []byte { return tx.arena.Buffer(size) }

// Lasting returns part of a value, or a copy if that may lie in a Buffer. A larger part cannot.
func (tx *Tx) Lasting(part []byte) []byte {
	if len(part) > arena.MaxItemBytes {
		return part
	}
	return bytes.Clone(part)
}

// Scratch is memory of a type's own that lasts for one operation.
type Scratch interface{ Reset() }

// NewValue is Type.NewValue in a Buffer.
func (tx *Tx) NewValue(t *Type, expiresAt int64, size int) Value {
	return t.appendHeader(tx.Buffer(headerBytes+size), expiresAt)
}

// LargeValue is NewValue for a value with rows.
func (tx *Tx) LargeValue(t *Type, expiresAt int64, rows Rows, size int) Value {
	return rows.appendTo(tx.NewValue(t, expiresAt, rowsBytes+size))
}
