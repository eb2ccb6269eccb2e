// Package dump defines the records of an export, which is one JSON object a line.
//
// Records are facts as a client would state them, by name and id, so a dump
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

// Version names the format of records. docs/import.md describes it.
const Version = 1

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
	TypeString       = "string"
	TypeField        = "field"
	TypeEnd          = "end"
)

// Record is one line. Its type says which other fields it has. Times are Unix milliseconds.
type Record struct {
	Type    string `json:"type"`
	Version int64  `json:"version,omitempty"`
	// Sequence is at least as high as any id that the server had made.
	Sequence int64 `json:"sequence,omitempty"`
	// Records is how many came before the end.
	Records int64 `json:"records,omitempty"`

	ID     Text   `json:"id,omitempty"`
	Author Text   `json:"author,omitempty"`
	User   Text   `json:"user,omitempty"`
	Other  Text   `json:"other,omitempty"`
	List   Text   `json:"list,omitempty"`
	Feeds  []Text `json:"feeds,omitempty"`
	Kind   Text   `json:"kind,omitempty"`
	Actor  Text   `json:"actor,omitempty"`
	Verb   Text   `json:"verb,omitempty"`
	Object Text   `json:"object,omitempty"`
	Time   int64  `json:"time,omitempty"`

	Body     Text `json:"body,omitempty"`
	RepostOf Text `json:"repostof,omitempty"`
	ReplyTo  Text `json:"replyto,omitempty"`
	// ReplyToAuthor outlives a deleted parent, and still decides who sees the reply.
	ReplyToAuthor Text `json:"replyto_author,omitempty"`
	// Via is the repost that REPLYTO named, which a retry must repeat.
	Via    Text    `json:"via,omitempty"`
	To     []Text  `json:"to,omitempty"`
	Only   bool    `json:"only,omitempty"`
	Edited int64   `json:"edited,omitempty"`
	Score  float64 `json:"score,omitempty"`

	RepostsOnly bool `json:"reposts_only,omitempty"`
	Seen        bool `json:"seen,omitempty"`
	Read        bool `json:"read,omitempty"`
	// Posts dated exactly at a seen mark's Time are unread from the post Above
	// on, and those dated a little below it from the post Late on.
	Above Text `json:"above,omitempty"`
	Late  Text `json:"late,omitempty"`

	DB      int64 `json:"db,omitempty"`
	Key     Text  `json:"key,omitempty"`
	Field   Text  `json:"field,omitempty"`
	Offset  int64 `json:"offset,omitempty"` // where a later part of a long string goes
	Value   Text  `json:"value,omitempty"`
	Expires int64 `json:"expires,omitempty"`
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
