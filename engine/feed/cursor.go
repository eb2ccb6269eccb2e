package feed

import (
	"encoding/base64"

	"feedline/engine/refusal"
)

// A cursor is URL-safe base64 of a kind and some numbers.
type cursorKind byte

const (
	cursorGap     cursorKind = iota + 1 // a gap between entries
	cursorArrival                       // a gap, and how far arrivals had come
	cursorNames                         // the next account id
	cursorReacted                       // a gap between reactions
	cursorGroups                        // a gap between notification groups
	cursorRank                          // a frozen order and a place in it
)

const (
	maxCursorBytes    = 64
	maxCursorRawBytes = maxCursorBytes * 3 / 4
	// maxCursorNumber leaves room to add to a forged number without overflow.
	maxCursorNumber = 1 << 62
)

var errCursor = refusal.Error("ERR invalid cursor; pass one that this command returned, unchanged")

func appendCursor(dst []byte, kind cursorKind, numbers ...uint64) []byte {
	var buf [maxCursorRawBytes]byte
	raw := record(buf[:0]).byte(byte(kind))
	for _, n := range numbers {
		raw = raw.uint(n)
	}
	return base64.RawURLEncoding.AppendEncode(dst, raw)
}

func parseCursor(text []byte, kind cursorKind, numbers ...*uint64) error {
	if len(text) > maxCursorBytes {
		return errCursor
	}
	var buf [maxCursorRawBytes]byte
	n, err := base64.RawURLEncoding.Decode(buf[:], text)
	d := decoder{rest: buf[:n]}
	if err != nil || cursorKind(d.byte()) != kind {
		return errCursor
	}
	for _, number := range numbers {
		if *number = d.uint(); *number >= maxCursorNumber {
			return errCursor
		}
	}
	if !d.ok() {
		return errCursor
	}
	return nil
}

// pageCursor is a page's `older`, which is only a gap, or its `newer`, from which FCHANGES also works.
type pageCursor struct {
	gap     position
	arrival position // the holder knows every change up to here
	saw     uint64   // and may have seen writes up to here, durable or not
	issued  int64    // 0 for a bare gap
}

func (c *pageCursor) append(dst []byte) []byte {
	if c.issued == 0 {
		return appendCursor(dst, cursorGap, uint64(c.gap.time), c.gap.seq)
	}
	return appendCursor(dst, cursorArrival, uint64(c.gap.time), c.gap.seq,
		uint64(c.arrival.time), c.arrival.seq, c.saw-c.arrival.seq, uint64(c.issued))
}

func (c *pageCursor) parse(text []byte) error {
	var time, clock, ahead, issued uint64
	err := parseCursor(text, cursorGap, &time, &c.gap.seq)
	if err != nil {
		err = parseCursor(text, cursorArrival, &time, &c.gap.seq, &clock, &c.arrival.seq, &ahead, &issued)
	}
	c.gap.time, c.arrival.time, c.saw, c.issued = int64(time), int64(clock), c.arrival.seq+ahead, int64(issued)
	return err
}
