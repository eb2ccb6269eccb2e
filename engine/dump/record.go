// Package dump defines the records of an export, which is one JSON object a line.
//
// Records give data as a client would state it, by name and id, so a dump
// does not depend on the storage format. Their order is their order of
// acceptance, and each comes after those that it refers to.
package dump

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"
)

// Version names the format of records. docs/storage.md describes it.
const Version = 2

// The types of record.
const (
	TypeStart        = "feedline"
	TypeAccount      = "account"
	TypeDeleted      = "deleted"
	TypePost         = "post"
	TypeFollows      = "follows"
	TypeList         = "list"
	TypeMute         = "mute"
	TypeBlock        = "block"
	TypeReaction     = "reaction"
	TypeNotification = "notification"
	TypeSeen         = "seen"
	TypeRequest      = "request"
	TypePin          = "pin"
	TypeViewed       = "viewed"
	TypeFilter       = "filter"
	TypeString       = "string"
	TypeField        = "field"
	TypeElement      = "element"
	TypeMember       = "member"
	TypeScored       = "scored"
	TypeStream       = "stream"
	TypeEntry        = "entry"
	TypeGroup        = "group"
	TypeConsumer     = "consumer"
	TypePending      = "pending"
	TypeEnd          = "end"
)

// Record is one line. Its type says which other fields it has. Times are Unix milliseconds.
type Record struct {
	Type    string `cbor:"1,keyasint,omitzero" json:"type"`
	Version int64  `cbor:"2,keyasint,omitzero" json:"version,omitempty"`
	// Sequence, at the start, is at least as high as any id that the server had made.
	// On a reaction or a notification it gives its place in time, as Order does for each of Feeds.
	Sequence int64 `cbor:"3,keyasint,omitzero" json:"sequence,omitempty"`
	// Records is how many came before the end.
	Records int64 `cbor:"4,keyasint,omitzero" json:"records,omitempty"`

	ID     Text   `cbor:"5,keyasint,omitzero" json:"id,omitempty"`
	Author Text   `cbor:"6,keyasint,omitzero" json:"author,omitempty"`
	User   Text   `cbor:"7,keyasint,omitzero" json:"user,omitempty"`
	Other  Text   `cbor:"8,keyasint,omitzero" json:"other,omitempty"`
	List   Text   `cbor:"9,keyasint,omitzero" json:"list,omitempty"`
	Feeds  []Text `cbor:"10,keyasint,omitzero" json:"feeds,omitempty"`
	Kind   Text   `cbor:"11,keyasint,omitzero" json:"kind,omitempty"`
	Actor  Text   `cbor:"12,keyasint,omitzero" json:"actor,omitempty"`
	Verb   Text   `cbor:"13,keyasint,omitzero" json:"verb,omitempty"`
	Object Text   `cbor:"14,keyasint,omitzero" json:"object,omitempty"`
	Time   int64  `cbor:"15,keyasint,omitzero" json:"time,omitempty"`

	Body     Text `cbor:"16,keyasint,omitzero" json:"body,omitempty"`
	RepostOf Text `cbor:"17,keyasint,omitzero" json:"repostof,omitempty"`
	ReplyTo  Text `cbor:"18,keyasint,omitzero" json:"replyto,omitempty"`
	// ReplyToAuthor outlives a deleted parent, and still decides who sees the reply.
	ReplyToAuthor Text `cbor:"19,keyasint,omitzero" json:"replyto_author,omitempty"`
	// Via is the repost that REPLYTO named, which a retry must repeat.
	Via    Text    `cbor:"20,keyasint,omitzero" json:"via,omitempty"`
	To     []Text  `cbor:"21,keyasint,omitzero" json:"to,omitempty"`
	Only   bool    `cbor:"22,keyasint,omitzero" json:"only,omitempty"`
	Edited int64   `cbor:"23,keyasint,omitzero" json:"edited,omitempty"`
	Score  float64 `cbor:"24,keyasint" json:"score,omitempty"`

	RepostsOnly bool `cbor:"25,keyasint,omitzero" json:"reposts_only,omitempty"`
	Seen        bool `cbor:"26,keyasint,omitzero" json:"seen,omitempty"`
	Read        bool `cbor:"27,keyasint,omitzero" json:"read,omitempty"`
	// Posts dated exactly at a seen mark's Time are unread from the post Above
	// on, and those dated a little below it from the post Late on.
	Above Text `cbor:"28,keyasint,omitzero" json:"above,omitempty"`
	Late  Text `cbor:"29,keyasint,omitzero" json:"late,omitempty"`

	DB      int64 `cbor:"30,keyasint,omitzero" json:"db,omitempty"`
	Key     Text  `cbor:"31,keyasint,omitzero" json:"key,omitempty"`
	Field   Text  `cbor:"32,keyasint,omitzero" json:"field,omitempty"`
	Offset  int64 `cbor:"33,keyasint,omitzero" json:"offset,omitempty"` // where a later part of a long string goes, or an element's index
	Value   Text  `cbor:"34,keyasint,omitzero" json:"value,omitempty"`
	Expires int64 `cbor:"35,keyasint,omitzero" json:"expires,omitempty"`

	FieldExpires int64 `cbor:"85,keyasint,omitzero" json:"field_expires,omitempty" since:"2"`

	Order   []int64 `cbor:"40,keyasint,omitzero" json:"order,omitempty" since:"2"`
	Private bool    `cbor:"41,keyasint,omitzero" json:"private,omitempty" since:"2"`

	Mentions []Text `cbor:"42,keyasint,omitzero" json:"mentions,omitempty"`
	Labels   []Text `cbor:"43,keyasint,omitzero" json:"labels,omitempty"`
	// Audience is public if it is left out. "list" goes with List. "inherited" with no
	// AudienceOf is what FPUBLISH does with a post that gives no audience.
	Audience   string `cbor:"44,keyasint,omitzero" json:"audience,omitempty"`
	AudienceOf Text   `cbor:"45,keyasint,omitzero" json:"audienceof,omitempty"`
	Between    []Text `cbor:"46,keyasint,omitzero" json:"between,omitempty"`
	// Lapsed is the accounts that a post names, and that have been erased since.
	Lapsed    []Text `cbor:"47,keyasint,omitzero" json:"lapsed,omitempty"`
	Replies   string `cbor:"48,keyasint,omitzero" json:"replies,omitempty"`
	QuoteOf   Text   `cbor:"49,keyasint,omitzero" json:"quoteof,omitempty"`
	Root      Text   `cbor:"50,keyasint,omitzero" json:"root,omitempty"`
	Addressee Text   `cbor:"51,keyasint,omitzero" json:"addressee,omitempty"`
	Retagged  bool   `cbor:"52,keyasint,omitzero" json:"retagged,omitempty"`
	TakenDown bool   `cbor:"53,keyasint,omitzero" json:"takendown,omitempty"`
	// Deleted makes a post the placeholder of one whose replies live on.
	Deleted   bool `cbor:"54,keyasint,omitzero" json:"deleted,omitempty"`
	Suspended bool `cbor:"55,keyasint,omitzero" json:"suspended,omitempty"`
	// IDs is the posts that a user has viewed, oldest view first.
	IDs []Text `cbor:"56,keyasint,omitzero" json:"ids,omitempty"`

	// MemberScore is a sorted set's. It is text, since JSON has no infinity.
	MemberScore string `cbor:"70,keyasint,omitzero" json:"zscore,omitempty"`
	MaxDeleted  Text   `cbor:"71,keyasint,omitzero" json:"max_deleted,omitempty"`
	// Count is a stream's entries ever added, those that a group has read if that is known, or a pending entry's deliveries.
	Count    *int64 `cbor:"72,keyasint,omitzero" json:"count,omitempty"`
	Pairs    []Text `cbor:"73,keyasint,omitzero" json:"pairs,omitempty"`
	Group    Text   `cbor:"74,keyasint,omitzero" json:"group,omitempty"`
	Consumer Text   `cbor:"75,keyasint,omitzero" json:"consumer,omitempty"`
	Active   int64  `cbor:"76,keyasint,omitzero" json:"active,omitempty"`
}

