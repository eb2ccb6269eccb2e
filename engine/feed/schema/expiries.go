package schema

import "feedline/engine/feed/record"

const spaceExpiries = 'V' // time, post

// A post with an expiry is gone from reads at that time. This index has it deleted soon after.
var _ = define(table{spaces: []byte{spaceExpiries}})

func indexExpiry(tx *Tx, p *Post, delta int64) {
	tx.put(delta, record.Key(spaceExpiries).U64(uint64(p.Expires)).U64(p.Seq), nil)
	if next := &tx.state.nextExpiry; delta > 0 && (*next == 0 || p.Expires < *next) {
		*next = p.Expires
	}
}

// Backlog is how many jobs are unfinished. Posts that may have expired count as one.
func (s *State) Backlog(now int64) int64 {
	if s.nextExpiry != 0 && s.nextExpiry <= now {
		return s.Jobs + 1
	}
	return s.Jobs
}

// sweepExpired deletes expired posts until the work runs out.
func sweepExpired(tx *Tx) {
	if tx.state.Backlog(tx.Now) == tx.state.Jobs {
		return
	}
	next := int64(0)
	tx.Under(record.Key(spaceExpiries), record.Bytes{}.U64(uint64(tx.state.nextExpiry)), func(rest, _ *record.Decoder) bool {
		at, seq := int64(rest.U64()), rest.U64()
		if at > tx.Now || tx.work <= 0 {
			next = at
		} else {
			tx.work--
			removeStored(tx, seq)
		}
		return next == 0
	})
	tx.state.nextExpiry = next
}
