package posting

import (
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/engagement"
)

// A deleted post that has replies leaves a stub: its place in the thread, and the audience that they may
// inherit. It has no text, lies beside the post's key, and goes with its last reply.

const jobStubs schema.JobKind = 9

var _ = schema.Define(schema.Table{Jobs: map[schema.JobKind]schema.Sweeper{jobStubs: {Drain: dropStubs}}})

// storeStub adds a stub to the tables or, with a delta of -1, takes it out.
func storeStub(tx *schema.Tx, p *schema.Post, delta int64) {
	if tx.Put(delta, schema.StubKey(p.Seq), p.Encode(tx.Value())); p.Is(schema.Restricted|schema.Retagged) && schema.Accounts.Living(tx, p.Owner()) != nil {
		tx.Put(delta, p.Owner().Key(schema.SectionOnlyPosts).U64(p.Seq), nil) // for the author's erasure to find
	}
	if p.Is(schema.IsReply) {
		tx.Put(delta, schema.RepliesTo(p.Target).Key(p.Position), p.Item.Encode(tx.Value()))
		engagement.Counts.Change(tx, p.Target, func(c *schema.PostCounts) { c.Children = max(0, c.Children+delta) })
	}
}

// AddStub stores the stub of a post whose id is deleted, unless it has one.
func AddStub(tx *schema.Tx, p *schema.Post) {
	if p.Seq = schema.IDs.Reserve(tx, p.ID); schema.Posts.Remembered(&tx.Reader, p.Seq) == nil {
		author := schema.Accounts.Ensure(tx, p.AuthorName)
		p.Author, p.Generation, p.Flags = author.ID, author.Generation, p.Flags|p.Announced()
		if storeStub(tx, p.Stub(), +1); p.Is(schema.ForList) { // its replies go by the list
			tx.Edit(author).PostsToLists = true
		}
	}
}

// dropStubs goes up a thread while it finds stubs that lead to nothing.
func dropStubs(tx *schema.Tx, j *schema.Job) (done bool) {
	for ; tx.Has(schema.StubKey(j.Post)) && engagement.Counts.Get(&tx.Reader, j.Post).Children == 0; tx.Work-- {
		p := schema.Posts.Remembered(&tx.Reader, j.Post)
		if p == nil || tx.Work <= 0 {
			return p == nil
		}
		storeStub(tx, p, -1)
		j.Post = p.Target
	}
	return true
}
