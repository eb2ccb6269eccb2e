package posting

import (
	"slices"

	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/engagement"
	"feedline/engine/kv"
)

const spaceChanges = 'C'

// Changes holds each feed's change log. Posts that arrive in order need none, since a timeline
// has them in order of arrival. It holds only the rest: backdated posts, edits, deletes and reloads.
var Changes changeTable

type changeTable struct{}

var _ = schema.Define(schema.Table{Spaces: []byte{spaceChanges}})

// Change is something that happened to a post.
type Change struct {
	Kind        schema.ChangeKind
	Arrival     schema.Position // the clock and the sequence when it happened
	at          int64           // the time of the write, for pruning
	Item        schema.Item
	ID          []byte
	schema.Tags // but for To, only of a restricted post
	// Bound is, for a delete, the audience that moderation, the post's setter or its author's privacy then kept it to, or nil.
	// One that is TakenDown is the author alone, without even those of the replies above.
	Bound *schema.Post
}

// append writes all but the arrival's sequence number, which is in the key.
func (c *Change) append(r record.Bytes) record.Bytes {
	r = r.Byte(byte(c.Kind)).Int(c.Arrival.Time).Int(c.at).Int(c.Item.Time).Uint(c.Item.Seq)
	if r = c.Item.Encode(r).Text(c.ID).IDs(c.To); c.Parts() != 0 || c.Bound != nil {
		r = c.Append(r)
	}
	if c.Bound != nil {
		r = c.Bound.Encode(r)
	}
	return r
}

func decodeChange(key []byte, d *record.Decoder) Change {
	seq := record.Decode(key[min(schema.TimelinePrefixBytes, len(key)):]).U64()
	c := Change{
		Kind: schema.ChangeKind(d.Byte()), Arrival: schema.Position{Time: d.Int(), Seq: seq}, at: d.Int(),
		Item: schema.DecodeItem(schema.Position{Time: d.Int(), Seq: d.Uint()}, d), ID: slices.Clone(d.Text()), Tags: schema.Tags{To: d.IDs(nil)},
	}
	if !d.OK() {
		c.Decode(d)
		c.ListKey, c.Root = slices.Clone(c.ListKey), nil
	}
	if !d.OK() {
		bound := record.Decode(slices.Clone(d.Raw()))
		if c.Bound = schema.DecodePost(c.Setter, bound); !bound.OK() {
			d.Fail()
		}
	}
	if c.Kind > schema.ChangeStrangers {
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
func ChangeOf(kind schema.ChangeKind, p *schema.Post) Change {
	c := Change{Kind: kind, Item: p.Item, ID: p.ID, Tags: schema.Tags{To: p.To}}
	if p.Is(schema.Restricted) {
		c.Tags = p.Textless()
	}
	return c
}

// noteChange notes a change for memory and subscribers and, unless a timeline already tells it, logs it.
func noteChange(tx *schema.Tx, kind schema.ChangeKind, p *schema.Post) {
	c := ChangeOf(kind, p)
	if c.Arrival, c.at = (schema.Position{Time: tx.State.Clock, Seq: p.Seq}), tx.Now; kind != schema.ChangePost {
		c.Arrival.Seq = tx.NextSeq()
	}
	if kind == schema.ChangeDelete && !tx.Released && (p.Is(schema.Inherits) || tx.State.Removed(&p.Item) || !p.Is(schema.Restricted) && (tx.State.Private().Has(p.Author) || p.Is(schema.HasTo) && !p.AuthorLasts(&tx.Reader))) {
		c.Bound = boundOf(tx, p)
	}
	logged := kind != schema.ChangePost || p.Is(schema.IsBackdated)
	if logged {
		schema.EachFeed(&p.Item, p.To, func(feed uint32) { tx.Set(changesPrefix(feed).U64(c.Arrival.Seq), c.append(tx.Value())) })
	}
	tx.Effects().Posts = append(tx.Effects().Posts, schema.PostEffect{
		Kind: kind, Post: p, Logged: logged, Bound: c.Bound,
		Rejudge: logged && kind != schema.ChangeEdit && p.Is(schema.IsRepost) && hidesOthers(tx, kind, p),
	})
}

// boundOf returns the audience of a post that is being deleted, so that nobody else learns its id. If that
// may have narrowed, the job that has readers reload will no longer find the post, so they are told here.
func boundOf(tx *schema.Tx, p *schema.Post) *schema.Post {
	reload := func(kind schema.ChangeKind) {
		schema.EachFeed(&p.Item, p.To, func(feed uint32) { logReload(tx, kind, p.Author, feed) })
	}
	authorOnly := &schema.Post{Item: schema.Item{Author: p.Author, Flags: schema.ForMentioned | schema.TakenDown}}
	followers := &schema.Post{Item: schema.Item{Author: p.Author, Flags: schema.ForFollowers}}
	if tx.State.Removed(&p.Item) { // those who have joined its audience since have never seen it
		if p.Is(schema.HasTo) && tx.State.Jobs > 0 {
			reload(schema.ChangeReload)
		}
		return authorOnly
	}
	if p.Is(schema.Inherits) {
		setter := schema.Posts.Remembered(&tx.Reader, p.Setter)
		if setter == nil || !setter.AuthorLasts(&tx.Reader) || setter.Is(schema.Inherits) {
			reload(schema.ChangeReload)
			return authorOnly
		} else if setter.Is(schema.Retagged) && tx.State.Jobs > 0 {
			reload(schema.ChangeReload)
		}
		if setter.Is(schema.Restricted) {
			return &schema.Post{Item: schema.Item{Position: setter.Position, Author: setter.Author, Flags: setter.Flags & schema.Restricted}, Tags: setter.Textless()}
		}
		followers.Position, followers.Mentions = setter.Position, []uint32{setter.Author}
	}
	switch {
	case p.Is(schema.HasTo) && !p.AuthorLasts(&tx.Reader): // nothing says any more whether the author was private
		reload(schema.ChangeReload)
		return authorOnly
	case !tx.State.Private().Has(p.Author):
		return nil
	case len(p.To) > 0 && tx.State.Jobs > 0:
		reload(schema.ChangeStrangers)
	}
	return followers
}

// hidesOthers reports whether a repost can be the copy that hides a later one.
func hidesOthers(tx *schema.Tx, kind schema.ChangeKind, p *schema.Post) (found bool) {
	if reposted := new(engagement.Counts.Get(&tx.Reader, p.Target)).Of(engagement.KindReposts) > 0; !reposted || kind == schema.ChangeDelete {
		return reposted // deleting many, newest first, would scan the tombstones of all before
	}
	s := tx.Scan()
	defer s.Close()
	schema.RepostsOf(p.Target).Each(&s, p.GapAbove(), schema.Position{Time: p.Time + schema.DuplicatePeriodMs}, record.Ascending, func(schema.Item) bool {
		found = true
		return false
	})
	return found
}

// pruneChange drops an entry if it is old enough, and reports whether it was.
func pruneChange(tx *schema.Tx, key []byte, value *record.Decoder) bool {
	c := decodeChange(key, value)
	if c.at >= tx.Now-schema.ChangesKeptMs {
		return false
	}
	tx.State.Pruned = max(tx.State.Pruned, c.Arrival.Seq)
	tx.Delete(key)
	return true
}
