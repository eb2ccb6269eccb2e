package hot

import (
	"bytes"
	"encoding/binary"

	"github.com/tidwall/redcon"

	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
)

// Content is a post encoded as the entry that a client gets, which is the same
// in RESP2 and RESP3, so that serving a plain post is one copy.
//
//	| ends of: id, time (2 bytes each); body, own details, entry (4 each) |
//	| *5 id author time | body | *n own details | edited | TO ids | left-out bytes |
//
// A large body is left out, so that memory can hold the rest. Only a reply
// that sends it reads it, from the store.
type Content []byte

const (
	contentHeaderBytes = 16
	arrayHeaderBytes   = len("*5\r\n")
	// MaxBodyBytes is the largest body that memory holds. It leaves room for a post's names, details and TO feeds.
	MaxBodyBytes = maxCachedBytes - 2<<10
	// contentOverhead is about what encoding adds to a post's names and body.
	contentOverhead = 128
)

// NewContent encodes a post, with its body if that is at most maxBody bytes.
func NewContent(p *schema.Post, maxBody int) Content {
	size := len(p.ID) + len(p.AuthorName) + contentOverhead
	if p.BodyBytes <= maxBody && p.BodyBytes == len(p.Body) {
		size += len(p.Body)
	}
	return encodeContent(make([]byte, 0, size), p, maxBody)
}

func encodeContent(empty []byte, p *schema.Post, maxBody int) []byte {
	var header [contentHeaderBytes]byte
	dst, leftOut := append(empty, header[:]...), 0
	dst = redcon.AppendBulk(redcon.AppendArray(dst, 5), p.ID)
	binary.LittleEndian.PutUint16(header[0:], uint16(len(dst)))
	dst = redcon.AppendInt(redcon.AppendBulk(dst, p.AuthorName), p.Time)
	binary.LittleEndian.PutUint16(header[2:], uint16(len(dst)))
	if p.BodyBytes <= maxBody && p.BodyBytes == len(p.Body) {
		dst = redcon.AppendBulk(dst, p.Body)
	} else {
		leftOut = p.BodyBytes
	}
	binary.LittleEndian.PutUint32(header[4:], uint32(len(dst)))

	details := OwnDetails(&p.Item)
	if p.Edited != 0 {
		details++
	}
	dst = redcon.AppendArray(dst, 2*details)
	if p.Is(schema.IsReply) {
		dst = redcon.AppendBulk(redcon.AppendBulkString(dst, "replyto"), p.TargetID)
	} else if p.Is(schema.IsRepost) {
		dst = redcon.AppendBulk(redcon.AppendBulkString(dst, "repostof"), p.TargetID)
		dst = redcon.AppendBulk(redcon.AppendBulkString(dst, "origin"), p.Detail)
	}
	binary.LittleEndian.PutUint32(header[8:], uint32(len(dst)))
	if p.Edited != 0 {
		dst = redcon.AppendInt(redcon.AppendBulkString(dst, "edited"), p.Edited)
	}
	binary.LittleEndian.PutUint32(header[12:], uint32(len(dst)))
	copy(dst, header[:])
	return record.Bytes(dst).IDs(p.To).Int(int64(leftOut))
}

// OwnDetails is how many of an entry's details never change.
func OwnDetails(it *schema.Item) int {
	switch {
	case it.Is(schema.IsRepost):
		return 2
	case it.Is(schema.IsReply):
		return 1
	}
	return 0
}

func (c Content) end16(at int) int { return int(binary.LittleEndian.Uint16(c[at:])) }
func (c Content) end32(at int) int { return int(binary.LittleEndian.Uint32(c[at:])) }

// These return parts of the entry, in RESP.

func (c Content) Whole() []byte   { return c[contentHeaderBytes:c.end32(12)] }
func (c Content) ID() []byte      { return c[contentHeaderBytes+arrayHeaderBytes : c.end16(0)] }
func (c Content) Head() []byte    { return c[contentHeaderBytes:c.end16(2)] }
func (c Content) Body() []byte    { return c[c.end16(2):c.end32(4)] }
func (c Content) Details() []byte { return c[c.end32(4)+arrayHeaderBytes : c.end32(8)] }
func (c Content) Edited() []byte  { return c[c.end32(8):c.end32(12)] }

// LacksBody reports whether the body was left out.
func (c Content) LacksBody() bool { return c.end16(2) == c.end32(4) }

// BareID is the id without its RESP framing.
func (c Content) BareID() []byte {
	_, line, _ := bytes.Cut(c.ID(), []byte("\n"))
	return line[:len(line)-len("\r\n")]
}

// To appends the post's TO feeds to dst.
func (c Content) To(dst []uint32) []uint32 { return record.Decode(c[c.end32(12):]).IDs(dst) }

// Size is about that of the entry with its body.
func (c Content) Size() int {
	if !c.LacksBody() {
		return len(c)
	}
	d := record.Decode(c[c.end32(12):])
	d.IDs(nil)
	return len(c) + int(d.Int())
}
