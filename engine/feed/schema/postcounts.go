package schema

import (
	"bytes"
	"math"
	"slices"

	"feedline/engine/feed/record"
)

// PostCounts is the record of one post.
type PostCounts struct {
	Prediction float64     // 0 if the app gave none
	Kinds      []KindCount // sorted, and without zeros
	Children   int64       // all its replies and their stubs, whatever their audience, even once it is deleted
}

// KindCount is how many a post has of one kind.
type KindCount struct {
	Kind []byte
	N    int64
}

func (c *PostCounts) find(kind []byte) (int, bool) {
	return slices.BinarySearchFunc(c.Kinds, kind, func(k KindCount, kind []byte) int { return bytes.Compare(k.Kind, kind) })
}

// Of returns the count of one kind.
func (c *PostCounts) Of(kind []byte) int64 {
	if i, found := c.find(kind); found {
		return c.Kinds[i].N
	}
	return 0
}

// Sum adds up the counts of all kinds.
func (c *PostCounts) Sum() (sum uint64) {
	for _, k := range c.Kinds {
		sum += uint64(k.N)
	}
	return sum
}

// Add ignores a decrement of nothing, which is what a deleted post's sweep makes.
func (c *PostCounts) Add(kind []byte, delta int64) {
	switch i, found := c.find(kind); {
	case !found && delta > 0:
		c.Kinds = slices.Insert(c.Kinds, i, KindCount{kind, delta})
	case found && c.Kinds[i].N+delta > 0:
		c.Kinds[i].N += delta
	case found:
		c.Kinds = slices.Delete(c.Kinds, i, i+1)
	}
}

// Encode writes nothing for a post with neither counts nor a prediction.
func (c *PostCounts) Encode(r record.Bytes) record.Bytes {
	if c.Prediction == 0 && len(c.Kinds) == 0 && c.Children == 0 {
		return r
	}
	r = r.Uint(math.Float64bits(c.Prediction)).Int(c.Children).Uint(uint64(len(c.Kinds)))
	for _, k := range c.Kinds {
		r = r.Text(k.Kind).Int(k.N)
	}
	return r
}

// DecodeCounts appends the kinds to a buffer.
func DecodeCounts(d *record.Decoder, kinds []KindCount) PostCounts {
	if d.OK() {
		return PostCounts{Kinds: kinds}
	}
	prediction, children := math.Float64frombits(d.Uint()), d.Int()
	for range d.Length() {
		kinds = append(kinds, KindCount{d.Text(), d.Int()})
	}
	return PostCounts{prediction, kinds, children}
}
