package datafile

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strings"
)

// Edge says that User follows Feed.
type Edge struct {
	Line       int
	User, Feed string
}

func (e Edge) String() string { return fmt.Sprintf("line %d: %q follows %q", e.Line, e.User, e.Feed) }

const (
	// nameEndings make "FromNodeId", "from_user" and "from" the same name.
	nameEndings   = "(account)?(user)?(node)?(name)?(id)?"
	followedNames = "followee|followed|following|feed|target"
)

var follows = &kind{
	parts: []string{"follower", "followed"}, required: 2,
	headers: [][]*regexp.Regexp{
		header(nameEndings, "follower", followedNames+"|user"), header(nameEndings, "user", followedNames+"|follows"),
		header(nameEndings, "source", "target|destination"), header(nameEndings, "from", "to"),
		header(nameEndings, "src", "dst"), header(nameEndings, "account", "target"),
	},
	hint: "name or number the columns with --columns FOLLOWER,FOLLOWED or, if the file lists whom one user follows, name them with --follower",
}

// followsOfOne is a list of whom one user follows, such as Mastodon's following_accounts.csv.
var followsOfOne = &kind{
	parts: []string{"followed"}, required: 1,
	headers: [][]*regexp.Regexp{header(nameEndings, followedNames+"|follows|accountaddress|account|acct|user")},
	hint:    "name or number the column with --columns FOLLOWED",
}

// ReadEdges calls visit with each edge of an edge list, in the file's order.
func ReadEdges(file io.Reader, options Options, visit func(Edge) error) error {
	t, k := &table{Options: options}, follows
	if options.Follower != "" {
		k = followsOfOne
	}
	return t.read(file, k, func(r row) error {
		switch a, b := at(r.free, r.columns[0]), at(r.free, r.columns[k.required-1]); {
		case r.missing != nil:
			return badRow{fmt.Errorf("the object has no %s; %s", r.missing[0], k.hint)}
		case isIDBesideName(a, b), isIDBesideName(b, a):
			return fmt.Errorf("the columns %q and %q pair an id with a name; if that is meant, name them with --columns", r.header[r.columns[0]], r.header[r.columns[1]])
		case r.deleted:
			tell(t.Skip, "deleted")
			return nil
		}
		user, userErr := readName("follower", cmp.Or(options.Follower, r.value(0)))
		feed, feedErr := readName("followed feed", r.value(k.required-1))
		if err := cmp.Or(userErr, feedErr); err != nil {
			return badRow{err}
		}
		return visit(Edge{r.line, user, feed})
	})
}

func isIDBesideName(a, b string) bool {
	return strings.HasSuffix(a, "id") && strings.HasSuffix(b, "name")
}
