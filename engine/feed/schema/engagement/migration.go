package engagement

import (
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
)

// Builder writes these tables from records that come in any order, for a migration. It
// checks no rule, takes no sequence number and keeps no count in step.
//
// Lists are too long to sort in memory. So their rows are first staged as keys, which the
// store sorts, and the caller then passes each staged key to Append.
type Builder struct {
	tx      *schema.Tx
	staging record.Bytes

	// run is rows on their way to the end of one list.
	run   []row
	runOf stagedList
}

// stagedList names a list by its shape's place in stagedShapes.
type stagedList struct {
	shape byte
	owner schema.Incarnation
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
func NewBuilder(tx *schema.Tx, staging []byte) *Builder { return &Builder{tx: tx, staging: staging} }

// Affinity counts one reply or repost in a user's affinity for an author.
func (b *Builder) Affinity(user schema.Incarnation, author uint32) {
	key := user.Key(sectionAffinity).U32(author)
	b.tx.Set(key, b.tx.Value().Uint(b.tx.Number(key)+1))
}

// Counts writes a post's counts, before any of its reactions is appended.
func (b *Builder) Counts(post uint64, c *schema.PostCounts) {
	l := list{shape: reactors, id: post, head: chunk{bound: headBound}}
	l.save(b.tx, c.Encode(nil))
}

// Reaction stages a public reaction.
func (b *Builder) Reaction(user schema.Incarnation, seq, post uint64, author uint32, kind []byte) {
	a := action{seq, post, tag(Kinds.ensure(b.tx, kind) << 1), author}
	b.stage(stagedList{shape: stagedReactors, id: post}, reactorRow(user, a))
	b.stageAction(user, a)
}

// Group writes a group, before any of its actors is appended. One that has only actors is a dropped group.
func (b *Builder) Group(user schema.Incarnation, id uint64, g Group, latest uint64) {
	g.list = list{shape: activities, owner: user, id: id, head: chunk{bound: headBound}}
	g.file(b.tx, new(groupOrder.open(&b.tx.Reader, user, 0)), latest)
	g.list.save(b.tx, g.append(nil))
}

// Activity stages an actor's part in a user's group.
func (b *Builder) Activity(user schema.Incarnation, group uint64, part Activity) {
	b.stage(stagedList{stagedActivities, user, group}, row{part.Seq, uint64(part.Time), part.Actor.Generation, part.Actor.ID})
	b.stageAction(part.Actor, action{seq: part.Seq, target: group, owner: user.ID})
}

func (b *Builder) stageAction(user schema.Incarnation, a action) {
	b.stage(stagedList{shape: stagedActions, owner: user}, a.logRow())
	b.stage(stagedList{shape: stagedActionIndex, owner: user}, a.indexRow())
}

func (b *Builder) stage(l stagedList, r row) {
	key := l.owner.Append(make(record.Bytes, 0, 64).Raw(b.staging).Byte(l.shape)).U64(l.id)
	b.tx.Set(key.U64(r.key).U64(r.ref).U32(r.aux).U32(r.id), nil)
}

// Append adds a staged row to its list. It takes what follows the prefix of each staged key, in key order.
func (b *Builder) Append(key *record.Decoder) {
	l, r := stagedList{key.Byte(), schema.DecodeIncarnation(key), key.U64()}, row{key.U64(), key.U64(), key.U32(), key.U32()}
	if int(l.shape) >= len(stagedShapes) {
		key.Fail()
		return
	}
	if l != b.runOf || len(b.run) == maxRunRows {
		b.Flush()
	}
	b.run, b.runOf = append(b.run, r), l
}

// Flush comes before each commit.
func (b *Builder) Flush() {
	if len(b.run) == 0 {
		return
	}
	l := stagedShapes[b.runOf.shape].open(&b.tx.Reader, b.runOf.owner, b.runOf.id)
	header := b.headerAfterRun(l.head.header)
	l.insert(b.tx, b.run...)
	l.save(b.tx, header)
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
