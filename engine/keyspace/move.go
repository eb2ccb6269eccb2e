package keyspace

import (
	"bytes"
	"encoding/binary"

	"feedline/engine/kv"
)

// MaxCopiedRows bounds the rows of a large value that one operation copies, since others wait meanwhile.
const MaxCopiedRows = 16_000

// Move gives a live key's value to another key of its database, and deletes it. Its rows stay where they are.
func (tx *Tx) Move(from, to *Entry) {
	value := from.ownValue()
	tx.assign(from, nil)
	tx.recreate(to, value)
}

// Copy gives a live key's value to another key too, with rows of its own.
func (tx *Tx) Copy(from, to *Entry) {
	value := Value(bytes.Clone(from.value))
	if value.HasRows() {
		rows, copied := value.Rows(), tx.NewRows()
		copied.ID |= rows.ID & pagedBit
		tx.copyRows(rows.Prefix(from.DB, 0), copied.Prefix(to.DB, 0), rows.ArePages())
		if tx.service.types.partDue(value) != 0 {
			tx.copyRows(rows.Side().Prefix(from.DB, 0), copied.Side().Prefix(to.DB, 0), false)
		}
		binary.BigEndian.PutUint64(value[headerBytes:], copied.ID)
	}
	tx.recreate(to, value)
}

// recreate is Replace for a key that counts as new even if it had a value.
func (tx *Tx) recreate(e *Entry, value Value) {
	if tx.Live(e) != nil {
		tx.Notify(NewKeyEvent, "new", e)
	}
	tx.Replace(e, value)
}

func (tx *Tx) copyRows(from, to []byte, arePages bool) {
	it, err := tx.batch.Scan(from, kv.End(from))
	if err != nil {
		tx.Fail(err)
		return
	}
	for ok := it.First(); ok; ok = it.Next() {
		var value []byte
		if arePages { // a scan gives the page as this node last wrote it back, so a meter must not see that either
			value, _, err = tx.batch.Get(it.Key(), nil)
		} else {
			value, err = it.ValueAndErr()
		}
		tx.Fail(err)
		tx.batch.Set(append(to, it.Key()[len(from):]...), value)
	}
	tx.Fail(it.Close())
}
