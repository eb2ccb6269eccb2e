package datafile

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// table reads the rows of any kind of file, and hands on each part's value.
type table struct {
	Options
	kind           *kind
	choices, names []string // of --columns, by part
	visit          func(row) error
	text           *Text
	separator      string
	buffer         bufio.Reader        // spares the CSV reader a new one for each row
	mappings       map[string]*mapping // for each set of JSON keys
	noted          map[string]bool     // the unused columns that have been named, and the notes that are given only once
	clock          clock
	fault          error // the first in the parts of the present row, so that they can be read without a check after each
	escapes        doubt
	likeDump       bool // the file is JSON, has no header, or has a backslash; otherwise it is CSV
}

type row struct {
	*mapping
	line    int
	fields  []string
	deleted bool
}

func (r row) value(part int) string { return at(r.fields, r.columns[part]) }

// optional is the value of a part that a row need not have, or empty if it has none.
func (t *table) optional(r row, part int) string {
	if field := strings.TrimSpace(r.value(part)); !isNull(field) && field != "null" && (t.Null == nil || field != *t.Null) {
		return field
	}
	return ""
}

func (t *table) fail(err error) { t.fault = cmp.Or(t.fault, err) }

// name reads a user, feed or id. what names the field in an error.
func (t *table) name(what, field string) string {
	name, err := readName(what, field)
	t.fail(err)
	return name
}

// flag reads an optional part that is true or false.
func (t *table) flag(r row, part int) bool {
	field := t.optional(r, part)
	set := field != "" && isTrue(field)
	if !set && field != "" && !isUnset(field) {
		t.fail(fmt.Errorf("%s is %.40q, not true or false", t.kind.parts[part], field))
	}
	return set
}

// lacksPart is the fault of a JSON object without a required key, or nil.
func (t *table) lacksPart(r row) error {
	if part := slices.Index(r.columns[:t.kind.required], -1); part >= 0 {
		return badRow{fmt.Errorf("the object has no %s; %s", cmp.Or(t.choices[part], t.kind.parts[part]), t.kind.hint)}
	}
	return nil
}

// readLive is read for the kinds whose deleted rows are skipped.
func (t *table) readLive(file io.Reader, k *kind, visit func(row) error) error {
	return t.read(file, k, func(r row) error {
		if err := t.lacksPart(r); err != nil {
			return err
		} else if !r.deleted {
			return visit(r)
		}
		tell(t.Skip, "deleted")
		return nil
	})
}

func (t *table) noteOnce(note string) {
	if !t.noted[note] {
		t.noted[note] = true
		tell(t.Note, note)
	}
}

func at(fields []string, column int) string {
	if column < 0 || column >= len(fields) {
		return ""
	}
	return fields[column]
}

// jsonArray matches the start of one, or of a script that holds one, as in a Twitter archive.
var jsonArray = regexp.MustCompile(`^([\w.]+ ?= ?)?\[\s*([{\["]|$)`)

func (t *table) read(file io.Reader, k *kind, visit func(row) error) (err error) {
	t.kind, t.visit, t.noted, t.mappings = k, visit, map[string]bool{}, map[string]*mapping{}
	t.clock, t.escapes.resolved = clock{zone: t.Timezone, order: t.DateOrder, unit: t.TimeUnit}, t.Escapes != ""
	if t.choices, t.names, err = k.choose(t.Columns); err != nil {
		return err
	}
	if t.text, err = NewText(file, t.Encoding, maxRowBytes); err != nil {
		return err
	}
	switch start := strings.TrimSpace(strings.Join(t.text.head, "\n")); {
	case strings.HasPrefix(start, `{"type":"feedline"`):
		return errors.New("this is a dump from `feedline export`; load it with `import dump`")
	case jsonArray.MatchString(start):
		return errors.New("this is one JSON array; write one object a line, as `jq -c '.[]'` does")
	case strings.HasPrefix(start, "{") && !slices.Equal(t.choices, t.names):
		return errors.New("a JSON object's keys have no order; give --columns their names, not numbers")
	case strings.HasPrefix(start, "{"):
		return t.readRows(nil, 0, t.readObject)
	}
	m, headerLine, err := t.findLayout()
	if err != nil {
		return err
	}
	t.addGuards(m)
	return t.readRows(m, headerLine, t.readRecord)
}

