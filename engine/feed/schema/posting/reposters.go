package posting

import (
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/kv"
)

const spaceReposters = 'Y'

// Reposters holds, by post and account, where each live repost lies.
var Reposters reposterTable

type reposterTable struct{}

var _ = schema.Define(schema.Table{Spaces: []byte{spaceReposters}, Cached: schema.OnRead})

func reposterKey(post uint64, user schema.Incarnation) record.Bytes {
	return user.Append(record.Key(spaceReposters).U64(post))
}

func appendReposter(r record.Bytes, it *schema.Item) record.Bytes {
	if r = it.Position.Encode(r); it.Is(schema.TakenDown) {
		r = r.Bool(true)
	}
	return r
}

// Each visits a post's reposts that are not taken down, by ascending author, from one on.
func (reposterTable) Each(s *record.Scan, post uint64, from uint32, visit func(author uint32, at schema.Position) bool) {
	prefix := record.Key(spaceReposters).U64(post)
	s.Each(prefix.U32(from), kv.End(prefix), record.Ascending, func(key []byte, d *record.Decoder) bool {
		at, takenDown := schema.DecodePosition(d), len(d.Raw()) > 0
		return takenDown || visit(record.Decode(key[len(prefix):]).U32(), at)
	})
}

// Get returns a user's live repost of a post, or nil.
func (reposterTable) Get(r *schema.Reader, user schema.Incarnation, post uint64) *schema.Post {
	var at schema.Position
	if !r.Read(reposterKey(post, user), func(d *record.Decoder) { at, _ = schema.DecodePosition(d), d.Raw() }) {
		return nil
	}
	return schema.Posts.Head(r, at.Seq)
}
