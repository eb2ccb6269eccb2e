package keyspace

import "bytes"

const (
	// maxArenaBytes is about what a full commit of writes to collections takes.
	maxArenaBytes = 2 << 20
	// maxArenaItemBytes leaves larger items to the collector, whose cost is then small beside that of filling them.
	maxArenaItemBytes = 8 << 10
)

// arena is memory that each commit uses again. It grows to what the commits ask for.
type arena struct {
	block []byte
	asked int
}

// Buffer returns an empty slice with room for size bytes. It is valid until the commit ends, so no Result may hold it.
func (tx *Tx) Buffer(size int) []byte {
	a := &tx.arena
	if size <= maxArenaItemBytes {
		if a.asked += size; a.asked <= len(a.block) {
			return a.block[a.asked-size : a.asked-size : a.asked]
		}
	}
	return make([]byte, 0, size)
}

// Lasting returns part of a value, or a copy if that may lie in a Buffer. A larger part cannot.
func (tx *Tx) Lasting(part []byte) []byte {
	if len(part) > maxArenaItemBytes {
		return part
	}
	return bytes.Clone(part)
}

func (a *arena) reset() {
	if a.asked > len(a.block) && len(a.block) < maxArenaBytes {
		a.block = make([]byte, min(2*a.asked, maxArenaBytes))
	}
	a.asked = 0
}

// NewValue is Type.NewValue in a Buffer.
func (tx *Tx) NewValue(t *Type, expiresAt int64, size int) Value {
	return t.appendHeader(tx.Buffer(headerBytes+size), expiresAt)
}

// LargeValue is NewValue for a value with rows.
func (tx *Tx) LargeValue(t *Type, expiresAt int64, rows Rows, size int) Value {
	return rows.appendTo(tx.NewValue(t, expiresAt, rowsBytes+size))
}
