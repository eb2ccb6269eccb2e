package posting

import (
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
)

const spaceExpiries = 'V' // time, post

// A post with an expiry is gone from reads at that time. This index has it deleted soon after.
var _ = schema.Define(schema.Table{Spaces: []byte{spaceExpiries}})

func indexExpiry(tx *schema.Tx, p *schema.Post, delta int64) {
	tx.Put(delta, record.Key(spaceExpiries).U64(uint64(p.Expires)).U64(p.Seq), nil)
	if next := &tx.State.NextExpiry; delta > 0 && (*next == 0 || p.Expires < *next) {
		*next = p.Expires
	}
}

// SweepExpired deletes expired posts, for one step of background work.
func SweepExpired(tx *schema.Tx) {
	tx.Work = schema.SweepWork
	if tx.State.Backlog(tx.Now) == tx.State.Jobs {
		return
	}
	next := int64(0)
	tx.Under(record.Key(spaceExpiries), record.Bytes{}.U64(uint64(tx.State.NextExpiry)), func(rest, _ *record.Decoder) bool {
		at, seq := int64(rest.U64()), rest.U64()
		if at > tx.Now || tx.Work <= 0 {
			next = at
		} else {
			tx.Work--
			removeStored(tx, seq)
		}
		return next == 0
	})
	tx.State.NextExpiry = next
}
