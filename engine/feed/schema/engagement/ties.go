package engagement

import (
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
)

const (
	spaceTies = 'F' // post, user: they have had a notification group tied to another's post

	jobTies schema.JobKind = 8
)

var _ = schema.Define(schema.Table{
	Spaces: []byte{spaceTies}, Cached: schema.OnRead,
	Jobs: map[schema.JobKind]schema.Sweeper{
		jobTies: {
			Prefixes: func(j *schema.Job) []record.Bytes { return []record.Bytes{record.Key(spaceTies).U64(j.Post)} },
			Sweep: func(tx *schema.Tx, j *schema.Job, key []byte, _ *record.Decoder) {
				if user := record.Decode(key[schema.TimelinePrefixBytes:]).U32(); user != 0 {
					tx.Affect(schema.Accounts.Draft(tx, user), schema.GroupsChanged)
				}
				if !tx.Has(schema.PostKey(j.Post)) {
					tx.Delete(key)
				}
			},
		},
	},
})

// tie notes that a user has a notification group that shows only while they are shown a post.
func tie(tx *schema.Tx, user uint32, p *schema.Post) {
	if user == p.Author {
		return
	}
	if tx.Set(tieKey(p.Seq, user), nil); p.Notified.Before == 0 {
		tx.Set(tieKey(p.Seq, 0), nil)
	}
}

func tieKey(post uint64, user uint32) record.Bytes { return record.Key(spaceTies).U64(post).U32(user) }

// mayHaveTies spares most posts a scan. One that notified nobody itself has ties only if it has one for account 0.
func mayHaveTies(r *schema.Reader, p *schema.Post) bool {
	return p.Notified.Before != 0 || r.Has(tieKey(p.Seq, 0))
}

// NoteTies tells the users whose notifications a change of a post may change.
func NoteTies(tx *schema.Tx, p *schema.Post) {
	if p.Is(schema.IsRepost) {
		return
	}
	if tx.Affect(schema.Accounts.Draft(tx, p.Author), schema.GroupsChanged); !mayHaveTies(&tx.Reader, p) {
		return
	}
	jobs := tx.State.Jobs
	if tx.StartJob(schema.Job{Kind: jobTies, Post: p.Seq}); tx.State.Jobs > jobs {
		tx.Alter(schema.ChangeReload, 0) // no account, but every node drops the notifications that it keeps
	}
}
