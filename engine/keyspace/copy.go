package keyspace

import (
	"bytes"
	"encoding/binary"

	"feedline/engine/kv"
	"feedline/engine/refusal"
)

// MaxCopiedRows bounds the rows of a large value that one operation copies, since others wait meanwhile.
const MaxCopiedRows = 16_000

// Copy gives another key a value and its expiry. Its count is 1 if it did.
type Copy struct {
	outcome `op:"1351"`
	From    Name `cbor:"1,keyasint,omitzero"`
	To      Name `cbor:"2,keyasint,omitzero"`
	Replace bool `cbor:"3,keyasint,omitzero"`
	Move    bool `cbor:"4,keyasint,omitzero"` // deletes From
	// MaxBytes is the largest write.
	MaxBytes int64 `cbor:"5,keyasint,omitzero"`
	Quota    Quota `cbor:"6,keyasint,omitzero"`
}

// Sources implements Copier.
func (op *Copy) Sources() []Name { return []Name{op.From} }

// Decide implements Op.
func (op *Copy) Decide(tx *Tx) error {
	if err := tx.Allow(op.Quota, 0, op.To.Key); err != nil {
		return err
	}
	from, to := tx.Entry(op.From), tx.Entry(op.To)
	if from == to {
		return refusal.Error("ERR source and destination objects are the same")
	}
	value := Value(bytes.Clone(tx.Live(from)))
	if value == nil || !op.Replace && tx.Live(to) != nil {
		return nil
	}
	if value.HasRows() {
		rows := value.Rows()
		if rows.Count > MaxCopiedRows || int64(rows.Bytes) > op.MaxBytes {
			return refusal.Errorf("ERR a value that is copied or moved may have at most %d fields or pages and %d bytes, "+
				"and this one has %d and %d", MaxCopiedRows, op.MaxBytes, rows.Count, rows.Bytes)
		}
		copied := tx.NewRows()
		copied.ID |= rows.ID & pagedBit
		tx.copyRows(rows.Prefix(from.DB, 0), copied.Prefix(to.DB, 0), rows.ArePages())
		if tx.service.types.partDue(value) != 0 {
			tx.copyRows(rows.Side().Prefix(from.DB, 0), copied.Side().Prefix(to.DB, 0), false)
		}
		binary.BigEndian.PutUint64(value[headerBytes:], copied.ID)
	}
	tx.recreate(to, value)
	if tx.Result.Count = 1; op.Move {
		tx.Replace(from, nil)
		tx.Notify(GenericEvent, "move_from", from)
		tx.Notify(GenericEvent, "move_to", to)
	} else {
		tx.Notify(GenericEvent, "copy_to", to)
	}
	return nil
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
