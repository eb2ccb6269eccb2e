package schema

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"feedline/engine/feed/record"
)

// Post repeats the names that an entry shows, so that a cold read takes one look-up.
type Post struct {
	Item
	Generation uint32 // of the author
	ID         []byte
	AuthorName []byte
	TargetID   []byte
	// Detail is a repost's origin, or the id that a reply's REPLYTO gave, which may be a repost's.
	Detail []byte
	Tags
	Edited int64
	// Body is nil if it is stored apart or archived, and has not been read. BodyBytes is its length either way.
	Body      []byte
	BodyBytes int
	Pointer   Pointer
}

func (p *Post) Owner() Incarnation { return Incarnation{p.Author, p.Generation} }

// MaxInlineBodyBytes is the largest body that lies in its post's record, which likes and replies read and the row cache holds.
const MaxInlineBodyBytes = 256

func (p *Post) Encode(r record.Bytes) record.Bytes {
	it := p.Item
	if p.BodyBytes > MaxInlineBodyBytes || p.IsArchived() {
		it.Flags |= BodyApart
	}
	if p.Parts() != 0 {
		it.Flags |= hasTags
	}
	r = it.Encode(r.Int(p.Time)).ID(p.Generation).Text(p.ID).Text(p.AuthorName)
	if p.Is(IsReply | IsRepost) {
		r = r.Text(p.TargetID).Text(p.Detail)
	}
	if r = r.IDs(p.To).Int(p.Edited); it.Is(hasTags) {
		r = p.Append(r)
	}
	if p.IsArchived() {
		return r.Int(int64(p.BodyBytes)).Uint(p.Pointer.Segment).U64(p.Pointer.Digest)
	} else if it.Is(BodyApart) {
		return r.Int(int64(p.BodyBytes))
	}
	return r.Raw(p.Body)
}

func DecodePost(seq uint64, d *record.Decoder) *Post {
	p := &Post{Item: DecodeItem(Position{d.Int(), seq}, d), Generation: d.ID(), ID: d.Text(), AuthorName: d.Text()}
	if p.Is(IsReply | IsRepost) {
		p.TargetID, p.Detail = d.Text(), d.Text()
	}
	if p.To, p.Edited = d.IDs(nil), d.Int(); p.Is(hasTags) {
		p.Flags &^= hasTags
		p.Decode(d)
	}
	if p.Is(BodyApart) {
		if p.Flags, p.BodyBytes = p.Flags&^BodyApart, int(d.ID()); !d.OK() {
			p.Pointer = Pointer{d.Uint(), d.U64()}
		} else if p.BodyBytes <= MaxInlineBodyBytes {
			d.Fail()
		}
	} else {
		p.Body = d.Raw()
		p.BodyBytes = len(p.Body)
	}
	return p
}

// Pointer stands in a post's record for a body that is in the archive. It is zero for any other.
type Pointer struct {
	Segment uint64 `cbor:"1,keyasint,omitzero"`
	Digest  uint64 `cbor:"2,keyasint,omitzero"`
}

// IsArchived reports whether the post's body is in the archive.
func (p *Post) IsArchived() bool { return p.Pointer.Segment != 0 }

// DigestOf is the start of a body's SHA-256. It is only ever compared with those of the same post's other bodies.
func DigestOf(body []byte) uint64 {
	sum := sha256.Sum256(body)
	return binary.BigEndian.Uint64(sum[:])
}

// AuthorLasts reports whether the author has not been erased since the post.
func (p *Post) AuthorLasts(r *Reader) bool {
	return Marks.ErasedAt(r, p.Author) < p.Seq && (!p.Is(Gone) || p.Grants(r, p.Seq, p.Author))
}

func (p *Post) Stub() *Post {
	stub := &Post{Item: p.Item, Generation: p.Generation, ID: p.ID, TargetID: p.TargetID, Tags: p.Textless()}
	stub.Flags |= Gone
	return stub
}

// ReplyTo makes a post by an author, who is 0 if they are new, a reply to a parent.
func (p *Post) ReplyTo(parent *Post, author uint32) {
	p.Flags = p.Flags&^SelfReply | IsReply
	p.Target, p.TargetID, p.Other, p.Root = parent.Seq, parent.ID, parent.Author, parent.Thread(parent.ID)
	if parent.Author == author && author != 0 && parent.Is(IsReply) && parent.Other != author {
		p.Flags, p.Other = p.Flags|SelfReply, parent.Other
	}
}

// Inherit keeps a reply to its parent's audience, unless that is the public.
func (p *Post) Inherit(r *Reader, parent *Post) {
	if !parent.Is(Restricted) {
		return
	}
	if p.Flags, p.Setter = p.Flags|Inherits, parent.Seq; parent.Is(Inherits) {
		between := slices.DeleteFunc(append(slices.Clone(parent.Between), parent.Author), func(id uint32) bool { return Marks.ErasedAt(r, id) > parent.Seq })
		p.Setter, p.Between = parent.Setter, SortedSet(between)
	}
}
