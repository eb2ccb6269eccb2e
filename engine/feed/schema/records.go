package schema

import (
	"bytes"
	"slices"

	"feedline/engine/feed/record"
	"feedline/engine/kv"
	"feedline/engine/refusal"
	"feedline/engine/rowcache"
)

const (
	spacePosts       = 'P'
	SectionOnlyPosts = 'o' // posts and restricted stubs that are missing from their author's timeline
	stubSuffix       = 'z'
)

// Posts holds the records of posts by sequence number. Package posting changes them, and keeps every index in step.
var Posts postTable

type postTable struct{}

var _ = Define(Table{
	Spaces: []byte{spacePosts},
	Cached: func(key []byte) rowcache.Policy {
		if len(key) == postKeyBytes || key[postKeyBytes] == stubSuffix {
			return rowcache.OnRead
		}
		return rowcache.Never
	},
})

const postKeyBytes = 1 + 8

func PostKey(seq uint64) record.Bytes { return record.Key(spacePosts).U64(seq) }

func BodyKey(seq uint64) record.Bytes { return PostKey(seq).Byte('b') }
func StubKey(seq uint64) record.Bytes { return PostKey(seq).Byte(stubSuffix) }

// Span is the keys of the posts in [from, to).
func (postTable) Span(from, to uint64) kv.Span {
	return kv.Span{Lower: PostKey(from), Upper: PostKey(to)}
}

// PutPost stores a post's record, and its body if that is at hand.
func PutPost(tx *Tx, p *Post) {
	if tx.Set(PostKey(p.Seq), p.Encode(tx.Value())); len(p.Body) > MaxInlineBodyBytes {
		tx.batch.Set(tx.Lend(BodyKey(p.Seq)), p.Body)
	}
}

// Head returns the record at seq, without a body that is stored apart, or nil. The post may be dead but not yet swept.
func (postTable) Head(r *Reader, seq uint64) (p *Post) {
	if seq == 0 || !r.Read(PostKey(seq), func(d *record.Decoder) { p = DecodePost(seq, d) }) {
		return nil
	}
	return p
}

// Remembered returns the record or the stub at seq, or nil.
func (t postTable) Remembered(r *Reader, seq uint64) *Post {
	p := t.Head(r, seq)
	if p == nil && seq != 0 {
		r.Read(StubKey(seq), func(d *record.Decoder) { p = DecodePost(seq, d) })
	}
	return p
}

// Get is Head with the body, if that is local and at most maxBody bytes. It leaves the row cache as it is.
func (postTable) Get(r *Reader, seq uint64, maxBody int) *Post {
	s := r.Scan()
	defer s.Close()
	return GetPost(&s, seq, maxBody)
}

func GetPost(s *record.Scan, seq uint64, maxBody int) (found *Post) {
	scanPosts(s, PostKey(seq), StubKey(seq), maxBody, func(p *Post) bool {
		found = p
		return false
	})
	return found
}

// Each visits the stored posts and stubs from a sequence number on, in order of acceptance.
func (postTable) Each(r *Reader, from uint64, withBodies bool, visit func(*Post) bool) {
	maxBody := 0
	if withBodies {
		maxBody = MaxBodyBytes
	}
	s := r.Scan()
	defer s.Close()
	scanPosts(&s, PostKey(from), record.Key(spacePosts+1), maxBody, visit)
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
			if p = DecodePost(record.Decode(key[1:]).U64(), d); !d.OK() {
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

// Live reports whether a record that was read is of a live post. A repost dies with its original.
func (postTable) Live(r *Reader, p *Post) bool {
	return p != nil && !p.Is(Gone) && !r.State.Killed(&p.Item) && (p.Expires == 0 || r.Now < p.Expires) && (!p.Is(IsRepost) || r.Has(PostKey(p.Target)))
}

// Find returns the live post that has an id, or nil, and what is known of the id.
func (t postTable) Find(r *Reader, id []byte) (*Post, IDUse) {
	use := IDs.Get(r, id)
	if use.Status == IDTaken {
		if p := t.Head(r, use.Seq); t.Live(r, p) {
			return p, use
		}
		use.Status = IDDeleted
	}
	return nil, use
}

// Original returns the live post that has an id or, for a repost, its original.
func (t postTable) Original(r *Reader, id []byte) (*Post, error) {
	p, _ := t.Find(r, id)
	if p != nil && p.Is(IsRepost) {
		p = t.Head(r, p.Target)
	}
	if p == nil {
		return nil, ErrNoPost(id)
	}
	return p, nil
}

// ErrNoPost reads the same for a post that the user may not see.
func ErrNoPost(id []byte) error {
	return refusal.Errorf("NOPOST post %q does not exist, was deleted, or is not for this user to see", id)
}

// Subject is Original for a reaction. Of a plain post it gives only the sequence number, the author and the id.
func (t postTable) Subject(r *Reader, id []byte, p *Post) error {
	if use := IDs.Get(r, id); use.author != 0 {
		if *p = (Post{Item: Item{Position: Position{Seq: use.Seq}, Author: use.author}, ID: id}); !r.State.Killed(&p.Item) {
			return nil
		}
	}
	original, err := t.Original(r, id)
	if err == nil {
		*p = *original
	}
	return err
}

// Using is Find for a write that wants the id for a post, and refuses one that was deleted.
func (t postTable) Using(r *Reader, id []byte) (p *Post, use IDUse, err error) {
	if len(id) > 0 {
		if p, use = t.Find(r, id); use.Status == IDDeleted {
			err = refusal.Errorf("DELETED ID %q was deleted, and an id is used once", id)
		}
	}
	return p, use, err
}
