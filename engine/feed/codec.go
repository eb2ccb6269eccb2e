package feed

import (
	"encoding/binary"
	"slices"
)

// record builds a key or a value. Keys use the fixed-width forms, which sort as numbers do.
type record []byte

func (r record) byte(b byte) record      { return append(r, b) }
func (r record) u32(v uint32) record     { return binary.BigEndian.AppendUint32(r, v) }
func (r record) u64(v uint64) record     { return binary.BigEndian.AppendUint64(r, v) }
func (r record) uint(v uint64) record    { return binary.AppendUvarint(r, v) }
func (r record) int(v int64) record      { return r.uint(uint64(v)) }
func (r record) id(v uint32) record      { return r.uint(uint64(v)) }
func (r record) raw(b []byte) record     { return append(r, b...) }
func (r record) text(b []byte) record    { return r.uint(uint64(len(b))).raw(b) }
func (r record) life(l life) record      { return r.u32(l.id).u32(l.generation) }
func (r record) place(p position) record { return r.u64(uint64(p.time)).u64(p.seq) }

// ids writes ascending ids as differences.
func (r record) ids(ids []uint32) record {
	r = r.uint(uint64(len(ids)))
	previous := uint32(0)
	for _, id := range ids {
		r, previous = r.id(id-previous), id
	}
	return r
}

// decoder reads what record wrote. Past the first fault it returns zeros, and ok reports it.
type decoder struct {
	rest []byte
	bad  bool
}

func decode(b []byte) *decoder { return &decoder{rest: b} }

// ok reports whether the bytes held exactly what was read.
func (d *decoder) ok() bool { return !d.bad && len(d.rest) == 0 }

func (d *decoder) fail() { d.rest, d.bad = nil, true }

var zeros [8]byte

// fixed takes up to 8 bytes.
func (d *decoder) fixed(n int) []byte {
	if len(d.rest) < n {
		d.fail()
		return zeros[:n]
	}
	b := d.rest[:n]
	d.rest = d.rest[n:]
	return b
}

func (d *decoder) byte() byte      { return d.fixed(1)[0] }
func (d *decoder) u32() uint32     { return binary.BigEndian.Uint32(d.fixed(4)) }
func (d *decoder) u64() uint64     { return binary.BigEndian.Uint64(d.fixed(8)) }
func (d *decoder) int() int64      { return int64(d.uint()) }
func (d *decoder) id() uint32      { return uint32(d.uint()) }
func (d *decoder) life() life      { return life{d.u32(), d.u32()} }
func (d *decoder) place() position { return position{int64(d.u64()), d.u64()} }

func (d *decoder) uint() uint64 {
	v, n := binary.Uvarint(d.rest)
	if n <= 0 {
		d.fail()
		return 0
	}
	d.rest = d.rest[n:]
	return v
}

// length reads a count of things that take at least a byte each.
func (d *decoder) length() int {
	n := d.uint()
	if n > uint64(len(d.rest)) {
		d.fail()
		return 0
	}
	return int(n)
}

// text and raw return part of the input, not a copy.
func (d *decoder) text() []byte {
	n := d.length()
	b := d.rest[:n:n]
	d.rest = d.rest[n:]
	return b
}

func (d *decoder) raw() []byte {
	b := d.rest
	d.rest = nil
	return b
}

// ids appends to dst.
func (d *decoder) ids(dst []uint32) []uint32 {
	id, n := uint32(0), d.length()
	dst = slices.Grow(dst, n)
	for range n {
		id += d.id()
		dst = append(dst, id)
	}
	return dst
}
