package schema

import (
	"bytes"

	"feedline/engine/feed/record"
	"feedline/engine/kv"
)

// Builder writes tables from records that come in any order, for a migration. Unlike a Tx, it
// checks no rule, takes no sequence number and keeps no count in step.
//
// Lists are too long to sort in memory. So their rows are first staged as keys, which the
// store sorts, and the caller then passes each staged key to Append.
type Builder struct {
	tx      Tx
	staging record.Bytes

	// run is rows on their way to the end of one list.
	run   []row
	runOf stagedList
}

// stagedList names a list by its shape's place in stagedShapes.
type stagedList struct {
	shape byte
	owner Incarnation
	id    uint64
}

const (
	stagedReactors byte = iota
	stagedActions
	stagedActionIndex
	stagedActivities

	// maxRunRows is enough that rewriting a list's head for each run costs little.
	maxRunRows = 1024
)

var stagedShapes = [...]*shape{reactors, actionLog, actionIndex, activities}

// NewBuilder stages rows under a prefix that nothing else uses.
func NewBuilder(staging []byte) *Builder { return &Builder{staging: staging} }

// Begin starts writing to a batch.
func (b *Builder) Begin(batch kv.Batch) { b.tx.Begin(batch, &State{}) }

// Finish leaves the batch ready to commit.
func (b *Builder) Finish() error {
	b.endRun()
	return b.tx.Err
}

// Account writes an account's record.
func (b *Builder) Account(a Account, lists int64, firstPost uint64) {
	a.lists, a.firstPost = lists, firstPost
	b.tx.set(accountKey(a.ID), a.append(b.tx.value()))
}

// Post writes a post, after the accounts, the counts and the posts before it. It adds what
// format 1 lacked: a reply's place in its thread, and what each feed has received.
func (b *Builder) Post(p *Post, generation uint32, stored []byte) {
	tx := &b.tx
	if p.Is(IsReply) {
		p.Root = p.TargetID
		if parent := Posts.Head(&tx.Reader, p.Target); parent != nil {
			p.ReplyTo(parent, p.Author)
		}
		Counts.Change(tx, p.Target, func(c *PostCounts) {
			if c.Children++; p.Is(IsOnly) {
				c.add(KindReplies, -1)
			}
		})
	}
	if p.Is(SelfReply) {
		list := func(t Timeline) { tx.set(t.key(p.Position), p.Item.append(tx.value())) }
		list(RepliesTo(p.Target))
		EachFeed(&p.Item, p.To, func(feed uint32) { list(FeedTimeline(feed)) })
	}
	for _, id := range p.To {
		feed := Accounts.Get(&tx.Reader, id)
		feed.Received++
		tx.set(accountKey(id), feed.append(tx.value()))
	}
	if p.generation, p.BodyBytes = generation, len(p.Body); !bytes.Equal(p.append(tx.value()), stored) {
		putPost(tx, p)
	}
}

// Engagement counts one reply or repost in a user's affinity for an author.
func (b *Builder) Engagement(user Incarnation, author uint32) {
	key := user.key(sectionAffinity).U32(author)
	b.tx.set(key, b.tx.value().Uint(b.tx.Number(key)+1))
}

// Counts writes a post's counts, before any of its reactions is appended.
func (b *Builder) Counts(post uint64, c *PostCounts) {
	l := list{shape: reactors, id: post, head: chunk{bound: headBound}}
	l.save(&b.tx, c.append(nil))
}

// Reposter notes where a user's repost of a post lies.
func (b *Builder) Reposter(post uint64, user Incarnation, at Position) {
	b.tx.set(reposterKey(post, user), at.append(b.tx.value()))
}

// Reaction stages a public reaction.
func (b *Builder) Reaction(user Incarnation, seq, post uint64, author uint32, kind []byte) {
	a := action{seq, post, tag(Kinds.ensure(&b.tx, kind) << 1), author}
	b.stage(stagedList{shape: stagedReactors, id: post}, reactorRow(user, a))
	b.stageAction(user, a)
}

