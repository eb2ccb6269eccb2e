package datafile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"feedline/engine/feed/schema"

	"github.com/tidwall/gjson"
)

// Post is one row of a post file. At most one of ReplyTo and RepostOf is set.
// A deleted one may have nothing but its id.
type Post struct {
	Line              int
	ID, Author, Body  string
	Time              int64 // Unix milliseconds
	ReplyTo, RepostOf string
	To                []string
	Only, Deleted     bool
}

func (p Post) String() string {
	if p.Deleted {
		return fmt.Sprintf("line %d: id %q is deleted", p.Line, p.ID)
	}
	return fmt.Sprintf("line %d: id %q, author %q, time %s, body %.80q, reply %q, repost %q, to %q, only %t",
		p.Line, p.ID, p.Author, time.UnixMilli(p.Time).UTC().Format(time.RFC3339Nano), p.Body, p.ReplyTo, p.RepostOf, p.To, p.Only)
}

// The parts of a post, in the order of --columns.
const (
	partID = iota
	partAuthor
	partTime
	partBody
	partReply
	partRepost
	partTo
	partOnly
)

var posts = &kind{
	parts: []string{"id", "author", "time", "body", "reply", "repost", "to", "only"}, required: partBody + 1, freeText: true,
	headers: [][]*regexp.Regexp{header("",
		"(post|status|tweet)?id", "author(id)?|user(id|name)?|accountid",
		"time|createdat|timestamp|publishedat|postedat|created|datetime|date|ts|at", "body|text|content|fulltext|message",
		"(in)?replyto(id)?|inreplytostatusid|parent(id)?|reply", "(repost|reblog|retweet)of(id)?|retweetedstatusid|repost", "to", "only")},
	hint: "name or number the columns with --columns ID,AUTHOR,TIME,BODY",
}

// standIn matches what some apps write for no parent.
var standIn = oneOf(`0|-1|t|f|true|false|yes|no|none|nil|nan|na|n/a|undefined`)

// ReadPosts calls visit with each post of a CSV or JSON Lines file, in the file's order.
func ReadPosts(file io.Reader, options Options, visit func(Post) error) error {
	t := &table{Options: options}
	var parent, direct doubt
	err := t.read(file, posts, func(r row) error {
		p, err := t.post(r)
		if err != nil {
			return badRow{err}
		}
		if p.Body == `\N` && p.RepostOf == "" {
			t.escapes.raise(r.line, "the body %s may be a database's null; "+escapesHint, p.Body)
		}
		if parent.settleIf(t.Null != nil || p.ID == "0"); p.ReplyTo != "" && standIn.MatchString(p.ReplyTo) {
			parent.raise(r.line, "the parent %q may be a post or mean none; say what means none with --null, or pass --null= if nothing does", p.ReplyTo)
		}
		direct.settleIf(r.columns[partOnly] >= 0 || t.choices[partTo] != "")
		if i := slices.IndexFunc(p.To, func(name string) bool { return name[0] != '#' }); i >= 0 {
			direct.raise(r.line, "the post to %q may be public or private; add the column only, or pass --columns to=to if all are public", p.To[i])
		}
		return visit(p)
	})
	return cmp.Or(err, parent.err, direct.err)
}

func (t *table) post(r row) (p Post, err error) {
	name := func(what, field string) string {
		name, fault := readName(what, field)
		err = cmp.Or(err, fault)
		return name
	}
	p = Post{Line: r.line, Deleted: r.deleted, ID: name("id", r.value(partID))}
	if id := t.optional(r, partRepost); id != "" {
		p.RepostOf = name("reposted id", id)
	}
	if p.Deleted {
		p.Author, _ = readName("author", r.value(partAuthor)) // many apps clear it
		return p, err
	}
	p.Author, p.Body = name("author", r.value(partAuthor)), r.value(partBody)
	if id := t.optional(r, partReply); id != "" {
		p.ReplyTo = name("reply's parent", id)
	}
	to, only := t.optional(r, partTo), t.optional(r, partOnly)
	feeds, toErr := splitList(to)
	for _, feed := range feeds {
		p.To = append(p.To, name("feed in to", feed))
	}
	millis, timeErr := t.clock.read(r.line, r.value(partTime))
	p.Time, p.Only = millis, only != "" && isTrue(only)
	switch err = cmp.Or(err, timeErr, toErr); {
	case slices.Contains(r.columns[:partBody], -1), r.columns[partBody] < 0 && p.RepostOf == "":
		err = fmt.Errorf("the object has no %s; %s", r.missing[0], posts.hint)
	case err != nil:
	case len(p.Body) > schema.MaxBodyBytes:
		err = fmt.Errorf("the body is %d bytes long; the limit is %d", len(p.Body), schema.MaxBodyBytes)
	case !utf8.ValidString(p.Body):
		err = fmt.Errorf("the body %w", errEncoding)
	case p.RepostOf != "" && (p.ReplyTo != "" || p.To != nil):
		err = errors.New("a post cannot be both a repost and a reply, or a repost sent to feeds")
	case only != "" && !p.Only && !isUnset(only):
		err = fmt.Errorf("only is %.40q, not true or false", only)
	case p.Only && p.To == nil, len(p.To) > schema.MaxTo:
		err = fmt.Errorf("the post has %d feeds in to; only needs one, and the limit is %d", len(p.To), schema.MaxTo)
	}
	return p, err
}

// splitList reads a JSON array, PostgreSQL's {a,b}, or names between commas.
func splitList(field string) (names []string, _ error) {
	if strings.HasPrefix(field, "[") && gjson.Valid(field) {
		for _, name := range gjson.Parse(field).Array() {
			names = append(names, name.String())
		}
		return names, nil
	} else if strings.ContainsAny(strings.ReplaceAll(field, ", ", ","), " ;|\"'") {
		return nil, fmt.Errorf("to is %.60q, which may be one feed or several; separate them with commas, or write a JSON array", field)
	}
	return strings.FieldsFunc(strings.Trim(field, "{}[]"), func(r rune) bool { return r == ',' }), nil
}
