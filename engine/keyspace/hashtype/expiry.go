package hashtype

import (
	"bytes"
	"encoding/binary"
	"errors"

	"feedline/engine/keyspace"
	"feedline/engine/kv"
)

// A field with an expiry has two side rows, and its hash's payload ends with the time due:8.
//
//	'n' field         -> time:8
//	't' time:8 field  -> nothing
//
// A field exists through the millisecond of its expiry, as a key does.
const (
	tagByName = 'n'
	tagByTime = 't'
	timeBytes = 8

	// expiryWork is for reading a field and replacing its two side rows.
	expiryWork = 2
)

var errCorrupt = errors.New("a stored expiry of a hash field is malformed")

// reapFields refers to Type through the editor, so naming it in the declaration of Type would be an initialization cycle.
func init() { Type.ReapParts = reapFields }

func dueOf(v keyspace.Value) int64 {
	if len(v.Payload()) == 0 {
		return 0
	}
	return int64(binary.BigEndian.Uint64(v[len(v)-timeBytes:]))
}

func (h Hash) byNameKey(field []byte) []byte {
	return append(append(h.large.Side().Prefix(h.db, len(field)), tagByName), field...)
}

func (h Hash) byTimeKey(at int64, field []byte) []byte {
	prefix := append(h.large.Side().Prefix(h.db, timeBytes+len(field)), tagByTime)
	return append(binary.BigEndian.AppendUint64(prefix, uint64(at)), field...)
}

// ExpiresAt is a field's expiry in Unix milliseconds, or 0 for none.
func (h Hash) ExpiresAt(field []byte) (int64, error) {
	if h.due == 0 {
		return 0, nil
	}
	at, found, err := h.stored.Get(h.byNameKey(field), nil)
	switch {
	case !found:
		return 0, err
	case len(at) != timeBytes:
		return 0, errCorrupt
	}
	return int64(binary.BigEndian.Uint64(at)), nil
}

func (h Hash) anyDue() bool { return h.due != 0 && h.due < h.now }

func (h Hash) hasExpired(field []byte) (bool, error) {
	if !h.anyDue() {
		return false, nil
	}
	at, err := h.ExpiresAt(field)
	return at != 0 && at < h.now, err
}

// scanExpiries visits fields in order of expiry, until visit returns false. Starting at due skips the tombstones of removed ones.
func (h Hash) scanExpiries(visit func(at int64, field []byte) bool) error {
	start := h.byTimeKey(h.due, nil)
	prefix := start[:len(start)-timeBytes]
	it, err := h.stored.Scan(start, kv.End(prefix))
	if err != nil {
		return err
	}
	for ok := it.First(); ok; ok = it.Next() {
		rest := it.Key()[len(prefix):]
		if len(rest) < timeBytes {
			return errors.Join(errCorrupt, it.Close())
		}
		if !visit(int64(binary.BigEndian.Uint64(rest)), rest[timeBytes:]) {
			break
		}
	}
	return it.Close()
}

// LiveLen counts the fields that Scan visits.
func (h Hash) LiveLen() (count int, err error) {
	if count = h.Len(); h.anyDue() {
		err = h.scanExpiries(func(at int64, _ []byte) bool {
			if at < h.now {
				count--
			}
			return at < h.now
		})
	}
	return count, err
}

// setExpiry takes 0 for none, and returns what it was.
func (h *Editor) setExpiry(field []byte, at int64) (was int64) {
	was, err := h.ExpiresAt(field)
	if h.tx.Fail(err); was == at {
		return was
	}
	if !h.isLarge() {
		h.enlarge()
	}
	batch, cost := h.tx.Batch(), keyspace.RowCost(field, field)
	if was != 0 {
		batch.Delete(h.byTimeKey(was, field))
		h.large.Bytes -= cost
	}
	if at == 0 {
		batch.Delete(h.byNameKey(field))
		return was
	}
	batch.Set(h.byNameKey(field), binary.BigEndian.AppendUint64(nil, uint64(at)))
	batch.Set(h.byTimeKey(at, field), nil)
	if h.large.Bytes += cost; h.due == 0 || at < h.due {
		h.due = at
	}
	return was
}

