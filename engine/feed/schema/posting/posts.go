// Package posting adds, changes and withdraws posts.
//
// Each change keeps every index, count and notification of the post in step, and tells those who
// have been shown it: memory by an effect, and clients by a timeline or a change log.
package posting

import (
	"strconv"

	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/bodies"
	"feedline/engine/feed/schema/engagement"
)

const (
	jobDelete schema.JobKind = 0 // remove a deleted post's reposts and reactions
	jobEdit   schema.JobKind = 1 // log an edit under each repost
)

var _ = schema.Define(schema.Table{
	Jobs: map[schema.JobKind]schema.Sweeper{
		jobDelete: {
			Prefixes: func(j *schema.Job) []record.Bytes { return []record.Bytes{schema.RepostsOf(j.Post).Prefix()} },
			Sweep: func(tx *schema.Tx, _ *schema.Job, key []byte, value *record.Decoder) {
				removeStored(tx, schema.DecodeItemAt(key, value).Seq)
			},
			Finish: engagement.DrainReactors,
		},
		jobEdit: {
			Prefixes: func(j *schema.Job) []record.Bytes { return []record.Bytes{schema.RepostsOf(j.Post).Prefix()} }, PerPost: true,
			Sweep: func(tx *schema.Tx, _ *schema.Job, key []byte, value *record.Decoder) {
				if p := schema.Posts.Head(&tx.Reader, schema.DecodeItemAt(key, value).Seq); p != nil {
					noteChange(tx, schema.ChangeEdit, p)
				}
			},
		},
	},
})

var _ = schema.Define(schema.Table{
	Spaces: []byte{schema.SpaceTimelines},
	EraseItem: func(tx *schema.Tx, j *schema.Job, key []byte, value *record.Decoder) {
		if it := schema.DecodeItemAt(key, value); it.Author == j.User.ID && it.Seq < j.ErasedAt {
			removeStored(tx, it.Seq)
		}
	},
	Sections: []byte{schema.SectionOnlyPosts},
	Erase: func(tx *schema.Tx, _ *schema.Job, rest, _ *record.Decoder) {
		if p := schema.Posts.Remembered(&tx.Reader, rest.U64()); p != nil && p.Is(schema.Gone) {
			reloadReplies(tx, p)
		} else if p != nil {
			removeStored(tx, p.Seq)
		}
	},
})

// Adding is how a post is added.
type Adding struct {
	At, ForMs int64 // its time and how long it lasts, or 0
	Notify    bool
}

// Add stores a post under the operation's sequence number, and returns a copy that lasts
// until the next commit. It fills in the position, the author and, if there is none, the id.
// use is what Using said of the id.
func Add(tx *schema.Tx, post *schema.Post, use schema.IDUse, how Adding) *schema.Post {
	p := tx.Keep(post)
	if place(tx, p, how.At); how.ForMs > 0 {
		p.Expires = p.Time + how.ForMs
	}
	author := schema.Accounts.Ensure(tx, p.AuthorName)
	tx.Edit(author)
	if p.Author, p.Generation = author.ID, author.Generation; author.FirstPost == 0 {
		author.FirstPost = p.Seq
	}
	if p.Flags, p.BodyBytes = p.Flags|p.Announced(), len(p.Body); how.Notify {
		engagement.NotifyOf(tx, p, author)
	}
	schema.PutPost(tx, p)
	schema.PutID(tx, p.ID, schema.UseOf(p))
	index(tx, p, +1)
	noteChange(tx, schema.ChangePost, p)
	if use.Status == schema.IDAbsent {
		tx.StartJob(schema.Job{Kind: jobAdopt, Post: use.Seq})
	}
	return p
}

// place gives a post its position and, if it has none, its id.
func place(tx *schema.Tx, p *schema.Post, at int64) {
	for len(p.ID) == 0 {
		if p.ID = strconv.AppendUint(nil, tx.State.Seq, 10); schema.IDs.Get(&tx.Reader, p.ID).Status != schema.IDFree {
			p.ID = nil
			tx.NextSeq()
		}
	}
	switch {
	case at == 0 || at > tx.Now:
		at = tx.Tick()
	case at >= tx.State.Clock:
		tx.State.Clock = at
	default:
		p.Flags |= schema.IsBackdated
		tx.State.LastBackdated = tx.State.Seq
	}
	p.Position = schema.Position{Time: at, Seq: tx.State.Seq}
}

