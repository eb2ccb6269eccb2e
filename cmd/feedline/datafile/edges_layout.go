package datafile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// edgeHeaders are the known pairs of who follows and who is followed, as stem leaves them.
var edgeHeaders = [][2]string{
	{"follower", "followee"}, {"follower", "followed"}, {"follower", "following"}, {"follower", "feed"},
	{"follower", "target"}, {"follower", "user"}, {"user", "feed"}, {"user", "followee"}, {"user", "followed"},
	{"user", "following"}, {"user", "follows"}, {"user", "target"}, {"source", "target"}, {"from", "to"},
	{"src", "dst"}, {"source", "destination"}, {"account", "target"},
}

// headerWords are further words that mark a header, but do not say which way its edges run.
var headerWords = []string{"id", "name", "node", "friend", "fan", "subscriber", "author", "member", "followers", "who", "whom"}

// stem makes "FromNodeId", "from_user" and "from" the same name.
func stem(name string) string {
	name = fold(name)
	for _, suffix := range []string{"id", "name", "node", "user", "account"} {
		if len(name) > len(suffix) {
			name = strings.TrimSuffix(name, suffix)
		}
	}
	return name
}

// knownEdgeColumns finds the two columns in a header that needs no --columns.
func knownEdgeColumns(header []string) (user, feed int, ok bool) {
	stems := make([]string, len(header))
	for i, name := range header {
		stems[i] = stem(name)
	}
	for _, pair := range edgeHeaders {
		if user, feed = slices.Index(stems, pair[0]), slices.Index(stems, pair[1]); user >= 0 && feed >= 0 {
			return user, feed, true
		}
	}
	return 0, 1, false
}

// pick sets the two columns, and reports whether fields is a header that names them.
func (l *edgeLayout) pick(fields, choices []string) (named bool) {
	l.user, l.feed, named = knownEdgeColumns(fields)
	if len(choices) == 0 {
		return named
	}
	l.user, l.feed = findColumn(fields, choices[0]), findColumn(fields, choices[1])
	return l.user >= 0 && l.feed >= 0 && (named || !isColumnNumber(choices[0]) || !isColumnNumber(choices[1]))
}

func findEdgeLayout(text *Text, options Options) (*edgeLayout, error) {
	rows, comment := text.headLines()
	l := &edgeLayout{}
	found := false
	if !options.NoHeader {
		l.layout, found = findHeader(rows, edgeSeparators, func(fields []string) bool { return l.pick(fields, options.Columns) })
	}
	var err error
	if found {
		err = cmp.Or(l.checkAboveHeader(rows, options), l.checkRowNames(rows, options))
	} else {
		err = l.withoutHeader(rows, comment, options)
	}
	if err == nil && l.user == l.feed {
		err = errors.New("--columns names the same column twice")
	}
	// Where feeds come first, #golang is a hashtag.
	l.comments = l.feed != 0 || !found
	return l, err
}

// checkRowNames stops at the row numbers that R's write.table puts first, and leaves out of the header.
func (l *edgeLayout) checkRowNames(rows []headLine, options Options) error {
	first := slices.IndexFunc(rows, func(row headLine) bool { return row.number > l.skip })
	if first < 0 || slices.ContainsFunc(options.Columns, isColumnNumber) {
		return nil
	}
	if row := rows[first]; strings.HasPrefix(row.text, `"1"`) && len(split(row.text, l.separator)) == len(l.header)+1 {
		return AtLine(row.number, fmt.Errorf("the row has one column more than the header; "+
			"pass --columns %d,%d if the first is a row number, or else --columns %d,%d", l.user+2, l.feed+2, l.user+1, l.feed+1))
	}
	return nil
}

func (l *edgeLayout) withoutHeader(rows []headLine, comment string, options Options) error {
	l.layout = layout{separator: guessSeparator(rows)}
	if len(rows) == 0 {
		l.user, l.feed = 0, 1
		return nil
	}
	l.skip = rows[0].number - 1
	l.padded = l.separator != '\t'
	first := split(rows[0].text, l.separator)
	for _, separator := range []rune{l.separator, spaces} {
		if names := split(comment, separator); len(names) == len(first) && l.pick(names, options.Columns) {
			return nil // SNAP names its columns in a comment
		}
	}
	if l.pick(nil, options.Columns); l.user < 0 || l.feed < 0 {
		return AtLine(rows[0].number, fmt.Errorf("no header has the columns %q; the file starts with %.80q",
			strings.Join(options.Columns, ","), rows[0].text))
	}
	switch {
	case options.NoHeader || len(first) <= max(l.user, l.feed):
	case l.looksLikeHeader(first, rows[1:]):
		return AtLine(rows[0].number, fmt.Errorf("%.80q looks like a header or a title, but does not say who follows whom; "+
			"name the two columns with --columns FOLLOWER,FOLLOWED, or pass --no-header if it is a follow", rows[0].text))
	case !isDigits(first[l.user]) && !isDigits(first[l.feed]):
		options.note("no header was found, so line %d is read as: %q follows %q", rows[0].number, first[l.user], first[l.feed])
	}
	return nil
}

// withAttributes matches a row as NetworkX writes it, whose commas separate nothing: 1 2 {'a': 3, 'b': 4}.
var withAttributes = regexp.MustCompile(`^[^\s,;|]+ [^\s,;|]+ \{.*\}$`)

// guessSeparator returns the first separator that most rows have.
func guessSeparator(rows []headLine) rune {
	if slices.ContainsFunc(rows, func(row headLine) bool {
		// KONECT mixes tabs and spaces between numbers.
		spacedNumbers := strings.Trim(row.text, "0123456789.- \t") == "" && strings.Contains(strings.TrimSpace(row.text), " ")
		return spacedNumbers || withAttributes.MatchString(row.text)
	}) {
		return spaces
	}
	for _, separator := range edgeSeparators {
		having := 0
		for _, row := range rows {
			if strings.ContainsRune(row.text, separator) {
				having++
			}
		}
		if 2*having >= len(rows) {
			return separator
		}
	}
	return spaces
}

// looksLikeHeader reports whether first uses a header's words, or lacks the
// digits that every row below it has in some column.
func (l *edgeLayout) looksLikeHeader(first []string, below []headLine) bool {
	if isDigits(first[l.user]) || isDigits(first[l.feed]) {
		return false
	}
	if isHeaderWord(first[l.user]) || isHeaderWord(first[l.feed]) {
		return true
	}
	for column, name := range first {
		differs := len(below) > 0
		for _, row := range below {
			fields := split(row.text, l.separator)
			differs = differs && column < len(fields) && isMoreNumeric(fields[column], name)
		}
		if differs {
			return true
		}
	}
	return false
}

func isMoreNumeric(value, name string) bool {
	return name != "" && (isDigits(value) && strings.Trim(name, "0123456789.-") != "" ||
		strings.ContainsFunc(value, isDigit) && !strings.ContainsFunc(name, isDigit))
}

func isHeaderWord(field string) bool {
	word := stem(field)
	return slices.Contains(headerWords, word) || strings.HasSuffix(strings.ToLower(field), "_id") ||
		slices.ContainsFunc(edgeHeaders, func(pair [2]string) bool { return slices.Contains(pair[:], word) })
}
