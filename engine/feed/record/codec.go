// Package record encodes the keys and values of feeds, and reads them from a store.
//
// It knows no table. Keys use the fixed-width forms, which sort as numbers do,
// and values use varints. Decoding and reading keep their first failure, so that
// callers check once, before they commit or reply.
package record

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
)

// Bytes builds a key or a value. Each method appends.
type Bytes []byte

// keyCapacity holds most keys without growing, such as that of a UUID.
const keyCapacity = 48

// Key starts a key with the byte that names its kind.
func Key(space byte) Bytes { return append(make(Bytes, 0, keyCapacity), space) }

func (r Bytes) Byte(b byte) Bytes   { return append(r, b) }
func (r Bytes) U32(v uint32) Bytes  { return binary.BigEndian.AppendUint32(r, v) }
func (r Bytes) U64(v uint64) Bytes  { return binary.BigEndian.AppendUint64(r, v) }
func (r Bytes) Uint(v uint64) Bytes { return binary.AppendUvarint(r, v) }
func (r Bytes) Int(v int64) Bytes   { return r.Uint(uint64(v)) }
func (r Bytes) ID(v uint32) Bytes   { return r.Uint(uint64(v)) }
func (r Bytes) Raw(b []byte) Bytes  { return append(r, b...) }
func (r Bytes) Text(b []byte) Bytes { return r.Uint(uint64(len(b))).Raw(b) }

func (r Bytes) Bool(b bool) Bytes {
	if b {
		return r.Byte(1)
	}
	return r.Byte(0)
}

// IDs writes ascending ids as differences.
func (r Bytes) IDs(ids []uint32) Bytes {
	r = r.Uint(uint64(len(ids)))
	previous := uint32(0)
	for _, id := range ids {
		r, previous = r.ID(id-previous), id
	}
	return r
}

// Digest stands in a key for text that an erasure must remove. The store copies
// the keys at the ends of its tables into files that no purge can rewrite.
func (r Bytes) Digest(text []byte) Bytes {
	sum := sha256.Sum256(text)
	return r.Raw(sum[:16])
}

// Decoder reads what Bytes wrote. Past the first fault it returns zeros, and OK reports it.
type Decoder struct {
	rest []byte
	bad  bool
}

// Decode starts reading b.
func Decode(b []byte) *Decoder { return &Decoder{rest: b} }

// OK reports whether the bytes held exactly what was read.
func (d *Decoder) OK() bool { return !d.bad && len(d.rest) == 0 }

// Fail marks the input as damaged.
func (d *Decoder) Fail() { d.rest, d.bad = nil, true }

var zeros [8]byte

// fixed takes up to 8 bytes.
func (d *Decoder) fixed(n int) []byte {
	if len(d.rest) < n {
		d.Fail()
		return zeros[:n]
	}
	b := d.rest[:n]
	d.rest = d.rest[n:]
	return b
}

func (d *Decoder) Byte() byte  { return d.fixed(1)[0] }
func (d *Decoder) Bool() bool  { return d.Byte() != 0 }
func (d *Decoder) U32() uint32 { return binary.BigEndian.Uint32(d.fixed(4)) }
func (d *Decoder) U64() uint64 { return binary.BigEndian.Uint64(d.fixed(8)) }
func (d *Decoder) Int() int64  { return int64(d.Uint()) }
func (d *Decoder) ID() uint32  { return uint32(d.Uint()) }

func (d *Decoder) Uint() uint64 {
	v, n := binary.Uvarint(d.rest)
	if n <= 0 {
		d.Fail()
		return 0
	}
	d.rest = d.rest[n:]
	return v
}

// Uints fills dst, several times faster than Uint would if the numbers are small.
func (d *Decoder) Uints(dst []uint64) {
	rest, at := d.rest, 0
	for i := range dst {
		if at < len(rest) && rest[at] < 0x80 {
			dst[i], at = uint64(rest[at]), at+1
		} else if v, n := binary.Uvarint(rest[at:]); n > 0 {
			dst[i], at = v, at+n
		} else {
			clear(dst[i:])
			d.Fail()
			return
		}
	}
	d.rest = rest[at:]
}

// Length reads a count of things that take at least a byte each.
func (d *Decoder) Length() int {
	n := d.Uint()
	if n > uint64(len(d.rest)) {
		d.Fail()
		return 0
	}
	return int(n)
}

// Text returns part of the input, not a copy.
func (d *Decoder) Text() []byte {
	n := d.Length()
	b := d.rest[:n:n]
	d.rest = d.rest[n:]
	return b
}

// Raw returns the rest of the input, not a copy.
func (d *Decoder) Raw() []byte {
	b := d.rest
	d.rest = nil
	return b
}

// IDs appends to dst.
func (d *Decoder) IDs(dst []uint32) []uint32 {
	id, n := uint32(0), d.Length()
	dst = slices.Grow(dst, n)
	for range n {
		id += d.ID()
		dst = append(dst, id)
	}
	return dst
}

// maxRecycled is the largest buffer that is kept between uses.
const maxRecycled = 1024

// Recycle empties a buffer, dropping its references, or gives it up if it is large.
func Recycle[T any](buffer []T) []T {
	if cap(buffer) > maxRecycled {
		return nil
	}
	clear(buffer)
	return buffer[:0]
}

// RecycleMap is Recycle for a map, which may be nil.
func RecycleMap[K comparable, V any](m map[K]V) map[K]V {
	if m == nil || len(m) > maxRecycled {
		return map[K]V{}
	}
	clear(m)
	return m
}
