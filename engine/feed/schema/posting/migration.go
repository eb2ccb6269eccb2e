package posting

import (
	"bytes"

	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/engagement"
)

// Migrate rewrites a post of format 1, after the accounts, the counts and the posts before it. It adds what
// format 1 lacked: a reply's place in its thread, and what each feed has received.
func Migrate(tx *schema.Tx, p *schema.Post, generation uint32, stored []byte) {
	if p.Is(schema.IsReply) {
		p.Root = p.TargetID
		if parent := schema.Posts.Head(&tx.Reader, p.Target); parent != nil {
			p.ReplyTo(parent, p.Author)
		}
		engagement.Counts.Change(tx, p.Target, func(c *schema.PostCounts) {
			if c.Children++; p.Is(schema.IsOnly) {
				c.Add(engagement.KindReplies, -1)
			}
		})
	}
	if p.Is(schema.SelfReply) {
		list := func(t schema.Timeline) { tx.Set(t.Key(p.Position), p.Item.Encode(tx.Value())) }
		list(schema.RepliesTo(p.Target))
		schema.EachFeed(&p.Item, p.To, func(feed uint32) { list(schema.FeedTimeline(feed)) })
	}
	for _, id := range p.To {
		feed := schema.Accounts.Get(&tx.Reader, id)
		feed.Received++
		schema.Accounts.Put(tx, &feed)
	}
	if p.Generation, p.BodyBytes = generation, len(p.Body); !bytes.Equal(p.Encode(tx.Value()), stored) {
		schema.PutPost(tx, p)
	}
}

// Migrate notes where a user's repost of a post lies.
func (reposterTable) Migrate(tx *schema.Tx, post uint64, user schema.Incarnation, at schema.Position) {
	tx.Set(reposterKey(post, user), appendReposter(tx.Value(), &schema.Item{Position: at}))
}
