package datafile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"

	"feedline/engine/feed/schema"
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
	return t.read(file, reactions, func(r row) error {
		switch err := t.lacksPart(r); {
		case err != nil:
			return err
		case r.deleted:
			tell(t.Skip, "deleted")
			return nil
		case r.columns[reactionKind] < 0 && t.Kind == "": // Mastodon's favourites and bookmarks have the same columns
			return errors.New("no column gives the kind of reaction; say what these are with --kind, as in --kind like or --kind bookmark")
		}
		reaction, err := t.reaction(r)
		if err != nil {
			return badRow{err}
		}
		return visit(reaction)
	})
}

func (t *table) reaction(r row) (Reaction, error) {
	user, userErr := readName("user", r.value(reactionUser))
	post, postErr := readName("post", r.value(reactionPost))
	kind, kindErr := readName("kind", cmp.Or(t.optional(r, reactionKind), t.Kind))
	private, privateErr := t.flag(r, reactionPrivate)
	if !t.Private && t.optional(r, reactionPrivate) == "" && bookmark.MatchString(kind) {
		private = true
		t.noteOnce("bookmarks are imported as private; to show them to others, add the column private with the value false")
	}
	return Reaction{r.line, user, post, kind, private || t.Private}, cmp.Or(userErr, postErr, kindErr, privateErr, schema.Kinds.Check([]byte(kind)))
}
