package datafile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"

	"feedline/engine/feed/schema"
)

// Post is one row of a post file. A repost has only an id, an author and a time beside RepostOf.
// A deleted one has no body or labels. It may have little but its id, and then its Time is 0.
type Post struct {
	Line                       int
	ID, Author, Body           string
	Time                       int64 // Unix milliseconds
	ReplyTo, RepostOf, QuoteOf string
	To, Mentions, Labels       []string
	// Audience is empty if the row gives none, or has Only. List goes with the audience of that name.
	Audience, List string
	Only, Deleted  bool
}

// Restricted reports whether the row keeps its post from the public.
func (p Post) Restricted() bool { return p.Only || p.Audience != unstated && p.Audience != Public }

// Inherits reports whether the post above decides who may see this one.
func (p Post) Inherits() bool { return p.ReplyTo != "" && p.Audience == unstated && !p.Only }

func (p Post) String() string {
	if p.Deleted {
		return fmt.Sprintf("line %d: id %q is deleted", p.Line, p.ID)
	}
	text := fmt.Sprintf("line %d: id %q, author %q, time %s, body %.80q", p.Line, p.ID, p.Author, formatTime(p.Time), p.Body)
	for _, part := range [][2]string{{"reply", p.ReplyTo}, {"repost", p.RepostOf}, {"quote", p.QuoteOf}} {
		if part[1] != "" {
			text += fmt.Sprintf(", %s %q", part[0], part[1])
		}
	}
	for i, names := range [][]string{p.To, p.Mentions, p.Labels} {
		if names != nil {
			text += fmt.Sprintf(", %s %q", []string{"to", "mentions", "labels"}[i], names)
		}
	}
	switch {
	case p.Only:
		return text + ", audience only"
	case p.Inherits():
		return text + ", audience inherited"
	case p.Audience == List:
		return text + fmt.Sprintf(", audience list %q", p.List)
	}
	return text + ", audience " + cmp.Or(p.Audience, Public)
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
	partAudience
	partList
	partMentions
	partLabels
	partQuote
	partLanguage
	partSensitive
)

var posts = &kind{
	parts: []string{
		"id", "author", "time", "body", "reply", "repost", "to", "only", "audience", "list", "mentions", "labels", "quote", "language", "sensitive",
	},
	required: partBody + 1, freeText: true,
	headers: [][]*regexp.Regexp{header("",
		"(post|status|tweet)?id", "author(id)?|user(id|name)?|accountid",
		"time|createdat|timestamp|publishedat|postedat|created|datetime|date|ts|at", "body|text|content|fulltext|message",
		"(in)?replyto(id)?|inreplytostatusid|parent(id)?|reply", "(repost|reblog|retweet)of(id)?|retweetedstatusid|repost",
		"to(feeds?)?", "only", "audience|visibility|visibleto|privacy", "(audience)?list(name)?",
		"mention(s|ed)?|mention(ed)?(account|user)?(ids?|names?)|mentioned(account|user)s|usermentions", "labels?",
		"quoteof(id)?|quoted?(status|post|tweet)?id|quoted?", "language(code)?|lang", "(is)?sensitive")},
	vague: oneOf("reply|repost|quoted?|privacy|lang"),
	hint:  "name or number the columns with --columns ID,AUTHOR,TIME,BODY",
}

// standIn matches what some apps write for no parent.
var standIn = oneOf(`0|-1|t|f|true|false|yes|no|none|nil|nan|na|n/a|undefined`)

