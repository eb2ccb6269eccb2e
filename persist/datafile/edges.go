package datafile

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Edge says that User follows, blocks or mutes Feed.
type Edge struct {
	Line       int
	User, Feed string
	// Only a mute has these. Expires is in Unix milliseconds, and 0 for never.
	Expires     int64
	RepostsOnly bool

	verb string
}

func (e Edge) String() string {
	text := fmt.Sprintf("line %d: %q %s %q", e.Line, e.User, e.verb, e.Feed)
	if e.RepostsOnly {
		text += ", reposts only"
	}
	if e.Expires != 0 {
		text += ", until " + formatTime(e.Expires)
	}
	return text
}

// Relation is what the rows of an edge list mean.
type Relation struct {
	verb, object string
	// ofOne is a list of one user's edges, such as Mastodon's following_accounts.csv. It has all's parts but the first.
	all, ofOne *kind
	// details reads the parts after the names, which start at first. It may be nil.
	details func(t *table, r row, first int, e Edge) (Edge, error)
}

const (
	// nameEndings make "FromNodeId", "from_user" and "from" the same name.
	nameEndings   = "(account)?(user)?(node)?(name)?(id)?"
	followedNames = "followee|followed|following|feed|target"
	blockedNames  = "blockee|blocked|blocking|target|other"
	mutedNames    = "mutee|muted|muting|target|other"
)

// The relations. Mastodon's three tables name their accounts alike, so only their other columns tell them apart.
var (
	Follows = newRelation("follows", "followed feed", "--follower", kind{parts: []string{"follower", "followed"}}, followedNames, nil)
	Blocks  = newRelation("blocks", "blocked account", "--user", kind{
		parts: []string{"blocker", "blocked"}, plain: oneOf(`(date|time)?blocked(at|on|date|time|since)?`),
		foreign: oneOf(`show(reblogs|boosts)|hidenotifications`),
	}, blockedNames, nil)
	Mutes = newRelation("mutes", "muted account", "--user", kind{
		parts: []string{"muter", "muted", "expires", "reposts", "notifications"}, foreign: oneOf(`show(reblogs|boosts)`),
	}, mutedNames, readMute, "expires(at|on)?|expiry(date|time)?|expiration(date|time)?|(muted?)?until|endsat", "repostsonly|onlyreposts", "(hide|mute)notifications")
)

// newRelation completes k with the headers of an edge list. others are the names of its second part, and optional those of the rest.
func newRelation(verb, object, userFlag string, k kind, others string, details func(*table, row, int, Edge) (Edge, error), optional ...string) *Relation {
	names := func(required ...string) []*regexp.Regexp {
		return slices.Concat(header(nameEndings, required...), header("", optional...))
	}
	all, ofOne := k, k
	all.required, all.headers = 2, [][]*regexp.Regexp{
		names(k.parts[0], others+"|user"), names("user", others+"|"+verb),
		names("source", "target|destination"), names("from", "to"), names("src", "dst"), names("account", "target"),
	}
	all.hint = fmt.Sprintf("name or number the columns with --columns %s or, if the file lists whom one user %s, name them with %s",
		strings.ToUpper(strings.Join(k.parts[:2], ",")), verb, userFlag)
	ofOne.parts, ofOne.required = k.parts[1:], 1
	ofOne.headers = [][]*regexp.Regexp{names(others + "|" + verb + "|accountaddress|account|acct|user")}
	ofOne.hint = "name or number the column with --columns " + strings.ToUpper(k.parts[1])
	return &Relation{verb, object, &all, &ofOne, details}
}

// Read calls visit with each edge of an edge list, in the file's order.
func (rel *Relation) Read(file io.Reader, options Options, visit func(Edge) error) error {
	t, k := &table{Options: options}, rel.all
	if options.User != "" {
		k = rel.ofOne
	}
	return t.read(file, k, func(r row) error {
		if err := t.lacksPart(r); err != nil {
			return err
		}
		switch a, b := at(r.free, r.columns[0]), at(r.free, r.columns[k.required-1]); {
		case isIDBesideName(a, b), isIDBesideName(b, a):
			return fmt.Errorf("the columns %q and %q pair an id with a name; if that is meant, name them with --columns", r.header[r.columns[0]], r.header[r.columns[1]])
		case r.deleted:
			tell(t.Skip, "deleted")
			return nil
		}
		user, userErr := readName(rel.all.parts[0], cmp.Or(options.User, r.value(0)))
		feed, feedErr := readName(rel.object, r.value(k.required-1))
		edge, err := Edge{Line: r.line, User: user, Feed: feed, verb: rel.verb}, cmp.Or(userErr, feedErr)
		if err == nil && rel.details != nil {
			edge, err = rel.details(t, r, k.required, edge)
		}
		if err != nil {
			return badRow{err}
		} else if edge.Expires != 0 && edge.Expires <= time.Now().UnixMilli() {
			tell(t.Skip, "expired")
			return nil
		}
		return visit(edge)
	})
}

func readMute(t *table, r row, first int, e Edge) (Edge, error) {
	expires, reposts, notifications := first, first+1, first+2
	var expiryErr, repostsErr error
	e.Expires, expiryErr = t.clock.readExpiry(r.line, t.optional(r, expires))
	e.RepostsOnly, repostsErr = t.flag(r, reposts)
	hides, hidesErr := t.flag(r, notifications)
	if !hides && !e.RepostsOnly && t.optional(r, notifications) != "" {
		t.noteOnce("some mutes let notifications through; here a mute hides those too")
	}
	return e, cmp.Or(expiryErr, repostsErr, hidesErr)
}

func isIDBesideName(a, b string) bool {
	return strings.HasSuffix(a, "id") && strings.HasSuffix(b, "name")
}
