package schema

import (
	"bytes"
	"math"
	"slices"

	"feedline/engine/feed/record"
)

const spaceCounts = 'K'

// Counts holds each post's counters and prediction, as the header of the list of its reactions.
var Counts countTable

type countTable struct{}

var _ = define(table{spaces: []byte{spaceCounts}, cached: heads})

// reactors has a row for each reaction to a post: its sequence number, the user's incarnation and its tag.
var reactors = &shape{space: spaceCounts, rowBytes: 20, maxRows: 16, spill: 16}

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

// add ignores a decrement of nothing, which is what a deleted post's sweep makes.
func (c *PostCounts) add(kind []byte, delta int64) {
	switch i, found := c.find(kind); {
	case !found && delta > 0:
		c.Kinds = slices.Insert(c.Kinds, i, KindCount{kind, delta})
	case found && c.Kinds[i].N+delta > 0:
		c.Kinds[i].N += delta
	case found:
		c.Kinds = slices.Delete(c.Kinds, i, i+1)
	}
}

// append writes nothing for a post with neither counts nor a prediction.
func (c *PostCounts) append(r record.Bytes) record.Bytes {
	if c.Prediction == 0 && len(c.Kinds) == 0 && c.Children == 0 {
		return r
	}
	r = r.Uint(math.Float64bits(c.Prediction)).Int(c.Children).Uint(uint64(len(c.Kinds)))
	for _, k := range c.Kinds {
		r = r.Text(k.Kind).Int(k.N)
	}
	return r
}

// decodeCounts appends the kinds to a buffer.
func decodeCounts(d *record.Decoder, kinds []KindCount) PostCounts {
	if d.OK() {
		return PostCounts{Kinds: kinds}
	}
	prediction, children := math.Float64frombits(d.Uint()), d.Int()
	for range d.Length() {
		kinds = append(kinds, KindCount{d.Text(), d.Int()})
	}
	return PostCounts{prediction, kinds, children}
}

// countsOf decodes the header of a post's reactors.
func countsOf(r *Reader, l *list, kinds []KindCount) PostCounts {
	d := record.Decode(l.head.header)
	c := decodeCounts(d, kinds)
	r.Check(l.prefix(make(record.Bytes, 0, 32)), d)
	return c
}

// Get returns a post's counts.
func (countTable) Get(r *Reader, post uint64) PostCounts {
	return countsOf(r, new(reactors.open(r, Incarnation{}, post)), nil)
}

// Change has a post's counts changed.
func (countTable) Change(tx *Tx, post uint64, change func(*PostCounts)) {
	l := reactors.open(&tx.Reader, Incarnation{}, post)
	tx.counts = countsOf(&tx.Reader, &l, tx.counts.Kinds[:0])
	change(&tx.counts)
	saveCounts(tx, &l, &tx.counts)
}

func saveCounts(tx *Tx, l *list, c *PostCounts) {
	tx.header = c.append(tx.header[:0])
	l.save(tx, tx.header)
	tx.effects.Recounted = append(tx.effects.Recounted, l.id)
}
