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
	Follows = newRelation("follows", "followed feed", "--follower", kind{parts: []string{"follower", "followed"}, foreignValue: oneOf(`(block|mute|muting).*`)}, followedNames)
	Blocks  = newRelation("blocks", "blocked account", "--user", kind{
		parts: []string{"blocker", "blocked"}, plain: oneOf(`(date|time)?blocked(at|on|date|time|since)?`),
		foreign: oneOf(`show(reblogs|boosts)|hidenotifications`), foreignValue: oneOf(`(follow|friend|mut).*`),
	}, blockedNames)
	Mutes = newRelation("mutes", "muted account", "--user", kind{
		parts: []string{"muter", "muted", "expires", "reposts", "notifications"}, foreign: oneOf(`show(reblogs|boosts)`),
		foreignValue: oneOf(`(follow|friend|block).*`),
	}, mutedNames, "expires(at|on)?|expiry(date|time)?|expiration(date|time)?|(muted?)?until|endsat", "repostsonly|onlyreposts", "(hide|mute)notifications")
)

// newRelation completes k with the headers of an edge list. others are the names of its second part, and optional those of the rest.
func newRelation(verb, object, userFlag string, k kind, others string, optional ...string) *Relation {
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
	return &Relation{verb, object, &all, &ofOne}
}

// Read calls visit with each edge of an edge list, in the file's order.
func (rel *Relation) Read(file io.Reader, options Options, visit func(Edge) error) error {
	t, k := &table{Options: options}, rel.all
	if options.User != "" {
		k = rel.ofOne
	}
	return t.readLive(file, k, func(r row) error {
		if a, b := at(r.free, r.columns[0]), at(r.free, r.columns[k.required-1]); isIDBesideName(a, b) || isIDBesideName(b, a) {
			return fmt.Errorf("the columns %q and %q pair an id with a name; if that is meant, name them with --columns", r.header[r.columns[0]], r.header[r.columns[1]])
		}
		edge := Edge{Line: r.line, verb: rel.verb}
		edge.User, edge.Feed = t.name(rel.all.parts[0], cmp.Or(options.User, r.value(0))), t.name(rel.object, r.value(k.required-1))
		if t.fault == nil && len(k.parts) > k.required {
			t.mute(r, k.required, &edge)
		}
		if t.fault != nil {
			return badRow{t.fault}
		} else if edge.Expires != 0 && edge.Expires <= time.Now().UnixMilli() {
			tell(t.Skip, "expired")
			return nil
		}
		return visit(edge)
	})
}

// mute reads the parts after the names, which only mutes have.
func (t *table) mute(r row, first int, e *Edge) {
	expires, reposts, notifications := first, first+1, first+2
	expiry, err := t.clock.readExpiry(r.line, t.optional(r, expires))
	t.fail(err)
	e.Expires, e.RepostsOnly = expiry, t.flag(r, reposts)
	if !t.flag(r, notifications) && !e.RepostsOnly && t.optional(r, notifications) != "" {
		t.noteOnce("some mutes let notifications through; here a mute hides those too")
	}
}

func isIDBesideName(a, b string) bool {
	return strings.HasSuffix(a, "id") && strings.HasSuffix(b, "name")
}
