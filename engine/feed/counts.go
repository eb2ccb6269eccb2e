package feed

import (
	"bytes"
	"math"
	"slices"
)

// The kinds that the server counts itself.
var (
	kindReplies = []byte("replies")
	kindReposts = []byte("reposts")
)

func reservedKind(kind []byte) bool {
	return bytes.Equal(kind, kindReplies) || bytes.Equal(kind, kindReposts)
}

// counts is the stored record of a post's counters and prediction. A post with neither has none.
type counts struct {
	prediction float64 // 0 if the app gave none
	kinds      []kindCount
}

// kindCount lists are sorted by kind and hold no zeros.
type kindCount struct {
	kind []byte
	n    int64
}

func (c *counts) empty() bool { return c.prediction == 0 && len(c.kinds) == 0 }

func (c *counts) find(kind []byte) (int, bool) {
	return slices.BinarySearchFunc(c.kinds, kind, func(k kindCount, kind []byte) int { return bytes.Compare(k.kind, kind) })
}

// reactionKinds is how many of the kinds are not the server's own.
func (c *counts) reactionKinds() int {
	n := len(c.kinds)
	for _, kind := range [][]byte{kindReplies, kindReposts} {
		if _, found := c.find(kind); found {
			n--
		}
	}
	return n
}

// add ignores a decrement of nothing, which is what a deleted post's sweep makes.
func (c *counts) add(kind []byte, delta int64) {
	switch i, found := c.find(kind); {
	case !found && delta > 0:
		c.kinds = slices.Insert(c.kinds, i, kindCount{bytes.Clone(kind), delta})
	case found && c.kinds[i].n+delta > 0:
		c.kinds[i].n += delta
	case found:
		c.kinds = slices.Delete(c.kinds, i, i+1)
	}
}

func (r record) counts(c *counts) record {
	r = r.u64(math.Float64bits(c.prediction)).uint(uint64(len(c.kinds)))
	for _, k := range c.kinds {
		r = r.text(k.kind).int(k.n)
	}
	return r
}

func (d *decoder) counts() counts {
	c := counts{prediction: math.Float64frombits(d.u64())}
	for range d.length() {
		c.kinds = append(c.kinds, kindCount{d.text(), d.int()})
	}
	return c
}

func (f *facts) storedCounts(post uint64) (c counts) {
	f.read(countsKey(post), func(d *decoder) { c = d.counts() })
	return c
}