// index adds a post to every index and count that has it, or with a delta of -1 takes it out.
func index(tx *schema.Tx, p *schema.Post, delta int64) {
	list := func(t schema.Timeline) { tx.Put(delta, t.Key(p.Position), p.Item.Encode(tx.Value())) }
	schema.EachFeed(&p.Item, p.To, func(feed uint32) { list(schema.FeedTimeline(feed)) })
	for _, feed := range p.To {
		tx.Edit(schema.Accounts.Draft(tx, feed)).Received += delta
	}
	for _, id := range p.Mentions {
		if user := schema.Accounts.Draft(tx, id).Incarnation; p.Grants(&tx.Reader, p.Seq, id) { // else the erasure takes it out
			if list(schema.MentionsOf(user)); p.Is(schema.ForMentioned) {
				list(schema.DirectsTo(user))
			}
		}
	}
	if p.Is(schema.IsOnly) {
		tx.Put(delta, p.Owner().Key(schema.SectionOnlyPosts).U64(p.Seq), nil)
	}
	if author := schema.Accounts.Living(tx, p.Owner()); author != nil {
		tx.Edit(author).Posts += delta
		author.PostsToLists = author.PostsToLists || p.Is(schema.ForList)
	}
	if p.Is(schema.Expiring) && !p.Is(schema.IsRepost) {
		indexExpiry(tx, p, delta)
	}
	if p.Is(schema.IsQuote) {
		list(schema.QuotesOf(p.Quote))
		count(tx, p, p.Quote, engagement.KindQuotes, delta, 0)
	}
	switch {
	case p.Is(schema.IsReply):
		list(schema.RepliesTo(p.Target))
		count(tx, p, p.Target, engagement.KindReplies, delta, delta)
		engagement.Affinities.Add(tx, p.Owner(), p.ParentAuthor(), delta)
	case p.Is(schema.IsRepost):
		list(schema.RepostsOf(p.Target))
		tx.Put(delta, reposterKey(p.Target, p.Owner()), appendReposter(tx.Value(), &p.Item))
		count(tx, p, p.Target, engagement.KindReposts, delta, 0)
		engagement.Affinities.Add(tx, p.Owner(), p.Other, delta)
	}
}

// count has a public post counted on the one that it replies to, reposts or quotes, if that is stored.
func count(tx *schema.Tx, p *schema.Post, target uint64, kind []byte, delta, children int64) {
	if p.Is(schema.Restricted) || delta > 0 && !tx.Has(schema.PostKey(target)) {
		delta = 0
	}
	engagement.Counts.Change(tx, target, func(c *schema.PostCounts) {
		c.Add(kind, delta)
		c.Children = max(0, c.Children+children)
	})
}

// Edit gives a post a new body.
func Edit(tx *schema.Tx, p *schema.Post, body []byte) {
	bodies.DropBody(tx, p)
	p.Body, p.BodyBytes, p.Pointer = body, len(body), schema.Pointer{}
	schema.PutPost(tx, p)
	bodies.QueueEdit(tx, p)
	noteChange(tx, schema.ChangeEdit, p)
	alterPost(tx, schema.ChangeEdit, p)
	engagement.NoteTies(tx, p)
	if new(engagement.Counts.Get(&tx.Reader, p.Seq)).Of(engagement.KindReposts) > 0 {
		tx.StartJob(schema.Job{Kind: jobEdit, Post: p.Seq})
	}
}

// Remove deletes a stored post. Its reposts are dead from here on, since
// their original is gone; a job removes them and its reactions.
func Remove(tx *schema.Tx, p *schema.Post) {
	tx.Delete(schema.PostKey(p.Seq))
	bodies.DropBody(tx, p)
	schema.PutID(tx, p.ID, schema.IDUse{Seq: p.Seq, Status: schema.IDDeleted})
	index(tx, p, -1)
	engagement.UndoCaused(tx, p)
	if noteChange(tx, schema.ChangeDelete, p); p.Is(schema.IsRepost) {
		return
	}
	engagement.NoteTies(tx, p)
	children, had := engagement.Counts.Clear(tx, p.Seq)
	if had {
		tx.StartJob(schema.Job{Kind: jobDelete, Post: p.Seq})
	}
	if children > 0 && !tx.Released {
		if storeStub(tx, p.Stub(), +1); !p.AuthorLasts(&tx.Reader) {
			reloadReplies(tx, p)
		}
	} else if p.Is(schema.IsReply) {
		tx.StartJob(schema.Job{Kind: jobStubs, Post: p.Target})
	}
}

// removeStored deletes the post at seq, if it is still stored.
func removeStored(tx *schema.Tx, seq uint64) {
	if p := loadForSweep(tx, seq); p != nil {
		Remove(tx, p)
	}
}

func loadForSweep(tx *schema.Tx, seq uint64) *schema.Post {
	p := schema.Posts.Head(&tx.Reader, seq)
	if p != nil {
		tx.Work -= len(p.To) + len(p.Mentions) + p.BodyBytes/schema.BodyBytesPerWork
	}
	return p
}

// Delete removes the post that has an id, and reports whether it was live.
// A delete that overtakes its post still wins.
func Delete(tx *schema.Tx, id []byte) bool {
	p, use := schema.Posts.Find(&tx.Reader, id)
	if p != nil {
		Remove(tx, p)
	} else if use.Status != schema.IDDeleted {
		schema.PutID(tx, id, schema.IDUse{Seq: use.Seq, Status: schema.IDDeleted})
	}
	return p != nil
}
