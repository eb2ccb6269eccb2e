package schema

import "feedline/engine/feed/record"

// A deleted post that has replies leaves a stub: its place in the thread, and the audience that they may
// inherit. It has no text, lies beside the post's key, and goes with its last reply.

const jobStubs jobKind = 9

var _ = define(table{jobs: map[jobKind]sweeper{jobStubs: {drain: dropStubs}}})

const stubSuffix = 'z'

func stubKey(seq uint64) record.Bytes { return postKey(seq).Byte(stubSuffix) }

// Remembered returns the record or the stub at seq, or nil.
func (t postTable) Remembered(r *Reader, seq uint64) *Post {
	p := t.Head(r, seq)
	if p == nil && seq != 0 {
		r.Read(stubKey(seq), func(d *record.Decoder) { p = decodePost(seq, d) })
	}
	return p
}

// AuthorLasts reports whether the author has not been erased since the post.
func (p *Post) AuthorLasts(r *Reader) bool {
	return Marks.ErasedAt(r, p.Author) < p.Seq && (!p.Is(Gone) || p.Grants(r, p.Seq, p.Author))
}

func (p *Post) stub() *Post {
	stub := &Post{Item: p.Item, generation: p.generation, ID: p.ID, TargetID: p.TargetID, Tags: p.Textless()}
	stub.Flags |= Gone
	return stub
}

// storeStub adds a stub to the tables or, with a delta of -1, takes it out.
func storeStub(tx *Tx, p *Post, delta int64) {
	if tx.put(delta, stubKey(p.Seq), p.append(tx.value())); p.Is(Restricted|Retagged) && Accounts.living(tx, p.owner()) != nil {
		tx.put(delta, p.owner().key(sectionOnlyPosts).U64(p.Seq), nil) // for the author's erasure to find
	}
	if p.Is(IsReply) {
		tx.put(delta, RepliesTo(p.Target).key(p.Position), p.Item.append(tx.value()))
		Counts.Change(tx, p.Target, func(c *PostCounts) { c.Children = max(0, c.Children+delta) })
	}
}

// AddStub stores the stub of a post whose id is deleted, unless it has one.
func (t postTable) AddStub(tx *Tx, p *Post) {
	if p.Seq = IDs.Reserve(tx, p.ID); t.Remembered(&tx.Reader, p.Seq) == nil {
		author := Accounts.Ensure(tx, p.AuthorName)
		p.Author, p.generation, p.Flags = author.ID, author.Generation, p.Flags|p.flags()
		if storeStub(tx, p.stub(), +1); p.Is(ForList) { // its replies go by the list
			tx.edit(author).postsToLists = true
		}
	}
}

// dropStubs goes up a thread while it finds stubs that lead to nothing.
func dropStubs(tx *Tx, j *job) (done bool) {
	for ; tx.Has(stubKey(j.post)) && Counts.Get(&tx.Reader, j.post).Children == 0; tx.work-- {
		p := Posts.Remembered(&tx.Reader, j.post)
		if p == nil || tx.work <= 0 {
			return p == nil
		}
		storeStub(tx, p, -1)
		j.post = p.Target
	}
	return true
}
