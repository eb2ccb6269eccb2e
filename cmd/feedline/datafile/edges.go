package datafile

import (
	"errors"
	"fmt"
	"io"
	"strings"
)

// Edge says that User follows Feed.
type Edge struct {
	Line       int
	User, Feed string
}

// ReadEdges calls visit with each edge of an edge list, in the file's order.
func ReadEdges(file io.Reader, options Options, visit func(Edge) error) error {
	if n := len(options.Columns); n != 0 && n != 2 {
		return errors.New("--columns takes two names or numbers: who follows, then who is followed")
	}
	text, err := NewText(file, options.Encoding)
	if err != nil {
		return err
	}
	if text.startsWith(`{"`) {
		return errors.New("this is JSON, not an edge list; write its follows as CSV, or use `import posts` or `import dump`")
	}
	l, err := findEdgeLayout(text, options)
	if err != nil {
		return err
	}
	return text.eachRow(l.layout, func(line int, fields []string) error {
		edge, err := l.edge(fields)
		if err != nil {
			return options.reject(line, err)
		}
		if !options.NoHeader && l.isHeader(edge) {
			return AtLine(line, fmt.Errorf("%q and %q look like another header, under which the columns may differ; "+
				"import each file by itself or, if this is a follow, remove the real header and pass --no-header", edge.User, edge.Feed))
		}
		edge.Line = line
		return visit(edge)
	})
}

type edgeLayout struct {
	layout
	user, feed int // column indexes
}

func (l *edgeLayout) edge(fields []string) (edge Edge, err error) {
	if need := max(l.user, l.feed) + 1; len(fields) < need {
		return edge, fmt.Errorf("%.60q has %d of the %d columns needed", strings.Join(fields, string(l.separator)), len(fields), need)
	}
	if edge.User, err = readName("follower", fields[l.user]); err != nil {
		return edge, err
	}
	edge.Feed, err = readName("followed feed", fields[l.feed])
	return edge, err
}

// isHeader recognises the header of a second file that was joined onto the first.
func (l *edgeLayout) isHeader(edge Edge) bool {
	if max(l.user, l.feed) < len(l.header) && sameName(edge.User, l.header[l.feed]) && sameName(edge.Feed, l.header[l.user]) {
		return true
	}
	if strings.ContainsFunc(edge.User, isDigit) { // the usual row, and in no known header
		return false
	}
	_, _, known := knownEdgeColumns([]string{edge.User, edge.Feed})
	return known
}
