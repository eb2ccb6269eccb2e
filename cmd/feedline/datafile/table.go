package datafile

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// maxHeadRows is how far down a header is looked for, below a title or export details.
const maxHeadRows = 30

// spaces stands for any run of white space as a separator.
const spaces = ' '

// Separators are tried in this order. Bodies hold spaces, so those separate nothing in a post file.
var (
	postSeparators = []rune{'\t', ',', ';', '|'}
	edgeSeparators = append(slices.Clip(postSeparators), spaces)
)

// headLine is one of a file's first lines.
type headLine struct {
	number int
	text   string
}

// headLines returns the first lines that hold data or a header, and the last
// comment above them.
func (t *Text) headLines() (rows []headLine, comment string) {
	number := 0
	for line := range strings.Lines(string(t.head)) {
		number++
		line = strings.TrimRight(line, "\r\n")
		switch {
		case strings.Trim(line, " \t,;|\"") == "", len(line) == len("sep=,") && strings.HasPrefix(line, "sep="):
		case isComment(line):
			if len(rows) == 0 {
				comment = strings.TrimLeft(line, "#% ")
			}
		case len(rows) == maxHeadRows:
			return rows, comment
		default:
			rows = append(rows, headLine{number, line})
		}
	}
	return rows, comment
}

// isComment recognises the comment lines of SNAP and KONECT.
func isComment(line string) bool {
	return line != "" && (line[0] == '#' || line[0] == '%') && !isErrorCell(line)
}

// split divides one line into trimmed fields.
func split(line string, separator rune) []string {
	if separator == spaces {
		return splitSpaces(nil, line)
	}
	reader := csv.NewReader(strings.NewReader(line))
	reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = separator, true, separator != '\t'
	fields, err := reader.Read()
	if err != nil {
		return nil
	}
	for i := range fields {
		fields[i] = strings.TrimSpace(fields[i])
	}
	return fields
}

// splitSpaces appends a line's words. Text in quotes, as R's write.table has it, is one word.
func splitSpaces(fields []string, line string) []string {
	for line = strings.TrimSpace(line); line != ""; line = strings.TrimSpace(line) {
		word, rest := line, ""
		if end := strings.IndexFunc(line, unicode.IsSpace); end >= 0 {
			word, rest = line[:end], line[end:]
		}
		if line[0] == '"' {
			if quoted, after, closed := strings.Cut(line[1:], `"`); closed && (after == "" || after[0] <= ' ') {
				word, rest = quoted, after
			}
		}
		fields, line = append(fields, word), rest
	}
	return fields
}

// fold makes "Follower ID", "follower_id" and "followerId" the same name.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

func isColumnNumber(choice string) bool {
	_, err := strconv.Atoi(choice)
	return err == nil
}

// findColumn returns the index of the column that choice names or numbers, or -1.
func findColumn(header []string, choice string) int {
	if number, err := strconv.Atoi(choice); err == nil {
		return max(number, 0) - 1
	}
	return slices.IndexFunc(header, func(name string) bool { return fold(name) == fold(choice) })
}

// layout is where a table's rows start and how they divide.
type layout struct {
	separator rune
	padded    bool // a space follows each separator
	skip      int  // lines above the first row
	header    []string
	comments  bool // lines that start with # or % are comments
}

// findHeader returns the layout under the first line that accept takes for a header.
func findHeader(rows []headLine, candidates []rune, accept func(header []string) bool) (layout, bool) {
	for _, row := range rows {
		for _, separator := range candidates {
			header := split(row.text, separator)
			// A title such as "Follows from May to June" is not a header.
			if separator == spaces && row != rows[len(rows)-1] && !sameWidth(rows[len(rows)-1], header) {
				continue
			}
			if accept(header) {
				padded := separator != '\t' && strings.Contains(row.text, string(separator)+" ")
				return layout{separator: separator, padded: padded, skip: row.number, header: header}, true
			}
		}
	}
	return layout{}, false
}

// sameWidth allows a row more columns than a header of two names has.
func sameWidth(row headLine, header []string) bool {
	width := len(split(row.text, spaces))
	return width == len(header) || len(header) == 2 && width > 2
}

// checkAboveHeader makes sure that the lines to be skipped are a title, not data.
func (l layout) checkAboveHeader(rows []headLine, options Options) error {
	for _, row := range rows {
		if row.number >= l.skip {
			break
		}
		if fields := split(row.text, l.separator); len(fields) >= 2 && isDigits(fields[0]) && isDigits(fields[1]) {
			return AtLine(l.skip, fmt.Errorf("a header follows the data on line %d; move it to the top", row.number))
		}
		options.note("line %d is above the header and was skipped: %.60q", row.number, row.text)
	}
	return nil
}

// eachRow calls visit with every row that is not blank, a comment or the header again.
func (t *Text) eachRow(l layout, visit func(line int, fields []string) error) error {
	for range l.skip {
		if _, _, err := t.NextLine(); err != nil {
			return err
		}
	}
	next := t.spacedRows()
	if l.separator != spaces {
		next = t.separatedRows(l)
	}
	for {
		fields, line, err := next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case !slices.ContainsFunc(fields, isFilled), l.comments && isComment(fields[0]):
		case slices.EqualFunc(fields, l.header, sameName):
		default:
			if err := visit(line, fields); err != nil {
				return err
			}
		}
	}
}

func isFilled(field string) bool { return strings.TrimSpace(field) != "" }

// sameName also looks past the byte-order mark of a file that was joined onto another.
func sameName(field, name string) bool {
	return strings.EqualFold(strings.TrimSpace(strings.TrimPrefix(field, "\ufeff")), name)
}

type rowReader func() (fields []string, line int, err error)

func (t *Text) spacedRows() rowReader {
	var fields []string
	return func() ([]string, int, error) {
		text, line, err := t.NextLine()
		fields = splitSpaces(fields[:0], string(text))
		return fields, line, err
	}
}

func (t *Text) separatedRows(l layout) rowReader {
	limit := &rowLimit{reader: t.reader}
	reader := csv.NewReader(limit)
	reader.Comma, reader.TrimLeadingSpace = l.separator, l.padded
	reader.FieldsPerRecord, reader.ReuseRecord = -1, true
	line := l.skip
	return func() ([]string, int, error) {
		limit.bytes = 0
		fields, err := reader.Read()
		line++
		if len(fields) > 0 {
			start, _ := reader.FieldPos(0)
			line = l.skip + start
		}
		var syntax *csv.ParseError
		switch {
		case err == nil, errors.Is(err, io.EOF):
			return fields, line, err
		case errors.As(err, &syntax):
			line = l.skip + syntax.StartLine
			err = fmt.Errorf(`%w: the file is truncated, or a field with a quote is not written like "say ""hi"""`, syntax.Err)
		}
		return nil, line, AtLine(line, err)
	}
}

// rowLimit fails once one row has read more than maxRowBytes.
type rowLimit struct {
	reader io.Reader
	bytes  int
}

func (r *rowLimit) Read(p []byte) (int, error) {
	if r.bytes > maxRowBytes {
		return 0, fmt.Errorf("%w; is a quote left open?", errLongRow(maxRowBytes))
	}
	n, err := r.reader.Read(p)
	r.bytes += n
	return n, err
}
