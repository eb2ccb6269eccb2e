package schema

import (
	"slices"

	"feedline/engine/feed/record"
	"feedline/engine/kv"
)

const spaceChanges = 'C'

// Changes holds each feed's change log. Posts that arrive in order need none, since a timeline
// has them in order of arrival. It holds only the rest: backdated posts, edits, deletes and reloads.
var Changes changeTable

type changeTable struct{}

var _ = define(table{spaces: []byte{spaceChanges}})

// ChangeKind is stored.
type ChangeKind byte

// The kinds.
const (
	ChangePost ChangeKind = iota
	ChangeEdit
	ChangeDelete
	// ChangeReload has the feed's followers reload, and ChangeStrangers those of them who do not follow the item's author.
	ChangeReload
	ChangeStrangers
)

// String is the word that clients get.
func (k ChangeKind) String() string {
	return [...]string{"post", "edit", "delete", "reload", "reload"}[k]
}

// Change is something that happened to a post.
type Change struct {
	Kind    ChangeKind
	Arrival Position // the clock and the sequence when it happened
	at      int64    // the time of the write, for pruning
	Item    Item
	ID      []byte
	Tags    // but for To, only of a restricted post
	// Bound is, for a delete, the audience that moderation, the post's setter or its author's privacy then kept it to, or nil.
	Bound *Post
}

// append writes all but the arrival's sequence number, which is in the key.
func (c *Change) append(r record.Bytes) record.Bytes {
	r = r.Byte(byte(c.Kind)).Int(c.Arrival.Time).Int(c.at).Int(c.Item.Time).Uint(c.Item.Seq)
	if r = c.Item.append(r).Text(c.ID).IDs(c.To); c.parts() != 0 || c.Bound != nil {
		r = c.Append(r)
	}
	if c.Bound != nil {
		r = c.Bound.append(r)
	}
	return r
}

func decodeChange(key []byte, d *record.Decoder) Change {
	seq := record.Decode(key[min(timelinePrefixBytes, len(key)):]).U64()
	c := Change{
		Kind: ChangeKind(d.Byte()), Arrival: Position{d.Int(), seq}, at: d.Int(),
		Item: decodeItem(Position{d.Int(), d.Uint()}, d), ID: slices.Clone(d.Text()), Tags: Tags{To: d.IDs(nil)},
	}
	if !d.OK() {
		c.Decode(d)
		c.ListKey, c.Root = slices.Clone(c.ListKey), nil
	}
	if !d.OK() {
		bound := record.Decode(slices.Clone(d.Raw()))
		if c.Bound = decodePost(c.Setter, bound); !bound.OK() {
			d.Fail()
		}
	}
	if c.Kind > ChangeStrangers {
		d.Fail()
	}
	return c
}

func changesPrefix(feed uint32) record.Bytes { return record.Key(spaceChanges).U64(uint64(feed)) }

// Each visits a feed's changes after a sequence number, in order.
func (changeTable) Each(s *record.Scan, feed uint32, after uint64, visit func(Change) bool) {
	s.Each(changesPrefix(feed).U64(after+1), kv.End(changesPrefix(feed)), record.Ascending, func(key []byte, d *record.Decoder) bool {
		return visit(decodeChange(key, d))
	})
}

// ChangeOf describes what has happened to a post.
func ChangeOf(kind ChangeKind, p *Post) Change {
	c := Change{Kind: kind, Item: p.Item, ID: p.ID, Tags: Tags{To: p.To}}
	if p.Is(Restricted) {
		c.Tags = p.Textless()
	}
	return c
}

// noteChange notes a change for memory and subscribers and, unless a timeline already tells it, logs it.
func noteChange(tx *Tx, kind ChangeKind, p *Post) {
	c := ChangeOf(kind, p)
	if c.Arrival, c.at = (Position{tx.state.Clock, p.Seq}), tx.Now; kind != ChangePost {
		c.Arrival.Seq = tx.NextSeq()
	}
	if kind == ChangeDelete && !tx.Released && (p.Is(Inherits) || tx.state.Removed(&p.Item) || !p.Is(Restricted) && (tx.state.Private().Has(p.Author) || p.Is(HasTo) && !p.AuthorLasts(&tx.Reader))) {
		c.Bound = boundOf(tx, p)
	}
	logged := kind != ChangePost || p.Is(IsBackdated)
	if logged {
		EachFeed(&p.Item, p.To, func(feed uint32) { tx.set(changesPrefix(feed).U64(c.Arrival.Seq), c.append(tx.value())) })
	}
	tx.effects.Posts = append(tx.effects.Posts, PostEffect{
		Kind: kind, Post: p, Logged: logged, Bound: c.Bound,
		Rejudge: logged && kind != ChangeEdit && p.Is(IsRepost) && hidesOthers(tx, kind, p),
	})
}

// boundOf returns the audience of a post that is being deleted, so that nobody else learns its id. If that
// may have narrowed, the job that has readers reload will no longer find the post, so they are told here.
func boundOf(tx *Tx, p *Post) *Post {
	reload := func(kind ChangeKind) {
		EachFeed(&p.Item, p.To, func(feed uint32) { logReload(tx, kind, p.Author, feed) })
	}
	authorOnly := &Post{Item: Item{Author: p.Author, Flags: ForMentioned}}
	if tx.state.Removed(&p.Item) { // those who have joined its audience since have never seen it
		if p.Is(HasTo) && tx.state.Jobs > 0 {
			reload(ChangeReload)
		}
		return authorOnly
	}
	if p.Is(Inherits) {
		setter := Posts.Remembered(&tx.Reader, p.Setter)
		if setter == nil || !setter.AuthorLasts(&tx.Reader) || setter.Is(Inherits) {
			reload(ChangeReload)
			return authorOnly
		} else if setter.Is(Retagged) && tx.state.Jobs > 0 {
			reload(ChangeReload)
		}
		if setter.Is(Restricted) {
			return &Post{Item: Item{Position: setter.Position, Author: setter.Author, Flags: setter.Flags & Restricted}, Tags: setter.Textless()}
		}
	}
	switch {
	case p.Is(HasTo) && !p.AuthorLasts(&tx.Reader): // nothing says any more whether the author was private
		reload(ChangeReload)
		return authorOnly
	case !tx.state.Private().Has(p.Author):
		return nil
	case len(p.To) > 0 && tx.state.Jobs > 0:
		reload(ChangeStrangers)
	}
	return &Post{Item: Item{Author: p.Author, Flags: ForFollowers}}
}

// hidesOthers reports whether a repost can be the copy that hides a later one.
func hidesOthers(tx *Tx, kind ChangeKind, p *Post) (found bool) {
	if reposted := new(Counts.Get(&tx.Reader, p.Target)).Of(KindReposts) > 0; !reposted || kind == ChangeDelete {
		return reposted // deleting many, newest first, would scan the tombstones of all before
	}
	s := tx.Scan()
	defer s.Close()
	RepostsOf(p.Target).Each(&s, p.GapAbove(), Position{Time: p.Time + DuplicatePeriodMs}, record.Ascending, func(Item) bool {
		found = true
		return false
	})
	return found
}

// pruneChange drops an entry if it is old enough, and reports whether it was.
func pruneChange(tx *Tx, key []byte, value *record.Decoder) bool {
	c := decodeChange(key, value)
	if c.at >= tx.Now-ChangesKeptMs {
		return false
	}
	tx.state.Pruned = max(tx.state.Pruned, c.Arrival.Seq)
	tx.delete(key)
	return true
}
