package ranktree

import (
	"encoding/binary"
	"math/bits"

	"feedline/engine/sized"
)

// AppendNumbers appends uvarints.
func AppendNumbers(dst []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		dst = binary.AppendUvarint(dst, n)
	}
	return dst
}

// AppendText appends a text after its length.
func AppendText(dst, text []byte) []byte {
	return sized.Append(dst, text)
}

// Decoder reads what AppendNumbers and AppendText wrote. Once it has failed, it gives zeros.
type Decoder struct {
	Rest   []byte
	failed bool
}

// Number takes a number.
func (d *Decoder) Number() uint64 {
	n, size := binary.Uvarint(d.Rest)
	if size <= 0 {
		d.Rest, d.failed = nil, true
		return 0
	}
	d.Rest = d.Rest[size:]
	return n
}

// Text takes a text, without copying it.
func (d *Decoder) Text() (text []byte) {
	length := d.Number()
	if length > uint64(len(d.Rest)) {
		d.Rest, d.failed = nil, true
		return nil
	}
	text, d.Rest = d.Rest[:length:length], d.Rest[length:]
	return text
}

// Done reports whether all was read, and was well formed.
func (d *Decoder) Done() bool { return !d.failed && len(d.Rest) == 0 }

func numberBytes(n int) int { return (bits.Len(uint(n)|1) + 6) / 7 }
