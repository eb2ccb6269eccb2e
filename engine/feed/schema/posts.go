package schema

import (
	"strconv"

	"feedline/engine/feed/record"
	"feedline/engine/refusal"
	"feedline/engine/rowcache"
)

const (
	spacePosts       = 'P'
	sectionOnlyPosts = 'o' // posts and restricted stubs that are missing from their author's timeline

	jobDelete jobKind = 0 // remove a deleted post's reposts and reactions
	jobEdit   jobKind = 1 // log an edit under each repost
)

// Posts holds the live posts by sequence number, and keeps every index of them in step.
var Posts postTable

type postTable struct{}

var _ = define(table{
	spaces: []byte{spacePosts},
	cached: func(key []byte) rowcache.Policy {
		if len(key) == postKeyBytes || key[postKeyBytes] == stubSuffix {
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
	erase: func(tx *Tx, _ *job, rest, _ *record.Decoder) {
		if p := Posts.Remembered(&tx.Reader, rest.U64()); p != nil && p.Is(Gone) {
			reloadReplies(tx, p)
		} else if p != nil {
			removeStored(tx, p.Seq)
		}
	},
})

// live reports whether a record that was read is of a live post. A repost dies with its original.
func (postTable) live(r *Reader, p *Post) bool {
	return p != nil && !p.Is(Gone) && !r.State.Killed(&p.Item) && (p.Expires == 0 || r.Now < p.Expires) && (!p.Is(IsRepost) || r.Has(postKey(p.Target)))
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
		return nil, ErrNoPost(id)
	}
	return p, nil
}

// ErrNoPost reads the same for a post that the user may not see.
func ErrNoPost(id []byte) error {
	return refusal.Errorf("NOPOST post %q does not exist, was deleted, or is not for this user to see", id)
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

// Adding is how a post is added.
type Adding struct {
	At, ForMs int64 // its time and how long it lasts, or 0
	Notify    bool
}

// Add stores a post under the operation's sequence number, and returns a copy that lasts
// until the next commit. It fills in the position, the author and, if there is none, the id.
// use is what Using said of the id.
func (postTable) Add(tx *Tx, post *Post, use IDUse, how Adding) *Post {
	tx.posts = append(tx.posts, *post)
	p := &tx.posts[len(tx.posts)-1]
	if place(tx, p, how.At); how.ForMs > 0 {
		p.Expires = p.Time + how.ForMs
	}
	author := Accounts.Ensure(tx, p.AuthorName)
	tx.edit(author)
	if p.Author, p.generation = author.ID, author.Generation; author.firstPost == 0 {
		author.firstPost = p.Seq
	}
	if p.Flags, p.BodyBytes = p.Flags|p.flags(), len(p.Body); how.Notify {
		notifyOf(tx, p, author)
	}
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
	list := func(t Timeline) { tx.put(delta, t.key(p.Position), p.Item.append(tx.value())) }
	EachFeed(&p.Item, p.To, func(feed uint32) { list(FeedTimeline(feed)) })
	for _, feed := range p.To {
		tx.edit(Accounts.Draft(tx, feed)).Received += delta
	}
	for _, id := range p.Mentions {
		if user := Accounts.Draft(tx, id).Incarnation; p.Grants(&tx.Reader, p.Seq, id) { // else the erasure takes it out
			if list(MentionsOf(user)); p.Is(ForMentioned) {
				list(DirectsTo(user))
			}
		}
	}
	if p.Is(IsOnly) {
		tx.put(delta, p.owner().key(sectionOnlyPosts).U64(p.Seq), nil)
	}
	if author := Accounts.living(tx, p.owner()); author != nil {
		tx.edit(author).Posts += delta
		author.postsToLists = author.postsToLists || p.Is(ForList)
	}
	if p.Is(Expiring) && !p.Is(IsRepost) {
		indexExpiry(tx, p, delta)
	}
	if p.Is(IsQuote) {
		list(QuotesOf(p.Quote))
		count(tx, p, p.Quote, KindQuotes, delta, 0)
	}
	switch {
	case p.Is(IsReply):
		list(RepliesTo(p.Target))
		count(tx, p, p.Target, KindReplies, delta, delta)
		Affinities.add(tx, p.owner(), p.ParentAuthor(), delta)
	case p.Is(IsRepost):
		list(RepostsOf(p.Target))
		tx.put(delta, reposterKey(p.Target, p.owner()), appendReposter(tx.value(), &p.Item))
		count(tx, p, p.Target, KindReposts, delta, 0)
		Affinities.add(tx, p.owner(), p.Other, delta)
	}
}

// count has a public post counted on the one that it replies to, reposts or quotes, if that is stored.
func count(tx *Tx, p *Post, target uint64, kind []byte, delta, children int64) {
	if p.Is(Restricted) || delta > 0 && !tx.Has(postKey(target)) {
		delta = 0
	}
	Counts.Change(tx, target, func(c *PostCounts) {
		c.add(kind, delta)
		c.Children = max(0, c.Children+children)
	})
}

// Edit gives a post a new body.
func (postTable) Edit(tx *Tx, p *Post, body []byte) {
	dropBody(tx, p)
	p.Body, p.BodyBytes, p.Pointer = body, len(body), Pointer{}
	putPost(tx, p)
	queueEdit(tx, p)
	noteChange(tx, ChangeEdit, p)
	tx.alterPost(ChangeEdit, p)
	noteTies(tx, p)
	if new(Counts.Get(&tx.Reader, p.Seq)).Of(KindReposts) > 0 {
		tx.startJob(job{kind: jobEdit, post: p.Seq})
	}
}

// Remove deletes a stored post. Its reposts are dead from here on, since
// their original is gone; a job removes them and its reactions.
func (postTable) Remove(tx *Tx, p *Post) {
	tx.delete(postKey(p.Seq))
	dropBody(tx, p)
	putID(tx, p.ID, IDUse{Seq: p.Seq, Status: IDDeleted})
	index(tx, p, -1)
	undoCaused(tx, p)
	if noteChange(tx, ChangeDelete, p); p.Is(IsRepost) {
		return
	}
	noteTies(tx, p)
	l := reactors.open(&tx.Reader, Incarnation{}, p.Seq)
	children := countsOf(&tx.Reader, &l, nil).Children
	if len(l.head.header)+len(l.head.rows) > 0 {
		Counts.Change(tx, p.Seq, func(c *PostCounts) { *c = PostCounts{Children: children} })
		tx.startJob(job{kind: jobDelete, post: p.Seq})
	}
	if children > 0 && !tx.Released {
		if storeStub(tx, p.stub(), +1); !p.AuthorLasts(&tx.Reader) {
			reloadReplies(tx, p)
		}
	} else if p.Is(IsReply) {
		tx.startJob(job{kind: jobStubs, post: p.Target})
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
		tx.work -= len(p.To) + len(p.Mentions) + p.BodyBytes/bodyBytesPerWork
	}
	return p
}
