package datafile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// maxHeadRows is how far down a header is looked for, below a title or export details.
const maxHeadRows = 30

var (
	// headerWord matches what marks a header, whether or not it says what the columns are.
	headerWord = oneOf(`(follow(er|ee|ed|ing|s|ers)|(block|mut)e[dr]|feed|user|source|target|from|to|src|dst|destination|account|friend|fan|` +
		`subscriber|author|member|who|whom|node|id|name|time|body|true|false)(account|user|node)?(name|id|address)?`)
	// yearOrMore is in every time, and in no name of a time's column.
	yearOrMore = regexp.MustCompile(`\d{4}`)
	// unlikeNames matches a date or a piece of SQL, which starts an edge list only if a flag says so.
	unlikeNames = regexp.MustCompile(`^\(|\);?$|^\d{4}-\d\d-\d\d($|[ T])`)
	// dataMarks are what a column's values may all have, and its name not.
	dataMarks = []*regexp.Regexp{oneOf(`[-.\d]+|true|false`), regexp.MustCompile(`[\d@]`)}
)

func isHeaderWord(field string) bool {
	return headerWord.MatchString(fold(field)) || strings.HasSuffix(strings.ToLower(field), "_id")
}

// cells splits a line of the head, which may be anything.
func (t *table) cells(separator, line string) []string {
	cells, err := t.split(separator, line)
	if err != nil { // such as a quote that closes on a later line
		cells, _ = t.split(separator, line+`"`)
	}
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
	}
	return cells
}

// isHeader reports whether cells name the required parts. A choice by number names nothing.
func (t *table) isHeader(cells []string) bool { return t.match(cells, t.names).missing == nil }

// findLayout decides the separator and the columns, by the first line that is a header if there is one. It returns that line's number.
func (t *table) findLayout() (_ *mapping, headerLine int, _ error) {
	rows := slices.DeleteFunc(slices.Clone(t.text.head), func(line string) bool { return isBlank(line) || t.isComment(line, t.choices[t.kind.required-1] == "1") })
	if rows = rows[:min(len(rows), maxHeadRows)]; len(rows) == 0 {
		rows = []string{""}
	}
	nearest, lacking := rows[0], t.kind.parts[:t.kind.required] // the line that is most like a header
	for i, row := range rows {
		t.separator = t.separatorOf(row)
		cells := t.cells(t.separator, row)
		switch m := t.match(cells, t.choices); {
		case t.NoHeader, t.separator == " " && len(cells) > len(t.cells(" ", rows[len(rows)-1])): // as "Follows from May to June"
		case m.missing == nil && (t.isHeader(cells) || t.kind.freeText && slices.Max(m.columns) < len(cells) && !yearOrMore.MatchString(row)):
			for _, title := range rows[:i] {
				if above := t.cells(t.separator, title); len(above) >= len(cells) && isDigits(above[0]) {
					return nil, 0, AtLine(t.text.lineOf(row), fmt.Errorf("a header follows the data on line %d; move it to the top", t.text.lineOf(title)))
				}
				tell(t.Note, fmt.Sprintf("line %d is above the header and was skipped: %.60q", t.text.lineOf(title), title))
			}
			return m, t.text.lineOf(row), nil
		case m.missing != nil && len(m.missing) < len(lacking):
			nearest, lacking = row, m.missing
		}
	}
	t.separator = t.separatorOf(rows[0])
	first := t.cells(t.separator, rows[0])
	for i, comment := range t.text.head[:max(t.text.lineOf(rows[0])-1, 0)] { // SNAP names its columns in one
		comment = strings.TrimLeft(comment, "#% ")
		if cells := t.cells(t.separatorOf(comment), comment); len(cells) == len(first) && t.isHeader(cells) {
			return t.match(cells, t.choices), i + 1, nil
		}
	}
	m, err := t.withoutHeader(rows, first, lacking)
	if err != nil {
		return nil, 0, AtLine(t.text.lineOf(nearest), fmt.Errorf("%.80q %w; %s", nearest, err, t.kind.hint))
	}
	return m, 0, nil
}

func (t *table) withoutHeader(rows, first, lacking []string) (*mapping, error) {
	choices, chosen := t.choices, cmp.Or(t.choices...) != ""
	if !chosen {
		choices, _, _ = t.kind.choose([]string{"1", "2", "3", "4"}[:t.kind.required])
	}
	// KONECT and NetworkX define the columns after the second.
	if !t.kind.freeText && strings.HasPrefix(t.text.head[0], "%") || t.separator == " " && strings.HasSuffix(rows[0], "}") {
		t.choices, chosen = choices, true
	}
	m := t.match(nil, choices)
	switch m.width = max(len(first), t.kind.required); {
	case !t.NoHeader && (m.missing != nil || t.kind.freeText || t.looksLikeHeader(m, first, rows[1:])):
		return nil, fmt.Errorf("is no header that names %s, and is taken for a row only with --no-header", strings.Join(lacking, ", "))
	case !t.NoHeader && !chosen && slices.ContainsFunc(first[:min(len(first), t.kind.required)], unlikeNames.MatchString):
		return nil, errors.New("does not look like names, and is taken for a row only with --no-header")
	case m.missing != nil:
		return nil, fmt.Errorf("is no header, so --columns must number %s", strings.Join(m.missing, ", "))
	case !chosen && filled(first) > t.kind.required:
		return nil, fmt.Errorf("has %d columns, and no header says which is which", filled(first))
	case !t.NoHeader && !isDigits(at(first, m.columns[0])):
		tell(t.Note, fmt.Sprintf("no header was found, so line %d is read as a row: %.80q", t.text.lineOf(rows[0]), rows[0]))
	}
	return m, nil
}

// looksLikeHeader reports whether first uses a header's words, or in some column lacks a mark that every row below it has.
func (t *table) looksLikeHeader(m *mapping, first, below []string) (suspect bool) {
	for column, name := range first {
		used := slices.Contains(m.columns, column)
		if used && isDigits(name) {
			return false
		}
		for _, mark := range dataMarks {
			lacks := func(row string) bool { return !mark.MatchString(at(t.cells(t.separator, row), column)) }
			suspect = suspect || used && isHeaderWord(name) || len(below) > 0 && !mark.MatchString(name) && !slices.ContainsFunc(below, lacks)
		}
	}
	return suspect
}
