package encoded

import (
	"cmp"
	"encoding/binary"
	"math"

	"github.com/tidwall/redcon"

	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
)

// Tally is a post's counts, ready for ranking and for the wire.
//
//	| sum of the counts (8 bytes) | the prediction, or 1 (8) | *n kind count ... |
type Tally []byte

// AppendTally encodes counts.
func AppendTally(dst []byte, c *schema.PostCounts) Tally {
	dst = redcon.AppendArray(record.Bytes(dst).U64(c.Sum()).U64(math.Float64bits(cmp.Or(c.Prediction, 1))), 2*len(c.Kinds))
	for _, k := range c.Kinds {
		dst = redcon.AppendInt(redcon.AppendBulk(dst, k.Kind), k.N)
	}
	return dst
}

func (t Tally) Sum() uint64         { return binary.BigEndian.Uint64(t) }
func (t Tally) Prediction() float64 { return math.Float64frombits(binary.BigEndian.Uint64(t[8:])) }
func (t Tally) Array() []byte       { return t[16:] }

// Of returns the count of one kind.
func (t Tally) Of(kind string) int {
	for rest := afterLine(t.Array()); len(rest) > 0; {
		length, name := lineNumber(rest)
		count, next := lineNumber(name[length+len("\r\n"):])
		if string(name[:length]) == kind {
			return count
		}
		rest = next
	}
	return 0
}

// lineNumber reads a RESP line that is a type and a number of 0 or more.
func lineNumber(resp []byte) (n int, rest []byte) {
	i := 1
	for ; resp[i] != '\r'; i++ {
		n = 10*n + int(resp[i]-'0')
	}
	return n, resp[i+len("\r\n"):]
}
