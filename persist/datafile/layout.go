package datafile

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

// maxHeadRows is how far down a header is looked for, below a title or export details.
const maxHeadRows = 30

// layout is where a table's rows start, how they divide and what their columns are.
type layout struct {
	dialect
	*mapping
	skip        int  // lines above the first row
	least, most int  // columns in a row
	hashtags    bool // the first column may start with #
}

type headLine struct {
	number int
	text   string
}

var (
	errNoHeader = errors.New("is taken for a row only with --no-header")
	// headerWord matches what marks a header, whether or not it says what the columns are.
	headerWord = oneOf(`(follow(er|ee|ed|ing|s|ers)|feed|user|source|target|from|to|src|dst|destination|account|friend|fan|subscriber|` +
		`author|member|who|whom|node|id|name|time|body|true|false)(account|user|node)?(name|id|address)?`)
	// spacedRow matches KONECT's numbers, between tabs and spaces, and NetworkX's 1 2 {'a': 3, 'b': 4}.
	spacedRow = regexp.MustCompile(`^[-\d.\s]*\d +[-\d][-\d.\s]*$|^[^\s,;|]+ [^\s,;|]+ \{.*\}$`)
	// yearOrMore is in every time, and in no name of a time's column.
	yearOrMore = regexp.MustCompile(`\d{4}`)
)

func isHeaderWord(field string) bool {
	return headerWord.MatchString(fold(field)) || strings.HasSuffix(strings.ToLower(field), "_id")
}

// fields splits a line of the head, which may be anything.
func (d dialect) fields(line string) []string {
	fields, err := d.split(line)
	if err != nil { // such as a quote that closes on a later line
		fields, _ = d.split(line + `"`)
	}
	for i := range fields {
		fields[i] = strings.TrimSpace(fields[i])
	}
	return fields
}

// isHeader reports whether fields name the required parts. A choice by number names nothing.
func (t *table) isHeader(fields []string) bool {
	names := slices.Clone(t.choices)
	for i, choice := range names {
		if isDigits(choice) {
			names[i] = ""
		}
	}
	return t.match(fields, names).missing == nil
}

// findLayout takes the first line that is a header, under any separator.
func (t *table) findLayout(head []string) (*layout, error) {
	var rows, comments []headLine
	for i, line := range head {
		switch {
		case isBlank(line), len(rows) == maxHeadRows:
		case t.kind.freeText || !isComment(line, t.choices[len(t.choices)-1] == "1"):
			rows = append(rows, headLine{i + 1, line})
		case rows == nil:
			comments = append(comments, headLine{i + 1, line})
		}
	}
	separators := []string{"\t", ",", ";", "|", " "}
	if t.kind.freeText {
		separators = separators[:4]
	}
	nearest, lacking := headLine{}, t.kind.parts[:t.kind.required] // the line that is most like a header
	for i, row := range rows {
		for _, separator := range separators {
			d := dialect{separator, separator != "\t" && strings.Contains(row.text, separator+" "), t.Escapes, new(bufio.Reader)}
			header := d.fields(row.text)
			// A title such as "Follows from May to June" is not a header.
			if t.NoHeader || separator == " " && len(header) > len(d.fields(rows[len(rows)-1].text)) {
				continue
			}
			m := t.match(header, t.choices)
			numbered := t.kind.freeText && m.missing == nil && slices.Max(m.columns) < len(header) && !yearOrMore.MatchString(row.text)
			if numbered || m.missing == nil && t.isHeader(header) {
				return t.underHeader(&layout{dialect: d, mapping: m, skip: row.number}, rows[:i])
			} else if m.missing != nil && len(m.missing) < len(lacking) {
				nearest, lacking = row, m.missing
			}
		}
	}
	if rows == nil {
		rows = []headLine{{1, ""}}
	}
	l, err := t.withoutHeader(rows, comments, separators)
	if errors.Is(err, errNoHeader) {
		rows[0], err = cmp.Or(nearest, rows[0]), fmt.Errorf("is no header that names %s, and %w", strings.Join(lacking, ", "), err)
	}
	if err != nil {
		return nil, AtLine(rows[0].number, fmt.Errorf("%.80q %w; %s", rows[0].text, err, t.kind.hint))
	}
	return l, nil
}