// Follower writes the feed's side of a follow.
func (b *Builder) Follower(feed Incarnation, f Follower) { b.tx.set(follow{feed, f}.key(), nil) }

// HasFollower reports whether Follower has written that follow.
func (b *Builder) HasFollower(feed Incarnation, f Follower) bool {
	return b.tx.Has(follow{feed, f}.key())
}

// Following writes the chunk of a user's follows that ends at a bound.
func (b *Builder) Following(user Incarnation, bound uint32, feeds []Member) {
	s, only := following(user), bound == lastChunk
	b.tx.Each(s, s.key(bound), record.Ascending, func(_ []byte, d *record.Decoder) bool { only, _ = false, d.Raw(); return false })
	b.tx.set(s.key(bound), appendMembers(b.tx.value(), feeds, only))
}

// Group writes a group, before any of its actors is appended. One that has only actors is a dropped group.
func (b *Builder) Group(user Incarnation, id uint64, g Group, latest uint64) {
	g.list = list{shape: activities, owner: user, id: id, head: chunk{bound: headBound}}
	g.file(&b.tx, new(groupOrder.open(&b.tx.Reader, user, 0)), latest)
	g.list.save(&b.tx, g.append(nil))
}

// Activity stages an actor's part in a user's group.
func (b *Builder) Activity(user Incarnation, group uint64, part Activity) {
	b.stage(stagedList{stagedActivities, user, group}, row{part.Seq, uint64(part.Time), part.Actor.Generation, part.Actor.ID})
	b.stageAction(part.Actor, action{seq: part.Seq, target: group, owner: user.ID})
}

// Job writes an unfinished sweep.
func (b *Builder) Job(id uint64, kind byte, user Incarnation, post, erasedAt uint64, next []byte) {
	j := job{kind: jobKind(kind), user: user, post: post, erasedAt: erasedAt, next: next}
	b.tx.set(record.Key(spaceJobs).U64(id), j.append(b.tx.value()))
}

func (b *Builder) stageAction(user Incarnation, a action) {
	b.stage(stagedList{shape: stagedActions, owner: user}, a.logRow())
	b.stage(stagedList{shape: stagedActionIndex, owner: user}, a.indexRow())
}

func (b *Builder) stage(l stagedList, r row) {
	key := l.owner.append(make(record.Bytes, 0, 64).Raw(b.staging).Byte(l.shape)).U64(l.id)
	b.tx.set(key.U64(r.key).U64(r.ref).U32(r.aux).U32(r.id), nil)
}

// Append adds a staged row to its list. It takes what follows the prefix of each staged key, in key order.
func (b *Builder) Append(key *record.Decoder) {
	l, r := stagedList{key.Byte(), decodeIncarnation(key), key.U64()}, row{key.U64(), key.U64(), key.U32(), key.U32()}
	if int(l.shape) >= len(stagedShapes) {
		key.Fail()
		return
	}
	if l != b.runOf || len(b.run) == maxRunRows {
		b.endRun()
	}
	b.run, b.runOf = append(b.run, r), l
}

func (b *Builder) endRun() {
	if len(b.run) == 0 {
		return
	}
	l := stagedShapes[b.runOf.shape].open(&b.tx.Reader, b.runOf.owner, b.runOf.id)
	header := b.headerAfterRun(l.head.header)
	l.insert(&b.tx, b.run...)
	l.save(&b.tx, header)
	b.run = b.run[:0]
}

func (b *Builder) headerAfterRun(header []byte) []byte {
	switch b.runOf.shape {
	case stagedActions: // every one is staged for the index too
		d := record.Decode(header)
		_, highest := d.Uint(), d.Uint()
		for _, r := range b.run {
			highest = max(highest, r.ref)
		}
		return record.Bytes{}.Uint(b.run[len(b.run)-1].key).Uint(highest)
	case stagedActivities:
		var g Group
		if g.decode(record.Decode(header)); g.filed == 0 {
			g.Actors += int64(len(b.run))
		}
		return g.append(nil)
	}
	return header
}