func (t *table) readRows(m *mapping, headerLine int, handle func(row, string) error) error {
	for t.likeDump = headerLine == 0; ; {
		text, line, err := t.text.NextLine()
		switch {
		case errors.Is(err, io.EOF):
			t.escapes.resolveIf(!t.likeDump)
			return cmp.Or(t.escapes.err, t.clock.unresolved())
		case err != nil:
			return err
		case line <= headerLine, isBlank(text):
			continue
		}
		t.fault = nil
		err = handle(row{mapping: m, line: line}, text)
		if _, bad := errors.AsType[badRow](err); bad && t.BadRow != nil {
			t.BadRow(AtLine(line, err))
		} else if err != nil {
			return AtLine(line, err)
		}
	}
}

// readRecord reads the row of a table that starts with a line.
func (t *table) readRecord(r row, line string) error {
	if t.isComment(line, r.columns[t.kind.required-1] == 0) {
		tell(t.Skip, "a comment")
		return nil
	}
	record, err := t.complete(line)
	if err == nil {
		t.noteEscapes(r.line, record)
		r.fields, err = t.split(t.separator, record)
	}
	mayName := func(field string) bool { return isHeaderWord(field) || findColumn(r.header, field) >= 0 }
	needed := slices.Max(r.columns) + 1
	if t.kind.freeText { // it must fit exactly, since a stray separator would cut it short
		needed = max(needed, r.width)
	}
	switch width := filled(r.fields); {
	case err != nil:
		return err
	case slices.EqualFunc(r.fields, r.header, sameName):
		return nil
	case !t.NoHeader && !strings.ContainsAny(record, "0123456789") && slices.ContainsFunc(r.fields, mayName) && t.isHeader(r.fields):
		return fmt.Errorf("%.80q looks like another header, under which the columns may differ; "+
			"import each file by itself or, if this is a row, remove the real header and pass --no-header", record)
	case len(r.fields) < needed:
		return badRow{fmt.Errorf("%.60q has %d of the %d columns needed", record, len(r.fields), needed)}
	case width > r.width && (t.kind.freeText || !isDigits(t.choices[0])):
		return badRow{fmt.Errorf("the row has %d columns, not %d; quote a field that holds %q, or number the columns with --columns", width, r.width, t.separator)}
	}
	return t.screen(r)
}

// filled is a row's width, without the empty cells that a spreadsheet adds.
func filled(fields []string) (n int) {
	for n = len(fields); n > 0 && strings.TrimSpace(fields[n-1]) == ""; {
		n--
	}
	return n
}

// isBlank also passes over Excel's line that names the separator, and the rules of a drawn table.
func isBlank(line string) bool {
	return strings.Trim(strings.TrimPrefix(line, "sep="), " \t,;|\"") == "" || strings.TrimLeft(line, "-+:| ") == "" && strings.Contains(line, "---")
}

// isComment recognises the comment lines of SNAP and KONECT. Where feeds come first, #go is a hashtag.
func (t *table) isComment(line string, hashtags bool) bool {
	hashtag := hashtags && len(line) > 1 && line[1] > ' ' && line[1] != '#'
	return !t.kind.freeText && (line[0] == '%' || line[0] == '#' && !hashtag && !errorCell.MatchString(line))
}

// sameName also looks past the byte-order mark of a file that was joined onto another.
func sameName(field, name string) bool {
	return strings.EqualFold(strings.TrimSpace(strings.TrimPrefix(field, "\ufeff")), name)
}
