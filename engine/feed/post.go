package feed

import (
	"math"
	"slices"
)

// position orders posts: by time, then by a sequence number that is never reused.
// As a gap, it has the posts at or above it on its newer side.
type position struct {
	time int64
	seq  uint64
}

var (
	bottom = position{}
	top    = position{time: math.MaxInt64}
)

func (p position) below(q position) bool {
	return p.time < q.time || p.time == q.time && p.seq < q.seq
}

// gapAbove is the gap just above the post at p.
func (p position) gapAbove() position { return position{p.time, p.seq + 1} }

type itemFlags uint8

const (
	isReply itemFlags = 1 << iota
	isRepost
	isOnly
	hasTo
	isBackdated // it sorts below a post that was accepted before it

	// The rest are never stored.
	isQueued  // it was pushed later than it was accepted
	isDeleted // in the post table
)

// item is what never changes about a post, unless its parent was absent. It is enough to place it and, but
// for its TO feeds, to tell who sees it. Timelines hold items.
type item struct {
	position
	target uint64 // the parent of a reply or the original of a repost
	author uint32
	other  uint32 // the target's author; 0 if an import did not know it
	handle handle // where the post table held it when last seen, if anywhere
	flags  itemFlags
}

func (it *item) is(flags itemFlags) bool { return it.flags&flags != 0 }

// subject is the post whose body, counts and reactions the item shows.
func (it *item) subject() uint64 {
	if it.is(isRepost) {
		return it.target
	}
	return it.seq
}

// item writes all but the position.
func (r record) item(it *item) record {
	r = r.byte(byte(it.flags)).id(it.author)
	if it.is(isReply | isRepost) {
		r = r.uint(it.target).id(it.other)
	}
	return r
}

func (d *decoder) item(at position) item {
	it := item{position: at, flags: itemFlags(d.byte()), author: d.id()}
	if it.is(isReply | isRepost) {
		it.target, it.other = d.uint(), d.id()
	}
	if it.flags >= isQueued {
		d.fail()
	}
	return it
}

// decodeItemAt reads a timeline's key and value. A bad key marks the value bad.
func decodeItemAt(key []byte, value *decoder) item {
	rest := decoder{rest: key[min(ownerKeyBytes, len(key)):]}
	it := value.item(rest.place())
	if !rest.ok() {
		value.fail()
	}
	return it
}

// post is the stored record of a live post. It repeats the names that an entry
// shows, so that a cold read takes one look-up.
type post struct {
	item
	generation uint32 // of the author
	id         []byte
	authorName []byte
	targetID   []byte
	// detail is a repost's origin, or the id that a reply's REPLYTO gave, which may be a repost's.
	detail []byte
	to     []uint32 // ascending
	edited int64
	body   []byte
}

func (p *post) life() life { return life{p.author, p.generation} }

func (r record) post(p *post) record {
	r = r.int(p.time).item(&p.item).id(p.generation).text(p.id).text(p.authorName)
	if p.is(isReply | isRepost) {
		r = r.text(p.targetID).text(p.detail)
	}
	return r.ids(p.to).int(p.edited).raw(p.body)
}

func (d *decoder) post(seq uint64) *post {
	p := &post{item: d.item(position{d.int(), seq}), generation: d.id(), id: d.text(), authorName: d.text()}
	if p.is(isReply | isRepost) {
		p.targetID, p.detail = d.text(), d.text()
	}
	p.to, p.edited, p.body = d.ids(nil), d.int(), d.raw()
	return p
}

// storedPost returns the record at seq, or nil. The post may be dead but not yet swept.
func (f *facts) storedPost(seq uint64) (p *post) {
	if !f.read(postKey(seq), func(d *decoder) { p = d.post(seq) }) {
		return nil
	}
	return p
}

// idUse is what is stored under an id that has been used.
type idUse struct {
	seq     uint64 // 0 if the delete came before any post
	deleted bool
	absent  bool // no post has had the id, but imported replies name it
}

func (r record) idUse(use idUse) record {
	switch {
	case use.deleted:
		return r.uint(use.seq).byte(1)
	case use.absent:
		return r.uint(use.seq).byte(2)
	}
	return r.uint(use.seq).byte(0)
}

func (d *decoder) idUse() idUse {
	seq, state := d.uint(), d.byte()
	return idUse{seq: seq, deleted: state == 1, absent: state == 2}
}

func (f *facts) idUse(id []byte) (use idUse, used bool) {
	used = f.read(idKey(id), func(d *decoder) { use = d.idUse() })
	return use, used
}

// eachFeed visits the feeds whose timelines hold a post, once each.
func eachFeed(it *item, to []uint32, visit func(feed uint32)) {
	if !it.is(isOnly) && !slices.Contains(to, it.author) {
		visit(it.author)
	}
	for _, feed := range to {
		visit(feed)
	}
}

type changeKind byte

const (
	changePost changeKind = iota
	changeEdit
	changeDelete
)

var changeWords = [...]string{changePost: "post", changeEdit: "edit", changeDelete: "delete"}

// change is something that happened to a post.
//
// Posts that arrive in order need no log, since a timeline already has them in
// order of arrival. Each feed's change log holds only the rest: backdated
// posts, edits and deletes.
type change struct {
	kind    changeKind
	arrival position // the clock and the sequence when it happened
	at      int64    // the time of the write, for pruning
	item    item
	id      []byte
	to      []uint32
}

// change writes all but the arrival's sequence number, which is in the key.
func (r record) change(c *change) record {
	return r.byte(byte(c.kind)).int(c.arrival.time).int(c.at).
		int(c.item.time).uint(c.item.seq).item(&c.item).text(c.id).ids(c.to)
}

func (d *decoder) change(seq uint64) change {
	c := change{
		kind: changeKind(d.byte()), arrival: position{d.int(), seq}, at: d.int(),
		item: d.item(position{d.int(), d.uint()}), id: slices.Clone(d.text()), to: d.ids(nil),
	}
	if c.kind > changeDelete {
		d.fail()
	}
	return c
}