// ReadPosts calls visit with each post of a CSV or JSON Lines file, in the file's order.
func ReadPosts(file io.Reader, options Options, visit func(Post) error) error {
	t := &table{Options: options}
	audiences := audiences{table: t}
	if options.BadRow != nil {
		t.BadRow = func(err error) {
			audiences.firstBad = cmp.Or(audiences.firstBad, err)
			options.BadRow(err)
		}
	}
	var parent doubt
	err := t.read(file, posts, func(r row) error {
		p := Post{Line: r.line, Deleted: r.deleted}
		if err := audiences.read(r, &p); err != nil && !p.Deleted {
			return err
		} else if err != nil {
			p.Audience = Mentioned // whatever it was, its replies must not be wider
		}
		audiences.restricts = audiences.restricts || p.Restricted()
		if err := t.post(r, &p); err != nil {
			return badRow{err}
		}
		if p.RepostOf != "" && p.Restricted() && !p.Deleted {
			tell(t.Skip, "a repost that is not public, since here it would be")
			return nil
		}
		if p.Body == `\N` && p.RepostOf == "" {
			t.escapes.raise(r.line, "the body %s may be a database's null; "+escapesHint, p.Body)
		}
		parent.resolveIf(t.Null != nil || p.ID == "0")
		for _, id := range [...]string{p.ReplyTo, p.QuoteOf} {
			if id != "" && !p.Deleted && standIn.MatchString(id) {
				parent.raise(r.line, "the reference %q may be a post or mean none; say what means none with --null, or pass --null= if nothing does", id)
			}
		}
		audiences.observe(r, p)
		return visit(p)
	})
	return cmp.Or(err, parent.err, audiences.unresolved())
}

// post reads all of p but its audience.
func (t *table) post(r row, p *Post) (err error) {
	reference := func(what string, part int) string {
		if id := t.optional(r, part); id != "" {
			return t.name(what, id)
		}
		return ""
	}
	p.ID, p.RepostOf = t.name("id", r.value(partID)), reference("reposted id", partRepost)
	if t.fault != nil && p.Deleted {
		return t.fault
	} else if p.Deleted { // many apps clear the rest, so a fault in it is none of the row
		defer func() {
			if p.Body, p.Labels, p.QuoteOf = "", nil, ""; err != nil {
				p.Time, err = 0, nil
			}
		}()
	}
	p.Author, p.Body = t.name("author", r.value(partAuthor)), r.value(partBody)
	p.ReplyTo, p.QuoteOf = reference("reply's parent", partReply), reference("quoted id", partQuote)
	p.Time, err = t.clock.read(r.line, r.value(partTime))
	t.fail(err)
	switch t.tags(r, p); {
	case min(r.columns[partID], r.columns[partAuthor], r.columns[partTime]) < 0, r.columns[partBody] < 0 && p.RepostOf == "":
		return t.lacksPart(r)
	case t.fault != nil:
		return t.fault
	case len(p.Body) > schema.MaxBodyBytes:
		return fmt.Errorf("the body is %d bytes long; the limit is %d", len(p.Body), schema.MaxBodyBytes)
	case !utf8.ValidString(p.Body):
		return fmt.Errorf("the body %w", errEncoding)
	case p.RepostOf != "" && (p.ReplyTo != "" || p.QuoteOf != "" || p.To != nil):
		return errors.New("a post cannot be both a repost and a reply or a quote, or a repost sent to feeds")
	case p.Only && p.To == nil, len(p.To) > schema.MaxTo:
		return fmt.Errorf("the post has %d feeds in to; only needs one, and the limit is %d", len(p.To), schema.MaxTo)
	case len(p.Mentions) > schema.MaxMentions, len(p.Labels) > schema.MaxLabels:
		return fmt.Errorf("the post has %d mentions and %d labels; the limits are %d and %d", len(p.Mentions), len(p.Labels), schema.MaxMentions, schema.MaxLabels)
	}
	return nil
}

// tags reads a post's feeds, mentions and labels. A repost has those of its original, which files often repeat.
func (t *table) tags(r row, p *Post) {
	if p.To = t.list(r, partTo, "feed"); p.RepostOf != "" {
		p.Labels = nil
		return
	}
	p.Mentions, p.Labels = t.list(r, partMentions, "user"), append(p.Labels, t.list(r, partLabels, "label")...)
	if language := t.optional(r, partLanguage); language != "" {
		p.Labels = append(p.Labels, t.name("language's label", "lang:"+language))
	}
	if t.flag(r, partSensitive) {
		p.Labels = append(p.Labels, "sensitive")
	}
}
