package datafile

import (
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
	kind    *kind
	choices []string // of --columns, by part
	visit   func(row) error
	noted   map[string]bool // the unused columns that have been named
	escapes escapeDoubt
	clock   clock
}

// row is valid until the next.
type row struct {
	*mapping
	line    int
	fields  []string
	deleted bool
}

func (r row) value(part int) string { return at(r.fields, r.columns[part]) }

// lacks names a part, among the first few, that a JSON object has no key for.
func (r row) lacks(k *kind, parts int) error {
	if part := slices.Index(r.columns[:parts], -1); part >= 0 {
		return fmt.Errorf("the object has no %s; %s", k.parts[part], k.hint)
	}
	return nil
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
	t.kind, t.visit, t.noted = k, visit, map[string]bool{}
	t.clock = clock{zone: t.Timezone, order: t.DateOrder, unit: t.TimeUnit}
	t.escapes.settled = t.Escapes != ""
	if t.choices, err = k.choose(t.Columns); err != nil {
		return err
	}
	text, err := NewText(file, t.Encoding, maxRowBytes)
	if err != nil {
		return err
	}
	read := t.readSeparated
	switch start := strings.TrimSpace(strings.Join(text.head, "\n")); {
	case strings.HasPrefix(start, `{"type":"feedline"`):
		return errors.New("this is a dump from `feedline export`; load it with `import dump`")
	case jsonArray.MatchString(start):
		return errors.New("this is one JSON array; write one object a line, as `jq -c '.[]'` does")
	case strings.HasPrefix(start, "{"):
		read = t.readJSON
	}
	if err := read(text); !errors.Is(err, io.EOF) {
		return err
	}
	return cmp.Or(t.escapes.unsettled(), t.clock.unsettled())
}

// emit hands on a row that the guards let through, unless err says what is wrong with it.
func (t *table) emit(r row, err error) error {
	if err == nil {
		for i, field := range r.fields {
			if t.Null != nil && field == *t.Null && slices.Index(r.columns, i) >= t.kind.required {
				r.fields[i] = ""
			}
		}
		var wanted bool
		if wanted, r.deleted, err = t.screen(r.mapping, r.fields); !wanted {
			tell(t.Skip, "not matching --where")
		} else if err == nil {
			err = t.visit(r)
		}
	}
	if err == nil {
		return nil
	} else if _, bad := errors.AsType[badRow](err); bad && t.BadRow != nil {
		t.BadRow(AtLine(r.line, err))
		return nil
	}
	return AtLine(r.line, err)
}

func (t *table) readSeparated(text *Text) error {
	l, err := t.findLayout(text.head)
	if err != nil {
		return err
	}
	t.addGuards(l.mapping)
	t.escapes.marked = l.header == nil
	for err == nil {
		var record string
		r := row{mapping: l.mapping}
		if record, r.line, err = text.NextLine(); err != nil || r.line <= l.skip || isBlank(record) {
			continue
		}
		if !t.kind.freeText && isComment(record, l.hashtags) {
			tell(t.Skip, "a comment")
			continue
		}
		if record, err = l.record(text, record); err == nil {
			t.escapes.see(l.dialect, r.line, record)
			r.fields, err = l.split(record)
		}
		if err != nil {
			return AtLine(r.line, err)
		}
		if !slices.EqualFunc(r.fields, l.header, sameName) {
			err = t.emit(r, t.checkRow(l, record, r.fields))
		}
	}
	if e := &t.escapes; !e.marked && (l.separator != "\t" || !e.backslash) {
		e.settled = true
	}
	return err
}

func (t *table) checkRow(l *layout, record string, fields []string) error {
	mayName := func(field string) bool { return isHeaderWord(field) || findColumn(l.header, field) >= 0 }
	switch width := filled(fields); {
	case !t.NoHeader && !strings.ContainsFunc(record, isDigit) && slices.ContainsFunc(fields, mayName) && t.isHeader(fields):
		return fmt.Errorf("%.80q looks like another header, under which the columns may differ; "+
			"import each file by itself or, if this is a row, remove the real header and pass --no-header", record)
	case len(fields) < l.least:
		return badRow{fmt.Errorf("%.60q has %d of the %d columns needed", record, len(fields), l.least)}
	case width > l.most:
		return badRow{fmt.Errorf("the row has %d columns, not %d; quote a field that holds %q, or number the columns with --columns", width, l.most, l.separator)}
	}
	return nil
}

// filled is a row's width, without the empty cells that a spreadsheet adds.
func filled(fields []string) (n int) {
	for n = len(fields); n > 0 && strings.TrimSpace(fields[n-1]) == ""; {
		n--
	}
	return n
}

// isBlank also passes over Excel's line that names the separator.
func isBlank(line string) bool {
	return strings.Trim(strings.TrimPrefix(line, "sep="), " \t,;|\"") == ""
}

// isComment recognises the comment lines of SNAP and KONECT. Where feeds come first, #go is a hashtag.
func isComment(line string, hashtags bool) bool {
	return line[0] == '%' || line[0] == '#' && !isErrorCell(line) && (!hashtags || len(line) == 1 || line[1] <= ' ' || line[1] == '#')
}

// sameName also looks past the byte-order mark of a file that was joined onto another.
func sameName(field, name string) bool {
	return strings.EqualFold(strings.TrimSpace(strings.TrimPrefix(field, "\ufeff")), name)
}
