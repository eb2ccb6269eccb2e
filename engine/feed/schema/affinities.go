package schema

import "feedline/engine/feed/record"

const sectionAffinity = 'a'

// Affinities counts each user's live reactions, replies and reposts on each author's posts.
var Affinities affinityTable

type affinityTable struct{}

var _ = define(table{sections: []byte{sectionAffinity}})

// Get returns a user's affinity for an author.
func (affinityTable) Get(r *Reader, user Incarnation, author uint32) uint64 {
	return r.Number(user.key(sectionAffinity).U32(author))
}

// Each visits a user's affinities, by ascending author.
func (affinityTable) Each(r *Reader, user Incarnation, visit func(author uint32, n uint64) bool) {
	r.Under(user.key(sectionAffinity), nil, func(rest, d *record.Decoder) bool { return visit(rest.U32(), d.Uint()) })
}

// countEngagement counts a reaction, reply or repost on a post, and in the user's affinity for its author.
func countEngagement(tx *Tx, user Incarnation, post uint64, author uint32, kind []byte, delta int64) {
	Counts.Draft(tx, post).add(kind, delta)
	d := Accounts.living(tx, user)
	if d == nil {
		return
	}
	key := user.key(sectionAffinity).U32(author)
	if n := int64(tx.Number(key)) + delta; n > 0 {
		tx.set(key, tx.value().Int(n))
	} else {
		tx.delete(key)
	}
	tx.affect(d, EngagementChanged)
}
