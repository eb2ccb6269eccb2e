// Package encoded is a post's content and its counts in the form that clients are sent, so that a page
// is mostly copied. Neither changes once it is made, so any goroutine may read them without a lock.
package encoded

import (
	"encoding/binary"

	"github.com/tidwall/redcon"

	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
)

// Content is a post encoded as the entry that a client gets, which is the same
// in RESP2 and RESP3, so that serving a plain post is one copy.
//
//	| ends of: id, time (2 bytes each); body, own details, edited, entry (4 each) | how many tag details |
//	| *5 id author time | body | *n own details | edited | tag details | left-out bytes | TO ids | other tags |
//
// A large body is left out, so that memory can hold the rest. Only a reply
// that sends it reads it, from the store.
type Content []byte

const (
	contentHeaderBytes = 21
	arrayHeaderBytes   = len("*5\r\n")
	// contentOverhead is about what encoding adds to a post's names and body.
	contentOverhead = 128
)

// NewContent encodes a post, with its body if that is at most maxBody bytes.
func NewContent(p *schema.Post, maxBody int) Content {
	size := len(p.ID) + len(p.AuthorName) + contentOverhead
	if p.BodyBytes <= maxBody && p.BodyBytes == len(p.Body) {
		size += len(p.Body)
	}
	return AppendContent(make([]byte, 0, size), p, maxBody)
}

// AppendContent is NewContent in the memory of an empty slice.
func AppendContent(empty []byte, p *schema.Post, maxBody int) []byte {
	var header [contentHeaderBytes]byte
	dst, leftOut := empty, 0
	dst = append(dst, header[:]...)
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
	for _, flags := range [...]schema.Flags{schema.IsQuote, schema.Restricted, schema.HasLabels, schema.Expiring} {
		if p.Is(flags) && !p.Is(schema.IsRepost) {
			header[20]++
		}
	}
	dst = redcon.AppendArray(dst, 2*(details+int(header[20])))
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
	if header[20] > 0 {
		dst = appendTagDetails(dst, p)
	}
	binary.LittleEndian.PutUint32(header[16:], uint32(len(dst)))
	copy(dst, header[:])
	return p.Append(record.Bytes(dst).Int(int64(leftOut)).IDs(p.To))
}

func appendTagDetails(dst []byte, p *schema.Post) []byte {
	if p.Is(schema.IsQuote) {
		dst = redcon.AppendBulk(redcon.AppendBulkString(dst, "quoteof"), p.QuoteID)
	}
	if p.Is(schema.Restricted) {
		dst = redcon.AppendBulkString(redcon.AppendBulkString(dst, "audience"), p.Audience())
	}
	if p.Is(schema.HasLabels) {
		dst = redcon.AppendArray(redcon.AppendBulkString(dst, "labels"), len(p.Labels))
		for _, label := range p.Labels {
			dst = redcon.AppendBulk(dst, label)
		}
	}
	if p.Is(schema.Expiring) {
		dst = redcon.AppendInt(redcon.AppendBulkString(dst, "expires"), p.Expires)
	}
	return dst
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

func (c Content) header() *[contentHeaderBytes]byte { return (*[contentHeaderBytes]byte)(c) }
func (c Content) end16(at int) int                  { return int(binary.LittleEndian.Uint16(c.header()[at:])) }
func (c Content) end32(at int) int                  { return int(binary.LittleEndian.Uint32(c.header()[at:])) }

// These return parts of the entry, in RESP.

func (c Content) Whole() []byte   { return c[contentHeaderBytes:c.end32(16)] }
func (c Content) ID() []byte      { return c[contentHeaderBytes+arrayHeaderBytes : c.end16(0)] }
func (c Content) Head() []byte    { return c[contentHeaderBytes:c.end16(2)] }
func (c Content) Body() []byte    { return c[c.end16(2):c.end32(4)] }
func (c Content) Text() []byte    { return c[contentHeaderBytes:c.end32(4)] } // the head and the body
func (c Content) Details() []byte { return afterLine(c[c.end32(4):c.end32(8)]) }
func (c Content) Edited() []byte  { return c[c.end32(8):c.end32(12)] }

// HasDetails reports whether it has any.
func (c Content) HasDetails() bool { return c.end32(16)-c.end32(4) > len("*0\r\n") }

// LacksBody reports whether the body was left out.
func (c Content) LacksBody() bool { return c.end16(2) == c.end32(4) }

// TagDetails returns the details that follow those of one reply, and how many they are.
func (c Content) TagDetails() ([]byte, int) { return c[c.end32(12):c.end32(16)], int(c[20]) }

func afterLine(resp []byte) []byte {
	for i, b := range resp {
		if b == '\n' {
			return resp[i+1:]
		}
	}
	return nil
}

// bulk returns the string that some RESP starts with.
func bulk(resp []byte) []byte {
	n, rest := lineNumber(resp)
	return rest[:n]
}

// These return parts of the entry without their RESP framing.

func (c Content) BareID() []byte     { return bulk(c.ID()) }
func (c Content) BareAuthor() []byte { return bulk(c[c.end16(0):]) }
func (c Content) BareBody() []byte   { return bulk(c.Body()) }

// TargetID is the id of a reply's parent or a repost's original, or nil.
func (c Content) TargetID() []byte {
	if details := c.Details(); len(details) > 0 {
		return bulk(afterLine(afterLine(details)))
	}
	return nil
}

// Tags decodes the post's into t, whose memory it reuses.
func (c Content) Tags(t *schema.Tags) {
	d := record.Decode(c[c.end32(16):])
	d.Int()
	t.To = d.IDs(t.To[:0])
	t.Decode(d)
}

// Size is about that of the entry with its body.
func (c Content) Size() int {
	if !c.LacksBody() {
		return len(c)
	}
	return len(c) + int(record.Decode(c[c.end32(16):]).Int())
}