// OfStream reports whether the record is a part of a stream.
func (r *Record) OfStream() bool {
	return r.Type == TypeStream || r.Type == TypeEntry || r.Type == TypeGroup || r.Type == TypeConsumer || r.Type == TypePending
}

// Parse reads one line. It refuses a field that it does not know, which would otherwise be lost, and a value out of range.
func Parse(line []byte) (r Record, err error) {
	if !utf8.Valid(line) {
		return r, errors.New("the record is not UTF-8")
	}
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&r); err != nil {
		return r, fmt.Errorf("the line is not a whole dump record: %w", err)
	}
	if len(bytes.TrimSpace(line[decoder.InputOffset():])) > 0 {
		return r, errors.New("the line holds more than one record")
	}
	return r, r.check()
}

// Writer writes each record as a line, in one call to its destination.
type Writer struct {
	encoder *json.Encoder
	records int64
}

// NewWriter starts a dump.
func NewWriter(w io.Writer) *Writer { return &Writer{encoder: newEncoder(w)} }

func newEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// Write keeps nothing of r.
func (w *Writer) Write(r *Record) error {
	w.records++
	return w.encoder.Encode(r)
}

// End writes the record by which a whole dump is told from a truncated one.
func (w *Writer) End() error { return w.Write(&Record{Type: TypeEnd, Records: w.records}) }
