package schema

import (
	"math"
	"slices"

	"feedline/engine/feed/record"
)

const (
	spaceMentions  = 'H' // by the incarnation that is mentioned
	spaceDirects   = 'Z' // the same, for direct messages alone
	spaceQuotes    = 'Q'
	spaceReposts   = 'O'
	spaceReplies   = 'R'
	SpaceTimelines = 'T'

	// TimelinePrefixBytes is the length of a timeline's or a change log's prefix.
	TimelinePrefixBytes = 1 + 8
)

var (
	_ = Define(Table{Spaces: []byte{spaceQuotes, spaceReposts, spaceReplies}})
	_ = Define(Table{Spaces: []byte{spaceMentions, spaceDirects}, EraseItem: func(tx *Tx, _ *Job, key []byte, _ *record.Decoder) { tx.Delete(key) }})
)

// Position orders posts: by time, then by a sequence number that is never reused.
// As a gap, it has the posts at or above it on its newer side.
type Position struct {
	Time int64
	Seq  uint64
}

// The gaps below and above every post.
var (
	Bottom = Position{}
	Top    = Position{Time: math.MaxInt64}
)

// Below reports whether p is older than q.
func (p Position) Below(q Position) bool { return p.Time < q.Time || p.Time == q.Time && p.Seq < q.Seq }

// GapAbove is the gap just above the post at p.
func (p Position) GapAbove() Position { return Position{p.Time, p.Seq + 1} }

func (p Position) Encode(r record.Bytes) record.Bytes { return r.U64(uint64(p.Time)).U64(p.Seq) }
func DecodePosition(d *record.Decoder) Position       { return Position{int64(d.U64()), d.U64()} }

// Flags say what kind of post an item is.
type Flags uint32

// The flags.
const (
	IsReply Flags = 1 << iota
	IsRepost
	IsOnly
	HasTo
	IsBackdated // it sorts below a post that was accepted before it
	BodyApart   // in a post's record alone: its body has a key of its own
	hasTags     // in a post's or a change's record alone: tags follow
	ForFollowers
	ForMentioned
	ForList
	Inherits // a reply that is kept to the audience of a post above it
	HasMentions
	HasLabels
	IsQuote
	Expiring
	SelfReply // its parent is its author's own, and Other is further up
	Retagged
	TakenDown
	MayInherit // an imported reply that gave no audience, below a post that is absent
	Gone       // a stub
	// FirstUnstored and those above it are for memory's own use.
	FirstUnstored

	// Restricted is the audiences other than the public, of which a post has at most one.
	Restricted = IsOnly | ForFollowers | ForMentioned | ForList | Inherits
	// Tagged is the flags of posts that cannot be judged without their tags.
	Tagged = Restricted | HasTo | HasMentions | HasLabels | Expiring
)

// Handle is where memory last held a post, or 0. It is never stored.
type Handle uint32

// Item is what a timeline holds of a post: enough to place it and, but for its
// tags, to tell who sees it. It changes only in an alteration (posting/reloads.go).
type Item struct {
	Position
	Target uint64 // the parent of a reply or the original of a repost
	Author uint32
	Other  uint32 // a repost's origin, or a reply's addressee: its own author if it has none, and 0 if an import did not know
	Handle Handle
	Flags  Flags
}

// Is reports whether the item has any of the flags.
func (it *Item) Is(flags Flags) bool { return it.Flags&flags != 0 }

// Subject is the post whose body, counts and reactions the item shows.
func (it *Item) Subject() uint64 {
	if it.Is(IsRepost) {
		return it.Target
	}
	return it.Seq
}

// ParentAuthor is who wrote a reply's parent.
func (it *Item) ParentAuthor() uint32 {
	if it.Is(SelfReply) {
		return it.Author
	}
	return it.Other
}

// Encode writes all but the position.
func (it *Item) Encode(r record.Bytes) record.Bytes {
	r = r.ID(uint32(it.Flags)).ID(it.Author)
	if it.Is(IsReply | IsRepost) {
		r = r.Uint(it.Target).ID(it.Other)
	}
	return r
}

func DecodeItem(at Position, d *record.Decoder) Item {
	it := Item{Position: at, Flags: Flags(d.ID()), Author: d.ID()}
	if it.Is(IsReply | IsRepost) {
		it.Target, it.Other = d.Uint(), d.ID()
	}
	if it.Flags >= FirstUnstored {
		d.Fail()
	}
	return it
}

// DecodeItemAt reads a timeline's key and value. A bad key marks the value bad.
func DecodeItemAt(key []byte, value *record.Decoder) Item {
	rest := record.Decode(key[min(TimelinePrefixBytes, len(key)):])
	it := DecodeItem(DecodePosition(rest), value)
	if !rest.OK() {
		value.Fail()
	}
	return it
}

// Timeline names a stored run of items in position order: a feed's posts, those that mention a user, or a post's replies, reposts or quotes.
type Timeline struct {
	space byte
	owner uint64
}

func FeedTimeline(feed uint32) Timeline { return Timeline{SpaceTimelines, uint64(feed)} }
func RepliesTo(post uint64) Timeline    { return Timeline{spaceReplies, post} }
func RepostsOf(post uint64) Timeline    { return Timeline{spaceReposts, post} }

func QuotesOf(post uint64) Timeline        { return Timeline{spaceQuotes, post} }
func MentionsOf(user Incarnation) Timeline { return Timeline{spaceMentions, user.Packed()} }
func DirectsTo(user Incarnation) Timeline  { return Timeline{spaceDirects, user.Packed()} }

// Feed returns whose timeline it is, or 0 if it is of another kind.
func (t Timeline) Feed() uint32 {
	if t.space != SpaceTimelines {
		return 0
	}
	return uint32(t.owner)
}

func (t Timeline) Prefix() record.Bytes        { return record.Key(t.space).U64(t.owner) }
func (t Timeline) Key(p Position) record.Bytes { return p.Encode(t.Prefix()) }

// Each visits the items in [lower, upper).
func (t Timeline) Each(s *record.Scan, lower, upper Position, way record.Direction, visit func(Item) bool) {
	s.Each(t.Key(lower), t.Key(upper), way, func(key []byte, value *record.Decoder) bool {
		it := DecodeItemAt(key, value)
		return value.OK() && visit(it)
	})
}

// All visits every item, oldest first.
func (t Timeline) All(r *Reader, visit func(Item) bool) {
	s := r.Scan()
	defer s.Close()
	t.Each(&s, Bottom, Top, record.Ascending, visit)
}

// EachFeed visits the feeds whose timelines hold a post, once each.
func EachFeed(it *Item, to []uint32, visit func(feed uint32)) {
	if !it.Is(IsOnly) && !slices.Contains(to, it.Author) {
		visit(it.Author)
	}
	for _, feed := range to {
		visit(feed)
	}
}

// InFeed reports whether a feed's timeline holds a post.
func InFeed(it *Item, to []uint32, feed uint32) bool {
	return !it.Is(IsOnly) && it.Author == feed || slices.Contains(to, feed)
}