func reapFields(tx *keyspace.Tx, e *keyspace.Entry, limit int) int {
	h, _ := Edit(tx, e.Name) // the keyspace has found a hash
	var expired [][]byte
	var next int64
	tx.Fail(h.scanExpiries(func(at int64, field []byte) bool {
		if at < h.now && len(expired) < limit {
			expired = append(expired, bytes.Clone(field))
		} else {
			next = at
		}
		return next == 0
	}))
	h.now = 0 // so that they are there to be removed
	h.remove(expired)
	h.due = next
	if h.Save(); len(expired) > 0 {
		tx.Notify(keyspace.HashEvent, "hexpired", e)
	}
	return len(expired)
}

// What the commands on expiries reply for a field.
const (
	NoField  = -2
	NoExpiry = -1
	unmet    = 0
	changed  = 1
	deleted  = 2
)

// ExpireFields sets or removes the expiry of fields. A time that has come deletes them.
type ExpireFields struct {
	outcome `op:"1352"`
	Name    keyspace.Name `cbor:"1,keyasint,omitzero"`
	Fields  [][]byte      `cbor:"2,keyasint,omitzero"`
	At      int64         `cbor:"3,keyasint,omitzero"`
	Persist bool          `cbor:"4,keyasint,omitzero"` // in place of At
	// The conditions, as in keyops.Expire.
	IfNone    bool           `cbor:"5,keyasint,omitzero"`
	IfAny     bool           `cbor:"6,keyasint,omitzero"`
	IfLater   bool           `cbor:"7,keyasint,omitzero"`
	IfEarlier bool           `cbor:"8,keyasint,omitzero"`
	Quota     keyspace.Quota `cbor:"9,keyasint,omitzero"`

	codes []int64
}

// Codes says what became of each field, once the operation is applied.
func (op *ExpireFields) Codes() []int64 { return op.codes }

// Cost implements keyspace.Op. The first expiry moves a small hash's fields to rows.
func (op *ExpireFields) Cost() keyspace.Cost {
	return keyspace.Cost{Work: maxSmallFields/8 + expiryWork*len(op.Fields)}
}

// Decide implements keyspace.Op.
func (op *ExpireFields) Decide(tx *keyspace.Tx) error {
	if err := tx.Allow(op.Quota, 0); err != nil {
		return err
	}
	h, err := Edit(tx, op.Name)
	if err != nil {
		return err
	}
	op.codes = make([]int64, len(op.Fields))
	event := ""
	for i, field := range op.Fields {
		switch op.codes[i] = op.decideField(&h, field); {
		case op.codes[i] == deleted:
			event = "hdel"
		case op.codes[i] == changed && op.Persist:
			event = "hpersist"
		case op.codes[i] == changed:
			event = "hexpire"
		}
	}
	if event != "" {
		h.Save()
		tx.Notify(keyspace.HashEvent, event, h.entry)
	}
	return nil
}

func (op *ExpireFields) decideField(h *Editor, field []byte) int64 {
	old, err := h.ExpiresAt(field)
	switch h.tx.Fail(err); {
	case h.Field(field) == nil:
		return NoField
	case op.Persist && old == 0:
		return NoExpiry
	case op.Persist:
		h.setExpiry(field, 0)
	case op.IfNone && old != 0, op.IfAny && old == 0,
		op.IfLater && (old == 0 || op.At <= old), op.IfEarlier && old != 0 && op.At >= old:
		return unmet
	case op.At <= h.tx.Now():
		h.remove([][]byte{field})
		return deleted
	default:
		h.setExpiry(field, op.At)
	}
	return changed
}
