package datafile

import (
	"cmp"
	"encoding/json"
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

var (
	bodyName = posts.headers[0][partBody]
	// standIn matches what some apps write for no parent.
	standIn = oneOf(`0|-1|t|f|true|false|yes|no|none|nil|nan|na|n/a|undefined`)
)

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
		if parent.settled = parent.settled || t.Null != nil || p.ID == "0"; p.ReplyTo != "" && standIn.MatchString(p.ReplyTo) {
			parent.raise(r.line, "the parent %q may be a post or mean none; say what means none with --null, or pass --null= if nothing does", p.ReplyTo)
		}
		direct.settled = direct.settled || r.columns[partOnly] >= 0 || t.choices[partTo] != ""
		if i := slices.IndexFunc(p.To, func(name string) bool { return name[0] != '#' }); i >= 0 {
			direct.raise(r.line, "the post to %q may be public or private; add the column only, or pass --columns to=to if all are public", p.To[i])
		}
		return visit(p)
	})
	return cmp.Or(err, parent.unsettled(), direct.unsettled())
}

func (t *table) post(r row) (p Post, err error) {
	check := func(name string, fault error) string {
		err = cmp.Or(err, fault)
		return name
	}
	p = Post{Line: r.line, Deleted: r.deleted, ID: check(readName("id", r.value(partID)))}
	p.RepostOf = check(readReference("reposted id", r.value(partRepost)))
	if p.Deleted {
		p.Author, _ = readName("author", r.value(partAuthor)) // many apps clear it
		return p, err
	}
	p.Author, p.Body = check(readName("author", r.value(partAuthor))), r.value(partBody)
	p.ReplyTo = check(readReference("reply's parent", r.value(partReply)))
	for _, name := range splitList(r.value(partTo)) {
		p.To = append(p.To, check(readName("feed in to", name)))
	}
	only, needed := strings.TrimSpace(r.value(partOnly)), partBody+1
	if p.Only = only != "" && isTrue(only); p.RepostOf != "" {
		needed = partBody
	}
	var timeErr error
	p.Time, timeErr = t.clock.read(r.line, r.value(partTime))
	switch err = cmp.Or(r.lacks(posts, needed), err, timeErr); {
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
	case p.To != nil && !json.Valid([]byte(r.value(partTo))) && slices.ContainsFunc(p.To, func(name string) bool { return strings.ContainsAny(name, " ;|\"'") }):
		err = fmt.Errorf("to is %.60q, which may be one feed or several; separate them with commas, or write a JSON array", r.value(partTo))
	}
	return p, err
}

func readReference(what, field string) (string, error) {
	if field = strings.TrimSpace(field); isNull(field) || field == "null" {
		return "", nil
	}
	return readName(what, field)
}

// splitList reads a JSON array, PostgreSQL's {a,b}, or names between commas.
func splitList(field string) (names []string) {
	if field = strings.TrimSpace(field); isNull(field) {
		return nil
	} else if field[0] != '[' || !json.Valid([]byte(field)) {
		return strings.FieldsFunc(strings.Trim(field, "{}[]"), func(r rune) bool { return r == ',' })
	}
	for _, name := range gjson.Parse(field).Array() {
		names = append(names, name.String())
	}
	return names
}
