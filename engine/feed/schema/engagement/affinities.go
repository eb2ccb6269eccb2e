package engagement

import (
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
)

const sectionAffinity = 'i'

// Affinities counts each user's live replies and reposts on each author's posts. Their reactions name their authors.
var Affinities affinityTable

type affinityTable struct{}

var _ = schema.Define(schema.Table{Sections: []byte{sectionAffinity}, Cached: schema.OnRead})

// Of returns, for each author, how many live reactions, replies and reposts a user has on their posts.
func (affinityTable) Of(r *schema.Reader, user schema.Incarnation) map[uint32]uint32 {
	counts := map[uint32]uint32{}
	r.Under(user.Key(sectionAffinity), nil, func(rest, d *record.Decoder) bool {
		counts[rest.U32()] = d.ID()
		return true
	})
	Reactions.EachGiven(r, user, headBound, func(given Given) bool {
		counts[given.Author]++
		return true
	})
	return counts
}

func (affinityTable) Add(tx *schema.Tx, user schema.Incarnation, author uint32, delta int64) {
	d := schema.Accounts.Living(tx, user)
	if d == nil {
		return
	}
	key := user.Key(sectionAffinity).U32(author)
	n := int64(tx.Number(key)) + delta
	tx.Put(n, key, tx.Value().Int(n))
	tx.Affect(d, schema.EngagementChanged)
}

// Prefetch brings into the row cache what a reply or a repost will change.
func (affinityTable) Prefetch(r *schema.Reader, user schema.Incarnation, author uint32) {
	r.Has(user.Key(sectionAffinity).U32(author))
}
