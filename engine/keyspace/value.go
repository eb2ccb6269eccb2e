package keyspace

import (
	"encoding/binary"

	"feedline/engine/refusal"
)

// ErrWrongType refuses a string command on a hash, or the reverse.
const ErrWrongType = refusal.Error("WRONGTYPE Operation against a key holding the wrong kind of value")

// Value is what a key holds, in its stored form. It is nil for a missing key,
// and is never changed once its commit is over.
//
//	kind:1 version:8 expiry:8 payload
//
//	string        the bytes
//	small hash    (length field length value)..., with uvarint lengths, oldest field first
//	large string  id:8 chunks:8 bytes:8
//	large hash    id:8 fields:8 bytes:8
type Value []byte

const (
	kindString      = 's'
	kindLargeString = 'S'
	kindSmallHash   = 'h'
	kindLargeHash   = 'H'

	headerBytes = 17
	partsBytes  = 24
	// overheadBytes is charged for each key and each field of a large hash. It covers a place in memory.
	overheadBytes = 56
)

// newValue leaves room for size bytes of payload. The commit sets its version.
func newValue(kind byte, expiresAt int64, size int) Value {
	v := make(Value, headerBytes, headerBytes+size)
	v[0] = kind
	v.putExpiry(expiresAt)
	return v
}

func (v Value) putExpiry(at int64) { binary.BigEndian.PutUint64(v[9:], uint64(at)) }

func (v Value) version() uint64 { return binary.BigEndian.Uint64(v[1:]) }

func (v Value) payload() []byte {
	if v == nil {
		return nil
	}
	return v[headerBytes:]
}

func (v Value) is(kind byte) bool { return v != nil && v[0] == kind }

func (v Value) isHash() bool { return v.is(kindSmallHash) || v.is(kindLargeHash) }

func (v Value) inParts() bool { return v.is(kindLargeString) || v.is(kindLargeHash) }

// ExpiresAt is the last Unix millisecond of the key's life, or 0 if it has no expiry.
func (v Value) ExpiresAt() int64 {
	if v == nil {
		return 0
	}
	return int64(binary.BigEndian.Uint64(v[9:]))
}

// at returns nil if the value has expired by now.
func (v Value) at(now int64) Value {
	if at := v.ExpiresAt(); at != 0 && at < now {
		return nil
	}
	return v
}

// Type is "none", "string" or "hash".
func (v Value) Type() string {
	switch {
	case v == nil:
		return "none"
	case v.isHash():
		return "hash"
	}
	return "string"
}

// cost is what the key counts against the limit.
func (v Value) cost(key []byte) uint64 {
	if v == nil {
		return 0
	}
	cost := uint64(overheadBytes + len(key) + len(v))
	if v.inParts() {
		cost += v.parts().bytes
	}
	return cost
}

// check makes the other methods safe on a record from the store.
func (v Value) check() error {
	if len(v) < headerBytes {
		return errCorrupt
	}
	switch rest := v.payload(); {
	case v.is(kindString):
		return nil
	case v.inParts() && len(rest) == partsBytes:
		if p := v.parts(); p.id != 0 && (v.isHash() || p.bytes <= MaxStringBytes) {
			return nil
		}
	case v.is(kindSmallHash):
		for ok := true; ok; _, _, rest, ok = cutPair(rest) {
			if len(rest) == 0 {
				return nil
			}
		}
	}
	return errCorrupt
}

// parts describes fields or chunks that are stored one by one. They go by id, so RENAME leaves them be.
type parts struct{ id, count, bytes uint64 }

func (v Value) parts() parts {
	p := v.payload()
	return parts{binary.BigEndian.Uint64(p), binary.BigEndian.Uint64(p[8:]), binary.BigEndian.Uint64(p[16:])}
}

func (p parts) value(kind byte, expiresAt int64) Value {
	v := newValue(kind, expiresAt, partsBytes)
	for _, n := range [...]uint64{p.id, p.count, p.bytes} {
		v = binary.BigEndian.AppendUint64(v, n)
	}
	return v
}

func appendPair(dst, field, value []byte) []byte {
	dst = append(binary.AppendUvarint(dst, uint64(len(field))), field...)
	return append(binary.AppendUvarint(dst, uint64(len(value))), value...)
}

func cutPair(pairs []byte) (field, value, rest []byte, ok bool) {
	field, rest, _ = cutText(pairs)
	value, rest, ok = cutText(rest)
	return field, value, rest, ok
}

func cutText(b []byte) (text, rest []byte, ok bool) {
	length, n := binary.Uvarint(b)
	if n <= 0 || length > uint64(len(b)-n) {
		return nil, nil, false
	}
	end := n + int(length)
	return b[n:end], b[end:], true
}
