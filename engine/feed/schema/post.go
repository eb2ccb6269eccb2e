package schema

import (
	"bytes"
	"slices"

	"feedline/engine/feed/record"
)

// Post repeats the names that an entry shows, so that a cold read takes one look-up.
type Post struct {
	Item
	generation uint32 // of the author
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

func (p *Post) owner() Incarnation { return Incarnation{p.Author, p.generation} }

// maxInlineBodyBytes is the largest body that lies in its post's record, which likes and replies read and the row cache holds.
const maxInlineBodyBytes = 256

func (p *Post) append(r record.Bytes) record.Bytes {
	it := p.Item
	if p.BodyBytes > maxInlineBodyBytes || p.IsArchived() {
		it.Flags |= BodyApart
	}
	if p.parts() != 0 {
		it.Flags |= hasTags
	}
	r = it.append(r.Int(p.Time)).ID(p.generation).Text(p.ID).Text(p.AuthorName)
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

func decodePost(seq uint64, d *record.Decoder) *Post {
	p := &Post{Item: decodeItem(Position{d.Int(), seq}, d), generation: d.ID(), ID: d.Text(), AuthorName: d.Text()}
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
		} else if p.BodyBytes <= maxInlineBodyBytes {
			d.Fail()
		}
	} else {
		p.Body = d.Raw()
		p.BodyBytes = len(p.Body)
	}
	return p
}

const postKeyBytes = 1 + 8

func postKey(seq uint64) record.Bytes { return record.Key(spacePosts).U64(seq) }
func bodyKey(seq uint64) record.Bytes { return postKey(seq).Byte('b') }

// putPost stores a post's record, and its body if that is at hand.
func putPost(tx *Tx, p *Post) {
	if tx.set(postKey(p.Seq), p.append(tx.value())); len(p.Body) > maxInlineBodyBytes {
		tx.batch.Set(tx.Lend(bodyKey(p.Seq)), p.Body)
	}
}

// Head returns the record at seq, without a body that is stored apart, or nil. The post may be dead but not yet swept.
func (postTable) Head(r *Reader, seq uint64) (p *Post) {
	if seq == 0 || !r.Read(postKey(seq), func(d *record.Decoder) { p = decodePost(seq, d) }) {
		return nil
	}
	return p
}

// Get is Head with the body, if that is local and at most maxBody bytes. It leaves the row cache as it is.
func (postTable) Get(r *Reader, seq uint64, maxBody int) *Post {
	s := r.Scan()
	defer s.Close()
	return getPost(&s, seq, maxBody)
}

func getPost(s *record.Scan, seq uint64, maxBody int) (found *Post) {
	scanPosts(s, postKey(seq), stubKey(seq), maxBody, func(p *Post) bool {
		found = p
		return false
	})
	return found
}

// each visits the stored posts and stubs from a sequence number on, in order of acceptance.
func (postTable) each(r *Reader, from uint64, withBodies bool, visit func(*Post) bool) {
	maxBody := 0
	if withBodies {
		maxBody = MaxBodyBytes
	}
	s := r.Scan()
	defer s.Close()
	scanPosts(&s, postKey(from), record.Key(spacePosts+1), maxBody, visit)
}

// scanPosts reads each record and the body after it as of one moment. visit may keep the post.
func scanPosts(s *record.Scan, lower, upper []byte, maxBody int, visit func(*Post) bool) {
	var p *Post
	s.Each(lower, upper, record.Ascending, func(key []byte, value *record.Decoder) bool {
		if len(key) > postKeyBytes && key[postKeyBytes] != stubSuffix {
			if body := value.Raw(); p == nil || p.Body != nil || p.BodyBytes > maxBody {
				return true
			} else if p.Body = slices.Clone(body); len(body) != p.BodyBytes {
				value.Fail()
			}
		} else {
			d := record.Decode(slices.Clone(value.Raw()))
			if p = decodePost(record.Decode(key[1:]).U64(), d); !d.OK() {
				value.Fail()
			} else if len(p.Body) < p.BodyBytes && p.BodyBytes <= maxBody && !p.IsArchived() {
				return true
			}
		}
		return value.OK() && visit(p)
	})
}

// HasBody reports whether a post's body is the one given.
func (t postTable) HasBody(r *Reader, p *Post, body []byte) bool {
	if p.IsArchived() {
		return p.BodyBytes == len(body) && p.Pointer.Digest == DigestOf(body)
	} else if p.BodyBytes == len(body) && len(p.Body) < p.BodyBytes {
		p = t.Get(r, p.Seq, MaxBodyBytes)
	}
	return p != nil && p.BodyBytes == len(body) && bytes.Equal(p.Body, body)
}
