// Package cursor encodes the places that clients hand back to go on reading.
//
// A cursor is URL-safe base64 of a kind and some numbers. It holds no server
// state, and any that a client forges either parses to harmless numbers or is refused.
package cursor

import (
	"encoding/base64"

	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/refusal"
)

// Kind keeps one command's cursor from being taken by another.
type Kind byte

// The kinds.
const (
	gap     Kind = iota + 1 // a gap between entries
	arrival                 // a gap, and how far arrivals had come
	Names                   // the next account id
	Reacted                 // a gap between reactions
	Groups                  // a gap between notification groups
	Rank                    // a frozen order and a place in it
	Thread                  // a reply and its depth
	Top                     // a place in an order of posts, its span, and when it was scored
)

// Limits of a cursor.
const (
	MaxBytes    = 64
	maxRawBytes = MaxBytes * 3 / 4
	// MaxNumber leaves room to add to a forged number without overflow.
	MaxNumber = 1 << 62
)

// ErrInvalid refuses a cursor.
const ErrInvalid = refusal.Error("ERR invalid cursor; pass one from a page of the same kind, unchanged")

// Append adds a cursor to dst.
func Append(dst []byte, kind Kind, numbers ...uint64) []byte {
	var buf [maxRawBytes]byte
	raw := record.Bytes(buf[:0]).Byte(byte(kind))
	for _, n := range numbers {
		raw = raw.Uint(n)
	}
	return base64.RawURLEncoding.AppendEncode(dst, raw)
}

// Parse reads the numbers of a cursor of one kind. A nil cursor leaves them as they are.
func Parse(text []byte, kind Kind, numbers ...*uint64) error {
	if text == nil {
		return nil
	} else if len(text) > MaxBytes {
		return ErrInvalid
	}
	var buf [maxRawBytes]byte
	n, err := base64.RawURLEncoding.Decode(buf[:], text)
	d := record.Decode(buf[:n])
	if err != nil || Kind(d.Byte()) != kind {
		return ErrInvalid
	}
	for _, number := range numbers {
		if *number = d.Uint(); *number >= MaxNumber {
			return ErrInvalid
		}
	}
	if !d.OK() {
		return ErrInvalid
	}
	return nil
}

// Page is a page's `older`, which is only a gap, or its `newer`, from which FCHANGES also works.
type Page struct {
	Gap     schema.Position
	Arrival schema.Position // the holder knows every change up to here
	Saw     uint64          // and may have seen writes up to here, durable or not
	Issued  int64           // 0 for a bare gap
}

// Append adds the cursor to dst.
func (c *Page) Append(dst []byte) []byte {
	if c.Issued == 0 {
		return Append(dst, gap, uint64(c.Gap.Time), c.Gap.Seq)
	}
	return Append(dst, arrival, uint64(c.Gap.Time), c.Gap.Seq,
		uint64(c.Arrival.Time), c.Arrival.Seq, c.Saw-c.Arrival.Seq, uint64(c.Issued))
}

// Parse reads either form. A nil cursor is the top.
func (c *Page) Parse(text []byte) error {
	time, clock, ahead, issued := uint64(schema.Top.Time), uint64(0), uint64(0), uint64(0)
	err := Parse(text, gap, &time, &c.Gap.Seq)
	if err != nil {
		err = Parse(text, arrival, &time, &c.Gap.Seq, &clock, &c.Arrival.Seq, &ahead, &issued)
	}
	c.Gap.Time, c.Arrival.Time, c.Saw, c.Issued = int64(time), int64(clock), c.Arrival.Seq+ahead, int64(issued)
	return err
}
