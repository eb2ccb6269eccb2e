package schema

import (
	"strconv"

	"feedline/engine/feed/record"
	"feedline/engine/refusal"
	"feedline/engine/rowcache"
)

const (
	spacePosts       = 'P'
	sectionOnlyPosts = 'o' // posts that are missing from their author's timeline

	jobDelete jobKind = 0 // remove a deleted post's reposts and reactions
	jobEdit   jobKind = 1 // log an edit under each repost
)

// Posts holds the live posts by sequence number, and keeps every index of them in step.
var Posts postTable

type postTable struct{}

var _ = define(table{
	spaces: []byte{spacePosts},
	cached: func(key []byte) rowcache.Policy {
		if len(key) == postKeyBytes {
			return rowcache.OnRead
		}
		return rowcache.Never
	},
	jobs: map[jobKind]sweeper{
		jobDelete: {
			prefixes: func(j *job) []record.Bytes { return []record.Bytes{RepostsOf(j.post).prefix()} },
			sweep: func(tx *Tx, _ *job, key []byte, value *record.Decoder) {
				removeStored(tx, decodeItemAt(key, value).Seq)
			},
			finish: drainReactors,
		},
		jobEdit: {
			prefixes: func(j *job) []record.Bytes { return []record.Bytes{RepostsOf(j.post).prefix()} }, perPost: true,
			sweep: func(tx *Tx, _ *job, key []byte, value *record.Decoder) {
				if p := Posts.Head(&tx.Reader, decodeItemAt(key, value).Seq); p != nil {
					noteChange(tx, ChangeEdit, p)
				}
			},
		},
	},
})

var _ = define(table{
	sections: []byte{sectionOnlyPosts},
	erase:    func(tx *Tx, _ *job, rest, _ *record.Decoder) { removeStored(tx, rest.U64()) },
})

// live reports whether a record that was read is of a live post. A repost dies with its original.
func (postTable) live(r *Reader, p *Post) bool {
	return p != nil && !r.State.Killed(&p.Item) && (!p.Is(IsRepost) || r.Has(postKey(p.Target)))
}

// Find returns the live post that has an id, or nil, and what is known of the id.
func (t postTable) Find(r *Reader, id []byte) (*Post, IDUse) {
	use := IDs.Get(r, id)
	if use.Status == IDTaken {
		if p := t.Head(r, use.Seq); t.live(r, p) {
			return p, use
		}
		use.Status = IDDeleted
	}
	return nil, use
}

// Original returns the live post that has an id or, for a repost, its original.
func (t postTable) Original(r *Reader, id []byte) (*Post, error) {
	p, _ := t.Find(r, id)
	if p != nil && p.Is(IsRepost) {
		p = t.Head(r, p.Target)
	}
	if p == nil {
		return nil, refusal.Errorf("NOPOST post %q does not exist or was deleted", id)
	}
	return p, nil
}

// Subject is Original for a reaction. Of a plain post it gives only the sequence number, the author and the id.
func (t postTable) Subject(r *Reader, id []byte, p *Post) error {
	if use := IDs.Get(r, id); use.author != 0 {
		if *p = (Post{Item: Item{Position: Position{Seq: use.Seq}, Author: use.author}, ID: id}); !r.State.Killed(&p.Item) {
			return nil
		}
	}
	original, err := t.Original(r, id)
	if err == nil {
		*p = *original
	}
	return err
}

// Using is Find for a write that wants the id for a post, and refuses one that was deleted.
func (t postTable) Using(r *Reader, id []byte) (p *Post, use IDUse, err error) {
	if len(id) > 0 {
		if p, use = t.Find(r, id); use.Status == IDDeleted {
			err = refusal.Errorf("DELETED ID %q was deleted, and an id is used once", id)
		}
	}
	return p, use, err
}

