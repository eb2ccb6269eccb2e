package schema

import "feedline/engine/feed/record"

const sectionAffinity = 'i'

// Affinities counts each user's live replies and reposts on each author's posts. Their reactions name their authors.
var Affinities affinityTable

type affinityTable struct{}

var _ = define(table{sections: []byte{sectionAffinity}, cached: onRead})

// Of returns, for each author, how many live reactions, replies and reposts a user has on their posts.
func (affinityTable) Of(r *Reader, user Incarnation) map[uint32]uint32 {
	counts := map[uint32]uint32{}
	r.Under(user.key(sectionAffinity), nil, func(rest, d *record.Decoder) bool {
		counts[rest.U32()] = d.ID()
		return true
	})
	Reactions.EachGiven(r, user, headBound, func(given Given) bool {
		counts[given.Author]++
		return true
	})
	return counts
}

func (affinityTable) add(tx *Tx, user Incarnation, author uint32, delta int64) {
	d := Accounts.living(tx, user)
	if d == nil {
		return
	}
	key := user.key(sectionAffinity).U32(author)
	n := int64(tx.Number(key)) + delta
	tx.put(n, key, tx.value().Int(n))
	tx.affect(d, EngagementChanged)
}

// Prefetch brings into the row cache what a reply or a repost will change.
func (affinityTable) Prefetch(r *Reader, user Incarnation, author uint32) {
	r.Has(user.key(sectionAffinity).U32(author))
}
