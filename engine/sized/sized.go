// Package sized encodes byte strings that follow their length as a uvarint.
package sized

import "encoding/binary"

// Append adds one.
func Append(dst, text []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

// Cut returns the first one and what follows it, and reports whether it is whole.
func Cut(b []byte) (text, rest []byte, ok bool) {
	length, n := binary.Uvarint(b)
	if n <= 0 || length > uint64(len(b)-n) {
		return nil, nil, false
	}
	end := n + int(length)
	return b[n:end], b[end:], true
}

// AppendPair adds two.
func AppendPair(dst, first, second []byte) []byte { return Append(Append(dst, first), second) }

// CutPair is Cut for two.
func CutPair(b []byte) (first, second, rest []byte, ok bool) {
	first, rest, _ = Cut(b)
	second, rest, ok = Cut(rest)
	return first, second, rest, ok
}
