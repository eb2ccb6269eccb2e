package engagement

import (
	"bytes"

	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/refusal"
)

const spaceKinds = 'D'

// Kinds numbers the kinds of reaction from 1, so that a row of a list has a fixed width.
var Kinds kindTable

type kindTable struct{}

var _ = schema.Define(schema.Table{Spaces: []byte{spaceKinds}, Cached: schema.Always})

// The kinds that the server counts itself.
var (
	KindReplies = []byte("replies")
	KindReposts = []byte("reposts")
	KindQuotes  = []byte("quotes")
)

// Check refuses the kinds that are never stored as reactions. Stored data may have reactions of the kind quotes.
func (kindTable) Check(kind []byte) error {
	if bytes.Equal(kind, KindReplies) || bytes.Equal(kind, KindReposts) {
		return ErrReserved(kind)
	}
	return nil
}

// ErrReserved refuses a reaction of a kind that the server counts itself.
func ErrReserved(kind []byte) error {
	return refusal.Errorf("ERR the kind %q is reserved; the server counts quotes, replies and reposts itself", kind)
}

// Number returns 0 for a kind that has never been given.
func (kindTable) Number(r *schema.Reader, kind []byte) uint32 {
	return uint32(r.Number(record.Key(spaceKinds).Byte('n').Raw(kind)))
}

// Name returns the kind with a number.
func (kindTable) Name(r *schema.Reader, number uint32) (kind []byte) {
	r.Read(record.Key(spaceKinds).Byte('k').U32(number), func(d *record.Decoder) { kind = d.Raw() })
	return kind
}

func (t kindTable) ensure(tx *schema.Tx, kind []byte) uint32 {
	number := t.Number(&tx.Reader, kind)
	if number == 0 {
		number = uint32(tx.Number(record.Key(spaceKinds).Byte('c'))) + 1
		tx.Set(record.Key(spaceKinds).Byte('c'), tx.Value().ID(number))
		tx.Set(record.Key(spaceKinds).Byte('n').Raw(kind), tx.Value().ID(number))
		tx.Set(record.Key(spaceKinds).Byte('k').U32(number), kind)
	}
	return number
}