// Add stores a post under the operation's sequence number, and returns a copy that lasts
// until the next commit. It fills in the position, the author and, if there is none, the id.
// use is what Using said of the id.
func (postTable) Add(tx *Tx, post Post, use IDUse, at int64) *Post {
	tx.posts = append(tx.posts, post)
	p := &tx.posts[len(tx.posts)-1]
	place(tx, p, at)
	author := tx.edit(Accounts.Ensure(tx, p.AuthorName))
	if p.Author, p.generation = author.ID, author.Generation; author.firstPost == 0 {
		author.firstPost = p.Seq
	}
	p.BodyBytes = len(p.Body)
	putPost(tx, p)
	putID(tx, p.ID, useOf(p))
	index(tx, p, +1)
	noteChange(tx, ChangePost, p)
	if use.Status == IDAbsent {
		tx.startJob(job{kind: jobAdopt, post: use.Seq})
	}
	return p
}

// place gives a post its position and, if it has none, its id.
func place(tx *Tx, p *Post, at int64) {
	for len(p.ID) == 0 {
		if p.ID = strconv.AppendUint(nil, tx.state.Seq, 10); IDs.Get(&tx.Reader, p.ID).Status != IDFree {
			p.ID = nil
			tx.NextSeq()
		}
	}
	switch {
	case at == 0 || at > tx.Now:
		at = tx.Tick()
	case at >= tx.state.Clock:
		tx.state.Clock = at
	default:
		p.Flags |= IsBackdated
		tx.state.LastBackdated = tx.state.Seq
	}
	p.Position = Position{at, tx.state.Seq}
}

// index adds a post to every index and count that has it, or with a delta of -1 takes it out.
func index(tx *Tx, p *Post, delta int64) {
	put := func(key, value record.Bytes) {
		if delta > 0 {
			tx.set(key, value)
		} else {
			tx.delete(key)
		}
	}
	list := func(t Timeline) { put(t.key(p.Position), p.Item.append(tx.value())) }
	EachFeed(&p.Item, p.To, func(feed uint32) { list(FeedTimeline(feed)) })
	if p.Is(IsOnly) {
		put(p.owner().key(sectionOnlyPosts).U64(p.Seq), nil)
	}
	if author := Accounts.living(tx, p.owner()); author != nil {
		tx.edit(author).Posts += delta
	}
	switch {
	case p.Is(IsReply):
		list(RepliesTo(p.Target))
		countEngagement(tx, p.owner(), p.Target, p.Other, KindReplies, delta)
	case p.Is(IsRepost):
		list(RepostsOf(p.Target))
		put(reposterKey(p.Target, p.owner()), p.Position.append(tx.value()))
		countEngagement(tx, p.owner(), p.Target, p.Other, KindReposts, delta)
	}
}

// Edit gives a post a new body.
func (postTable) Edit(tx *Tx, p *Post, body []byte) {
	if p.BodyBytes > maxInlineBodyBytes {
		tx.delete(bodyKey(p.Seq))
	}
	p.Body, p.BodyBytes = body, len(body)
	putPost(tx, p)
	noteChange(tx, ChangeEdit, p)
	if new(Counts.Get(&tx.Reader, p.Seq)).Of(KindReposts) > 0 {
		tx.startJob(job{kind: jobEdit, post: p.Seq})
	}
}

// Remove deletes a stored post. Its reposts are dead from here on, since
// their original is gone; a job removes them and its reactions.
func (postTable) Remove(tx *Tx, p *Post) {
	if tx.delete(postKey(p.Seq)); p.BodyBytes > maxInlineBodyBytes {
		tx.delete(bodyKey(p.Seq))
	}
	putID(tx, p.ID, IDUse{Seq: p.Seq, Status: IDDeleted})
	index(tx, p, -1)
	if noteChange(tx, ChangeDelete, p); p.Is(IsRepost) {
		return
	}
	if head := reactors.open(&tx.Reader, Incarnation{}, p.Seq).head; len(head.header)+len(head.rows) > 0 {
		Counts.Clear(tx, p.Seq)
		tx.startJob(job{kind: jobDelete, post: p.Seq})
	}
}

// removeStored deletes the post at seq, if it is still stored.
func removeStored(tx *Tx, seq uint64) {
	if p := loadForSweep(tx, seq); p != nil {
		Posts.Remove(tx, p)
	}
}

func loadForSweep(tx *Tx, seq uint64) *Post {
	p := Posts.Head(&tx.Reader, seq)
	if p != nil {
		tx.work -= len(p.To) + p.BodyBytes/bodyBytesPerWork
	}
	return p
}
