package posting

import (
	"slices"

	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/engagement"
)

// A write that changes who may see posts is an alteration. It changes no copy of them. Memory hears
// of it at once, and judges again the inboxes that it may concern. Clients are told to reload through the change
// logs of the feeds that hold those posts, their reposts and the replies that inherit their audience.

const (
	jobReloadAccount schema.JobKind = 5
	jobReloadPost    schema.JobKind = 6
	jobReloadReplies schema.JobKind = 7

	// maxToldFeeds bounds a job's record. A feed past it is told once for each post.
	maxToldFeeds = 256
)

var _ = schema.Define(schema.Table{
	Jobs: map[schema.JobKind]schema.Sweeper{
		jobReloadAccount: {
			Prefixes: func(j *schema.Job) []record.Bytes {
				return []record.Bytes{j.User.Key(schema.SectionOnlyPosts), schema.FeedTimeline(j.User.ID).Prefix()}
			},
			Sweep: reloadOwnPost, PerAccount: true, FreeKeys: 3,
		},
		jobReloadPost: {
			Prefixes: func(j *schema.Job) []record.Bytes { return []record.Bytes{schema.RepostsOf(j.Post).Prefix()} },
			Sweep: func(tx *schema.Tx, j *schema.Job, key []byte, value *record.Decoder) {
				logReload(tx, j.Reload(), j.User.ID, schema.DecodeItemAt(key, value).Author)
			},
		},
		jobReloadReplies: {
			Prefixes: func(j *schema.Job) []record.Bytes { return []record.Bytes{schema.RepliesTo(j.Post).Prefix()} },
			Sweep:    reloadReply,
		},
	},
})

// alterPost notes an alteration of all the accounts by which a post reaches readers.
func alterPost(tx *schema.Tx, kind schema.ChangeKind, p *schema.Post) {
	tx.Alter(kind, p.Author)
	for _, feed := range p.To {
		tx.Alter(kind, feed)
	}
}

// logReload has a feed's followers reload, because of an author's posts.
func logReload(tx *schema.Tx, kind schema.ChangeKind, author, feed uint32) {
	c := Change{Kind: kind, Arrival: schema.Position{Time: tx.State.Clock, Seq: tx.NextSeq()}, at: tx.Now, Item: schema.Item{Author: author}}
	tx.Set(changesPrefix(feed).U64(c.Arrival.Seq), c.append(tx.Value()))
	tx.Effects().Reloads = append(tx.Effects().Reloads, schema.Reload{Kind: kind, Author: author, Feed: feed})
}

func reloadAccount(tx *schema.Tx, user *schema.Draft, kind schema.ChangeKind) {
	tx.Alter(kind, user.ID)
	if logReload(tx, kind, user.ID, user.ID); user.Posts > 0 {
		tx.StartJob(schema.Job{Kind: jobReloadAccount, User: user.Incarnation, ErasedAt: uint64(kind)})
	}
}

func reloadOwnPost(tx *schema.Tx, j *schema.Job, key []byte, value *record.Decoder) {
	var seq uint64
	if key[0] == schema.SpaceOwned {
		seq = record.Decode(key[schema.OwnedPrefixBytes+1:]).U64()
	} else if it := schema.DecodeItemAt(key, value); it.Author == j.User.ID && !it.Is(schema.IsRepost) {
		seq = it.Seq
	}
	p := schema.Posts.Head(&tx.Reader, seq)
	if p == nil {
		return
	}
	tx.Work -= p.BodyBytes / schema.BodyBytesPerWork
	for _, feed := range p.To {
		if i, told := slices.BinarySearch(j.Told, feed); !told {
			tx.Work--
			if logReload(tx, j.Reload(), p.Author, feed); len(j.Told) < maxToldFeeds {
				j.Told = slices.Insert(j.Told, i, feed)
			}
		}
	}
	reloadDependents(tx, j.Reload(), p)
}

// reloadDependents tells those whom a post reaches by a repost or a notification.
func reloadDependents(tx *schema.Tx, kind schema.ChangeKind, p *schema.Post) {
	if new(engagement.Counts.Get(&tx.Reader, p.Seq)).Of(engagement.KindReposts) > 0 {
		tx.StartJob(schema.Job{Kind: jobReloadPost, User: schema.Incarnation{ID: p.Author}, Post: p.Seq, ErasedAt: uint64(kind)})
	}
	engagement.NoteTies(tx, p)
}

// reloadPost tells all whom a post reaches.
func reloadPost(tx *schema.Tx, p *schema.Post) {
	if alterPost(tx, schema.ChangeReload, p); !p.Is(schema.IsOnly) {
		logReload(tx, schema.ChangeReload, p.Author, p.Author)
	}
	for _, feed := range p.To {
		logReload(tx, schema.ChangeReload, p.Author, feed)
	}
	reloadDependents(tx, schema.ChangeReload, p)
}

// reloadReplies tells those who are shown the replies that may inherit a post's audience.
func reloadReplies(tx *schema.Tx, p *schema.Post) {
	if p.Is(schema.Restricted|schema.Retagged) && engagement.Counts.Get(&tx.Reader, p.Seq).Children > 0 {
		tx.StartJob(schema.Job{Kind: jobReloadReplies, Post: p.Seq})
	}
}

func reloadReply(tx *schema.Tx, _ *schema.Job, key []byte, value *record.Decoder) {
	if it := schema.DecodeItemAt(key, value); it.Is(schema.Inherits | schema.Retagged) {
		if p := schema.Posts.Remembered(&tx.Reader, it.Seq); p != nil {
			if p.Flags&(schema.Inherits|schema.Gone) == schema.Inherits {
				reloadPost(tx, p)
			}
			reloadReplies(tx, p)
		}
	}
}
