package engagement

import (
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
)

const spaceCounts = 'K'

// Counts holds each post's counters and prediction, as the header of the list of its reactions.
var Counts countTable

type countTable struct{}

var _ = schema.Define(schema.Table{Spaces: []byte{spaceCounts}, Cached: heads, Filtered: true, Busy: true})

// reactors has a row for each reaction to a post: its sequence number, the user's incarnation and its tag.
var reactors = &shape{space: spaceCounts, rowBytes: 20, maxRows: 16, spill: 16}

// countsOf decodes the header of a post's reactors.
func countsOf(r *schema.Reader, l *list, kinds []schema.KindCount) schema.PostCounts {
	d := record.Decode(l.head.header)
	c := schema.DecodeCounts(d, kinds)
	r.Check(l.prefix(make(record.Bytes, 0, 32)), d)
	return c
}

// Get returns a post's counts.
func (countTable) Get(r *schema.Reader, post uint64) schema.PostCounts {
	return countsOf(r, new(reactors.open(r, schema.Incarnation{}, post)), nil)
}

// Change has a post's counts changed.
func (countTable) Change(tx *schema.Tx, post uint64, change func(*schema.PostCounts)) {
	l := reactors.open(&tx.Reader, schema.Incarnation{}, post)
	tx.Counts = countsOf(&tx.Reader, &l, tx.Counts.Kinds[:0])
	change(&tx.Counts)
	saveCounts(tx, &l, &tx.Counts)
}

func saveCounts(tx *schema.Tx, l *list, c *schema.PostCounts) {
	tx.Header = c.Encode(tx.Header[:0])
	l.save(tx, tx.Header)
	tx.Effects().Recounted = append(tx.Effects().Recounted, l.id)
}

// Clear drops the counts of a post that is being deleted, but for its children, and returns those. It reports whether the post had any reactions or counts.
func (t countTable) Clear(tx *schema.Tx, post uint64) (children int64, had bool) {
	l := reactors.open(&tx.Reader, schema.Incarnation{}, post)
	if children, had = countsOf(&tx.Reader, &l, nil).Children, len(l.head.header)+len(l.head.rows) > 0; had {
		t.Change(tx, post, func(c *schema.PostCounts) { *c = schema.PostCounts{Children: children} })
	}
	return children, had
}
