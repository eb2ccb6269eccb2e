package schema

import (
	"slices"

	"feedline/engine/feed/record"
)

// Tags is what decides who sees a post, beyond its item. Most posts have none.
type Tags struct {
	To, Mentions []uint32 // ascending
	Labels       [][]byte // sorted
	// ListKey is the digest of the name of the audience's list. Only the post's own record has the name.
	ListKey, List []byte
	Replies       ReplyPolicy
	// Granted is when FRETAG last named the accounts above, or 0. Lapsed is those that a dump said were erased since.
	Granted uint64
	Lapsed  []uint32
	Expires int64

	Root []byte // the id of the first post of a reply's thread
	// Setter is the post whose audience a reply inherits, and Between the authors of the replies from there down.
	Setter  uint64
	Between []uint32

	Quote   uint64
	QuoteID []byte
	// Notified is the sequence numbers of the notifications that the post caused.
	Notified SeqRange
}

// ReplyPolicy says who may reply to a post. It is stored.
type ReplyPolicy byte

// ReplyPolicies has the word for each policy.
var ReplyPolicies = [...]string{"everyone", "followers", "mentioned", "nobody"}

// The policies.
const (
	RepliesEveryone ReplyPolicy = iota
	RepliesFollowers
	RepliesMentioned
	RepliesNobody
)

// Audiences has the flag for each word that names one.
var Audiences = map[string]Flags{
	"public": 0, "followers": ForFollowers, "mentioned": ForMentioned, "list": ForList, "only": IsOnly, "inherited": Inherits,
}

// Audience is the word for an item's.
func (it *Item) Audience() string {
	for word, flag := range Audiences {
		if flag == it.Flags&Restricted {
			return word
		}
	}
	return ""
}

// The parts of stored tags, of which a mask says which follow. To is stored before them.
const (
	partRoot = 1 << iota
	partNotified
	partMentions
	partLabels
	partQuote
	partSetter
	partExpires
	partRare
)

// Parts is the mask of those that there are.
func (t *Tags) Parts() (parts byte) {
	for i, present := range [...]bool{
		len(t.Root) > 0, t.Notified.Before != 0, len(t.Mentions) > 0, len(t.Labels) > 0, t.Quote != 0, t.Setter != 0, t.Expires != 0,
		len(t.ListKey)+len(t.Lapsed) > 0 || t.Replies != 0 || t.Granted != 0,
	} {
		if present {
			parts |= 1 << i
		}
	}
	return parts
}

// Append writes all but To.
func (t *Tags) Append(r record.Bytes) record.Bytes {
	parts := t.Parts()
	if r = r.Byte(parts); parts&partRoot != 0 {
		r = r.Text(t.Root)
	}
	if parts&partNotified != 0 {
		r = r.Uint(t.Notified.After).Uint(t.Notified.Before - t.Notified.After)
	}
	if parts&partMentions != 0 {
		r = r.IDs(t.Mentions)
	}
	if parts&partLabels != 0 {
		r = r.Uint(uint64(len(t.Labels)))
		for _, label := range t.Labels {
			r = r.Text(label)
		}
	}
	if parts&partQuote != 0 {
		r = r.Uint(t.Quote).Text(t.QuoteID)
	}
	if parts&partSetter != 0 {
		r = r.Uint(t.Setter).IDs(t.Between)
	}
	if parts&partExpires != 0 {
		r = r.Int(t.Expires)
	}
	if parts&partRare != 0 {
		r = r.Text(t.ListKey).Text(t.List).Byte(byte(t.Replies)).Uint(t.Granted).IDs(t.Lapsed)
	}
	return r
}

// Decode reads what Append wrote. It reuses the memory of the slices of numbers and of labels, and leaves To as it is.
func (t *Tags) Decode(d *record.Decoder) {
	*t = Tags{To: t.To, Mentions: t.Mentions[:0], Labels: t.Labels[:0], Between: t.Between[:0]}
	parts := d.Byte()
	if parts&partRoot != 0 {
		t.Root = d.Text()
	}
	if parts&partNotified != 0 {
		t.Notified.After = d.Uint()
		t.Notified.Before = t.Notified.After + d.Uint()
	}
	if parts&partMentions != 0 {
		t.Mentions = d.IDs(t.Mentions)
	}
	if parts&partLabels != 0 {
		for range d.Length() {
			t.Labels = append(t.Labels, d.Text())
		}
	}
	if parts&partQuote != 0 {
		t.Quote, t.QuoteID = d.Uint(), d.Text()
	}
	if parts&partSetter != 0 {
		t.Setter, t.Between = d.Uint(), d.IDs(t.Between)
	}
	if parts&partExpires != 0 {
		t.Expires = d.Int()
	}
	if parts&partRare != 0 {
		t.ListKey, t.List, t.Replies, t.Granted, t.Lapsed = d.Text(), d.Text(), ReplyPolicy(d.Byte()), d.Uint(), d.IDs(nil)
	}
	if int(t.Replies) >= len(ReplyPolicies) {
		d.Fail()
	}
}

// Announced returns the flags that say which tags there are.
func (t *Tags) Announced() (flags Flags) {
	for _, f := range [...]struct {
		flag    Flags
		present bool
	}{{HasTo, len(t.To) > 0}, {HasMentions, len(t.Mentions) > 0}, {HasLabels, len(t.Labels) > 0}, {IsQuote, t.Quote != 0}, {Expiring, t.Expires != 0}, {Retagged, t.Granted != 0}} {
		if f.present {
			flags |= f.flag
		}
	}
	return flags
}

// Textless returns a copy that shares nothing with an operation, and has none of the author's own words, so that it may outlive the post.
func (t *Tags) Textless() Tags {
	return Tags{
		To: t.To, Mentions: t.Mentions, ListKey: t.ListKey, Granted: t.Granted, Lapsed: t.Lapsed,
		Root: slices.Clone(t.Root), Setter: t.Setter, Between: t.Between,
	}
}

// HasLabel reports whether the post has one of some labels.
func (t *Tags) HasLabel(labels [][]byte) bool {
	return slices.ContainsFunc(t.Labels, func(own []byte) bool {
		return slices.ContainsFunc(labels, func(label []byte) bool { return string(label) == string(own) })
	})
}

// Grants reports whether an account that the post at seq names is still the one that it named: it has not been erased since.
func (t *Tags) Grants(r *Reader, seq uint64, account uint32) bool {
	return Marks.ErasedAt(r, account) < max(seq, t.Granted) && !slices.Contains(t.Lapsed, account)
}

// Mentioned reports whether the post at seq mentions an account.
func (t *Tags) Mentioned(r *Reader, seq uint64, account uint32) bool {
	return slices.Contains(t.Mentions, account) && t.Grants(r, seq, account)
}

// Thread is the id of the first post of a post's thread.
func (t *Tags) Thread(id []byte) []byte {
	if len(t.Root) > 0 {
		return t.Root
	}
	return id
}
