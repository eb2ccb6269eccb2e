package keyspace

import (
	"encoding/binary"

	"feedline/engine/keyspace/layout"
)

// Value is what a key holds, in its stored form. It is nil for a missing key,
// and one that a Reader has returned is never changed. One that a Tx gives lasts until its commit ends.
//
//	kind:1 version:8 expiry:8 payload                            kind is a Type's, in lower case
//	kind:1 version:8 expiry:8 id:8 count:8 bytes:8 payload       in upper case, for a value with Rows
type Value []byte

const (
	lowerCase   = 'a' - 'A' // the bit of a kind that tells the two forms apart
	headerBytes = layout.HeaderBytes
	rowsBytes   = 24
	// overheadBytes is charged for each key and each named row. It covers a place in memory.
	overheadBytes = 56
)

func (v Value) putExpiry(at int64) { binary.BigEndian.PutUint64(v[9:], uint64(at)) }

func (v Value) version() uint64 { return layout.Version(v) }

// ExpiresAt is the last Unix millisecond in which the key exists, or 0 if it has no expiry.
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

// Size is what the key counts against the limit.
func (v Value) Size(key []byte) uint64 {
	if v == nil {
		return 0
	}
	cost := uint64(overheadBytes + len(key) + len(v))
	if v.HasRows() {
		cost += v.Rows().Bytes
	}
	return cost
}

// Payload is the part of the value that only its type understands.
func (v Value) Payload() []byte {
	switch {
	case v == nil:
		return nil
	case v.HasRows():
		return v[headerBytes+rowsBytes:]
	}
	return v[headerBytes:]
}
