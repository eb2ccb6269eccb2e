// Package delta encodes a value as its difference from the one before.
//
// A like adds a few bytes to each of several values of some hundreds, and the differences are a quarter of the bytes.
//
//	delta  = count:1 splice...
//	splice = keep drop length bytes     in uvarints; what follows the last one is kept
package delta

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"
)

const (
	// anchorBytes is how long a match must be to count as the place where two values agree again.
	anchorBytes = 16
	// These bound the search, so that its time is linear in the value's size.
	maxSplices, maxAnchors, anchorStep = 32, 32, 8
)

var errMalformed = errors.New("a stored difference does not fit its value")

// Append appends the delta that turns old into value.
func Append(dst, old, value []byte) []byte {
	count := len(dst)
	for dst = append(dst, 0); ; dst[count]++ {
		keep := commonPrefix(old, value)
		if old, value = old[keep:], value[keep:]; len(old)+len(value) == 0 {
			return dst
		}
		drop, insert := len(old), len(value)
		if dst[count] < maxSplices-1 {
			drop, insert = nextMatch(old, value)
		}
		for drop > 0 && insert > 0 && old[drop-1] == value[insert-1] {
			drop, insert = drop-1, insert-1
		}
		dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(keep)), uint64(drop))
		dst = append(binary.AppendUvarint(dst, uint64(insert)), value[:insert]...)
		old, value = old[drop:], value[insert:]
	}
}

func commonPrefix(a, b []byte) (n int) {
	for size := min(len(a), len(b)); n+8 <= size; n += 8 {
		if differs := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); differs != 0 {
			return n + bits.TrailingZeros64(differs)/8
		}
	}
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// nextMatch returns where the two agree again, or else their ends.
func nextMatch(old, value []byte) (inOld, inValue int) {
	for at := 0; at < maxAnchors*anchorStep && at+anchorBytes <= len(value); at += anchorStep {
		if found := bytes.Index(old, value[at:at+anchorBytes]); found >= 0 {
			return found, at
		}
	}
	return len(old), len(value)
}

// Patcher applies deltas. Its zero value is ready.
type Patcher struct{ value, next []byte }

// Patch returns what a run of deltas makes of a value. The result lasts until the next call.
func (p *Patcher) Patch(value, deltas []byte) (_ []byte, err error) {
	for p.value = append(p.value[:0], value...); len(deltas) > 0; p.value, p.next = p.next, p.value {
		if p.next, deltas, err = apply(p.next[:0], p.value, deltas); err != nil {
			return nil, err
		}
	}
	return p.value, nil
}

// apply appends what the first of a run of deltas makes of old, and returns the other deltas.
func apply(dst, old, deltas []byte) (value, rest []byte, _ error) {
	count, rest := deltas[0], deltas[1:]
	for range count {
		var fields [3]uint64
		for i := range fields {
			n, size := binary.Uvarint(rest)
			if size <= 0 {
				return nil, nil, errMalformed
			}
			fields[i], rest = n, rest[size:]
		}
		keep, drop, insert := fields[0], fields[1], fields[2]
		if keep > uint64(len(old)) || drop > uint64(len(old))-keep || insert > uint64(len(rest)) {
			return nil, nil, errMalformed
		}
		dst = append(append(dst, old[:keep]...), rest[:insert]...)
		old, rest = old[keep+drop:], rest[insert:]
	}
	return append(dst, old...), rest, nil
}
