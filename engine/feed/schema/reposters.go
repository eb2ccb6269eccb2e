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

func appendReposter(r record.Bytes, it *Item) record.Bytes {
	if r = it.Position.append(r); it.Is(TakenDown) {
		r = r.Bool(true)
	}
	return r
}

// Each visits a post's reposts that are not taken down, by ascending author, from one on.
func (reposterTable) Each(s *record.Scan, post uint64, from uint32, visit func(author uint32, at Position) bool) {
	prefix := record.Key(spaceReposters).U64(post)
	s.Each(prefix.U32(from), kv.End(prefix), record.Ascending, func(key []byte, d *record.Decoder) bool {
		at, takenDown := decodePosition(d), len(d.Raw()) > 0
		return takenDown || visit(record.Decode(key[len(prefix):]).U32(), at)
	})
}

// Get returns a user's live repost of a post, or nil.
func (reposterTable) Get(r *Reader, user Incarnation, post uint64) *Post {
	var at Position
	if !r.Read(reposterKey(post, user), func(d *record.Decoder) { at, _ = decodePosition(d), d.Raw() }) {
		return nil
	}
	return Posts.Head(r, at.Seq)
}