func (t *table) underHeader(l *layout, above []headLine) (*layout, error) {
	for _, row := range above {
		if fields := l.fields(row.text); len(fields) >= len(l.header) && isDigits(fields[0]) {
			return nil, AtLine(l.skip, fmt.Errorf("a header follows the data on line %d; move it to the top", row.number))
		}
		tell(t.Note, fmt.Sprintf("line %d is above the header and was skipped: %.60q", row.number, row.text))
	}
	return t.measure(l, len(l.header)), l.unclear
}

// measure says how wide rows may be. Free text must fit exactly, since a stray separator would cut it short.
func (t *table) measure(l *layout, width int) *layout {
	l.least, l.most, l.hashtags = slices.Max(l.columns)+1, width, l.columns[len(l.columns)-1] == 0
	if t.kind.freeText {
		l.least = max(l.least, width)
	} else if isDigits(t.choices[0]) {
		l.most = math.MaxInt
	}
	return l
}

func (t *table) withoutHeader(rows, comments []headLine, separators []string) (*layout, error) {
	k, l := t.kind, &layout{dialect: dialect{t.commonSeparator(rows, separators), false, t.Escapes, new(bufio.Reader)}}
	l.padded = l.separator != "\t" && strings.Contains(rows[0].text, l.separator+` "`)
	first := l.fields(rows[0].text)
	for _, comment := range comments { // SNAP names its columns in one
		for _, d := range []dialect{l.dialect, {separator: " "}} {
			if names := d.fields(strings.TrimLeft(comment.text, "#% ")); len(names) == len(first) && t.isHeader(names) {
				l.mapping, l.skip = t.match(names, t.choices), comment.number
				return t.measure(l, len(names)), l.unclear
			}
		}
	}
	choices, named := slices.Clone(t.choices), cmp.Or(t.choices...) != ""
	for part := 0; part < k.required && !named; part++ {
		choices[part] = fmt.Sprint(part + 1)
	}
	// KONECT and NetworkX define the columns after the second.
	if comments != nil && comments[0].text[0] == '%' || l.separator == " " && strings.HasSuffix(rows[0].text, "}") {
		t.choices, named = choices, true
	}
	l.mapping = t.match(nil, choices)
	switch {
	case !t.NoHeader && (l.missing != nil || k.freeText || l.looksLikeHeader(first, rows[1:])):
		return nil, errNoHeader
	case l.missing != nil:
		return nil, fmt.Errorf("is no header, so --columns must number %s", strings.Join(l.missing, ", "))
	case !named && filled(first) > k.required:
		return nil, fmt.Errorf("has %d columns, and no header says which is which", filled(first))
	case !t.NoHeader && !isDigits(at(first, l.columns[0])):
		tell(t.Note, fmt.Sprintf("no header was found, so line %d is read as a row: %.80q", rows[0].number, rows[0].text))
	}
	return t.measure(l, max(len(first), k.required)), nil
}

// commonSeparator returns the first that most rows have or, since free text may hold any, the first in a row.
func (t *table) commonSeparator(rows []headLine, separators []string) string {
	if i := strings.IndexAny(rows[0].text, strings.Join(separators, "")); t.kind.freeText && i >= 0 {
		return rows[0].text[i : i+1]
	}
	for _, separator := range separators {
		having := slices.DeleteFunc(slices.Clone(rows), func(row headLine) bool { return !strings.Contains(row.text, separator) })
		if 2*len(having) >= len(rows) && !slices.ContainsFunc(having, func(row headLine) bool { return spacedRow.MatchString(row.text) }) {
			return separator
		}
	}
	return separators[len(separators)-1]
}

// looksLikeHeader reports whether first uses a header's words, or in some column is less like data than every row below it.
func (l *layout) looksLikeHeader(first []string, below []headLine) bool {
	suspect := false
	for column, name := range first {
		if slices.Contains(l.columns, column) && isDigits(name) {
			return false
		}
		suspect = suspect || slices.Contains(l.columns, column) && isHeaderWord(name) || len(below) > 0 &&
			!slices.ContainsFunc(below, func(row headLine) bool { return likeData(at(l.fields(row.text), column)) <= likeData(name) })
	}
	return suspect
}

// likeData ranks a word below a name with a digit or an @, and that below a number or a truth value.
func likeData(field string) int {
	switch {
	case strings.Trim(field, "0123456789.-") == "" && field != "", strings.EqualFold(field, "true"), strings.EqualFold(field, "false"):
		return 2
	case strings.ContainsAny(field, "0123456789@"):
		return 1
	}
	return 0
}
