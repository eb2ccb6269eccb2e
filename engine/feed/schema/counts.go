package schema

import (
	"bytes"
	"math"
	"slices"

	"feedline/engine/feed/record"
)

const spaceCounts = 'K'

// Counts holds each post's counters and prediction. A post with neither has no record.
var Counts countTable

type countTable struct{}

var _ = define(table{spaces: []byte{spaceCounts}})

// The kinds that the server counts itself.
var (
	KindReplies = []byte("replies")
	KindReposts = []byte("reposts")
)

// PostCounts is the record of one post.
type PostCounts struct {
	Prediction float64     // 0 if the app gave none
	Kinds      []KindCount // sorted, and without zeros
}

// KindCount is how many a post has of one kind.
type KindCount struct {
	Kind []byte
	N    int64
}

func (c *PostCounts) find(kind []byte) (int, bool) {
	return slices.BinarySearchFunc(c.Kinds, kind, func(k KindCount, kind []byte) int { return bytes.Compare(k.Kind, kind) })
}

func (c *PostCounts) has(kind []byte) bool {
	_, found := c.find(kind)
	return found
}

// add ignores a decrement of nothing, which is what a deleted post's sweep makes.
func (c *PostCounts) add(kind []byte, delta int64) {
	switch i, found := c.find(kind); {
	case !found && delta > 0:
		c.Kinds = slices.Insert(c.Kinds, i, KindCount{bytes.Clone(kind), delta})
	case found && c.Kinds[i].N+delta > 0:
		c.Kinds[i].N += delta
	case found:
		c.Kinds = slices.Delete(c.Kinds, i, i+1)
	}
}

func countsKey(post uint64) record.Bytes { return record.Key(spaceCounts).U64(post) }

func (c *PostCounts) append(r record.Bytes) record.Bytes {
	r = r.U64(math.Float64bits(c.Prediction)).Uint(uint64(len(c.Kinds)))
	for _, k := range c.Kinds {
		r = r.Text(k.Kind).Int(k.N)
	}
	return r
}

func decodeCounts(d *record.Decoder) PostCounts {
	c := PostCounts{Prediction: math.Float64frombits(d.U64())}
	for range d.Length() {
		c.Kinds = append(c.Kinds, KindCount{d.Text(), d.Int()})
	}
	return c
}

// Get returns a post's counts.
func (countTable) Get(r *Reader, post uint64) (c PostCounts) {
	r.Read(countsKey(post), func(d *record.Decoder) { c = decodeCounts(d) })
	return c
}

// countDrafts is the counts that a commit has looked at, and those that differ from the batch.
type countDrafts struct{ all, dirty map[uint64]*PostCounts }

func (ds *countDrafts) reset() {
	ds.all, ds.dirty = record.RecycleMap(ds.all), record.RecycleMap(ds.dirty)
}

// Draft returns a post's counts for changing.
func (t countTable) Draft(tx *Tx, post uint64) *PostCounts {
	c := tx.counts.all[post]
	if c == nil {
		c = new(t.Get(&tx.Reader, post))
		tx.counts.all[post] = c
	}
	tx.counts.dirty[post] = c
	return c
}

func (countTable) flush(tx *Tx) {
	for post, c := range tx.counts.dirty {
		if c.Prediction == 0 && len(c.Kinds) == 0 {
			tx.delete(countsKey(post))
		} else {
			tx.set(countsKey(post), c.append(tx.value()))
		}
	}
	clear(tx.counts.dirty)
}
