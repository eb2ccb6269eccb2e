package schema

import (
	"feedline/engine/feed/record"
	"feedline/engine/kv"
)

const spaceReposters = 'Y'

// Reposters holds, by post and account, where each live repost lies.
var Reposters reposterTable

type reposterTable struct{}

var _ = define(table{spaces: []byte{spaceReposters}, cached: onRead})

func reposterKey(post uint64, user Incarnation) record.Bytes {
	return user.append(record.Key(spaceReposters).U64(post))
}

// Each visits a post's reposts by ascending author, from one on.
func (reposterTable) Each(s *record.Scan, post uint64, from uint32, visit func(author uint32, at Position) bool) {
	prefix := record.Key(spaceReposters).U64(post)
	s.Each(prefix.U32(from), kv.End(prefix), record.Ascending, func(key []byte, d *record.Decoder) bool {
		return visit(record.Decode(key[len(prefix):]).U32(), decodePosition(d))
	})
}

// Get returns a user's live repost of a post, or nil.
func (reposterTable) Get(r *Reader, user Incarnation, post uint64) *Post {
	var at Position
	if !r.Read(reposterKey(post, user), func(d *record.Decoder) { at = decodePosition(d) }) {
		return nil
	}
	return Posts.Head(r, at.Seq)
}
