package hot

import (
	"bytes"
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

// noCounts stands in a row for the tally of a post that has none.
const noCounts arenaRef = 1

const minTallyChunks = 16

var emptyTally = AppendTally(nil, &schema.PostCounts{})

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

func (m *memory) tallyOf(r *row) Tally {
	if r.counts == noCounts {
		return emptyTally
	}
	return m.tallies.get(r.counts)
}

func (m *memory) keepTally(r *row, t Tally) {
	r.counts, r.engagement = noCounts, 0
	if !bytes.Equal(t, emptyTally) {
		r.counts = m.keep(&m.tallies, t)
	}
	// Each like leaves a dead tally behind, so they must not wait for memory to fill.
	if len(m.tallies.chunks) > minTallyChunks+len(m.posts.slabs) {
		m.dropChunk(&m.tallies)
	}
	if t.Prediction() == 1 && t.Sum() < math.MaxUint32 {
		r.engagement = uint32(1 + t.Sum())
	}
}

// Tally returns a post's counts, or nil if memory does not hold them.
func (v View) Tally(seq uint64, hint schema.Handle) Tally {
	v.stripe.RLock()
	defer v.stripe.RUnlock()
	if r := v.m.posts.find(seq, hint); r != nil {
		return v.m.tallyOf(r)
	}
	return nil
}

// KeepTally caches counts that were read as of a state.
func (v View) KeepTally(asOf *schema.State, seq uint64, hint schema.Handle, t Tally) {
	m := v.m
	m.exclusive(func() {
		if r := m.posts.find(seq, hint); r != nil && !m.stamps.after(stampCounts, seq, asOf.Seq) {
			m.keepTally(r, t)
		}
	})
}
