package schema

import (
	"math"
	"slices"

	"feedline/engine/feed/record"
)

const (
	spaceReposts   = 'O'
	spaceReplies   = 'R'
	spaceTimelines = 'T'

	// timelinePrefixBytes is the length of a timeline's or a change log's prefix.
	timelinePrefixBytes = 1 + 8
)

var _ = define(table{spaces: []byte{spaceReposts, spaceReplies, spaceTimelines}})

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

func (p Position) append(r record.Bytes) record.Bytes { return r.U64(uint64(p.Time)).U64(p.Seq) }
func decodePosition(d *record.Decoder) Position       { return Position{int64(d.U64()), d.U64()} }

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
	// FirstUnstored and those above it are for memory's own use.
	FirstUnstored
)

// Handle is where memory last held a post, or 0. It is never stored.
type Handle uint32

// Item is what a timeline holds of a post: enough to place it and, but for its
// TO feeds, to tell who sees it. It never changes, unless its parent was absent.
type Item struct {
	Position
	Target uint64 // the parent of a reply or the original of a repost
	Author uint32
	Other  uint32 // the target's author; 0 if an import did not know it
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

// append writes all but the position.
func (it *Item) append(r record.Bytes) record.Bytes {
	r = r.ID(uint32(it.Flags)).ID(it.Author)
	if it.Is(IsReply | IsRepost) {
		r = r.Uint(it.Target).ID(it.Other)
	}
	return r
}

func decodeItem(at Position, d *record.Decoder) Item {
	it := Item{Position: at, Flags: Flags(d.ID()), Author: d.ID()}
	if it.Is(IsReply | IsRepost) {
		it.Target, it.Other = d.Uint(), d.ID()
	}
	if it.Flags >= FirstUnstored {
		d.Fail()
	}
	return it
}

// decodeItemAt reads a timeline's key and value. A bad key marks the value bad.
func decodeItemAt(key []byte, value *record.Decoder) Item {
	rest := record.Decode(key[min(timelinePrefixBytes, len(key)):])
	it := decodeItem(decodePosition(rest), value)
	if !rest.OK() {
		value.Fail()
	}
	return it
}

// Timeline names a stored run of items in position order: a feed's posts, or a post's replies or reposts.
type Timeline struct {
	space byte
	owner uint64
}

func FeedTimeline(feed uint32) Timeline { return Timeline{spaceTimelines, uint64(feed)} }
func RepliesTo(post uint64) Timeline    { return Timeline{spaceReplies, post} }
func RepostsOf(post uint64) Timeline    { return Timeline{spaceReposts, post} }

// Feed returns whose timeline it is, or 0 if it is a post's.
func (t Timeline) Feed() uint32 {
	if t.space != spaceTimelines {
		return 0
	}
	return uint32(t.owner)
}

func (t Timeline) prefix() record.Bytes        { return record.Key(t.space).U64(t.owner) }
func (t Timeline) key(p Position) record.Bytes { return p.append(t.prefix()) }

// Each visits the items in [lower, upper).
func (t Timeline) Each(s *record.Scan, lower, upper Position, way record.Direction, visit func(Item) bool) {
	s.Each(t.key(lower), t.key(upper), way, func(key []byte, value *record.Decoder) bool {
		it := decodeItemAt(key, value)
		return value.OK() && visit(it)
	})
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
