package keyspace

import (
	"feedline/engine/keyspace/pagecache"
)

const (
	// pagedBit marks the ID of rows that are pages: numbered, often edited, and kept by a pagecache.
	pagedBit = 1 << 62
	// pageBudgetDivisor gives pages a third of the keys' memory again.
	pageBudgetDivisor = 3

	// What a meter is charged for a page, whether or not this node has it in memory. Few of those above the leaves are not.
	leafSteps, innerSteps, pageBytesPerStep = 100, 10, 64
)

// NewPages is NewRows for pages.
func (tx *Tx) NewPages() Rows { return Rows{ID: tx.nextVersion() | pagedBit} }

// ArePages reports whether the rows came from NewPages.
func (r Rows) ArePages() bool { return r.ID&pagedBit != 0 }

func (r Rows) owner() uint64 { return r.ID &^ pagedBit }

// AppendPageKey appends the stored key of a page, for a reader.
func (r Rows) AppendPageKey(dst []byte, db int, number uint64) []byte {
	return pagecache.KeyOf(byte(db), r.owner(), number).Append(dst)
}

// PageKey names a page for Pages.
func (tx *Tx) PageKey(db int, rows Rows, number uint64) pagecache.Key {
	return pagecache.KeyOf(tx.totals.Places.Of(byte(db)), rows.owner(), number)
}

// Pages is where an operation reads and edits pages. It reports each that it reads to ChargePage.
func (tx *Tx) Pages() *pagecache.Batch { return tx.unplaced }

// ChargePage counts a page against a script's budget.
func (tx *Tx) ChargePage(bytes int, isLeaf bool) {
	if tx.meter == nil {
		return
	}
	if tx.meter.Steps += innerSteps + bytes/pageBytesPerStep; isLeaf {
		tx.meter.Steps += leafSteps - innerSteps
	}
}
