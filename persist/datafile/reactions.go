package datafile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"

	"feedline/engine/feed/schema/engagement"
)

// Reaction says that User gave a reaction of some kind to a post.
type Reaction struct {
	Line             int
	User, Post, Kind string
	Private          bool
}

func (r Reaction) String() string {
	return fmt.Sprintf("line %d: user %q, post %q, kind %q, private %t", r.Line, r.User, r.Post, r.Kind, r.Private)
}

// The parts of a reaction, in the order of --columns.
const (
	reactionUser = iota
	reactionPost
	reactionKind
	reactionPrivate
)

var reactions = &kind{
	parts: []string{"user", "post", "kind", "private"}, required: reactionPost + 1,
	headers: [][]*regexp.Regexp{header("",
		"(user|account|actor|reactor|liker)"+nameEndings, "(post|status|tweet|note)(id)?", "kind|reaction(kind|type)?|type|emoji", "(is)?private")},
	vague: oneOf("type"),
	hint:  "name or number the columns with --columns USER,POST,KIND",
}

// bookmark matches the kinds that apps show only to their giver.
var bookmark = oneOf(`bookmark(s|ed)?|save[sd]?`)

// ReadReactions calls visit with each reaction of a file, in the file's order.
func ReadReactions(file io.Reader, options Options, visit func(Reaction) error) error {
	t := &table{Options: options}
	return t.readLive(file, reactions, func(r row) error {
		if r.columns[reactionKind] < 0 && t.Kind == "" { // Mastodon's favourites and bookmarks have the same columns
			return errors.New("no column gives the kind of reaction; say what these are with --kind, as in --kind like or --kind bookmark")
		}
		user, post := t.name("user", r.value(reactionUser)), t.name("post", r.value(reactionPost))
		kind, private := t.name("kind", cmp.Or(t.optional(r, reactionKind), t.Kind)), t.flag(r, reactionPrivate) || t.Private
		if t.fail(engagement.Kinds.Check([]byte(kind))); t.fault != nil {
			return badRow{t.fault}
		}
		if !private && t.optional(r, reactionPrivate) == "" && bookmark.MatchString(kind) {
			private = true
			t.noteOnce("bookmarks are imported as private; to show them to others, add the column private with the value false")
		}
		return visit(Reaction{r.line, user, post, kind, private})
	})
}
