package datafile

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

// dialect is how a file's lines divide into fields.
type dialect struct {
	separator string        // a space stands for any run of white space
	padded    bool          // a space follows each separator
	escapes   string        // as Options.Escapes
	buffer    *bufio.Reader // spares the CSV reader a new one for each row
}

const escapesHint = "say how it is written with --escapes none, postgres, mysql or mysql-quoted"

func (d dialect) escaped() bool { return d.escapes != "" && d.escapes != "none" }

// record completes a row that starts with line, and goes on past an open quote or an escaped line break.
func (d dialect) record(text *Text, line string) (string, error) {
	quotes := 0
	isOpen := func() bool {
		if d.escaped() {
			return (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1
		}
		quotes += strings.Count(line, `"`)
		return quotes%2 == 1 && d.separator != " "
	}
	if !isOpen() {
		return line, nil
	}
	for record := []byte(line); len(record) <= maxRowBytes; {
		var err error
		if line, _, err = text.NextLine(); errors.Is(err, io.EOF) {
			return string(record), nil
		} else if record = append(append(record, '\n'), line...); err != nil || !isOpen() {
			return string(record), err
		}
	}
	return "", fmt.Errorf("the row is longer than %d MiB; if no quote is left open, %s", maxRowBytes>>20, escapesHint)
}

// word matches text in quotes too, as R's write.table has it.
var word = regexp.MustCompile(`"([^"]*)"(?:\s|$)|(\S+)`)

func (d dialect) split(record string) (fields []string, err error) {
	switch quoted := strings.Contains(record, `"`); {
	case d.escaped():
		return d.unescape(record)
	case !quoted && d.separator == " ":
		return strings.Fields(record), nil
	case !quoted && !d.padded:
		return strings.Split(record, d.separator), nil
	case d.separator == " ":
		for _, m := range word.FindAllStringSubmatch(record, -1) {
			fields = append(fields, cmp.Or(m[1], m[2]))
		}
		return fields, nil
	}
	d.buffer.Reset(strings.NewReader(record))
	reader := csv.NewReader(d.buffer)
	reader.Comma, reader.TrimLeadingSpace = rune(d.separator[0]), d.padded
	fields, err = reader.Read()
	if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
		err = fmt.Errorf(`%w: the file is truncated, or a quote is not written like "say ""hi"""; if this is a database's dump, %s`, syntax.Err, escapesHint)
	}
	return fields, err
}

// controls is what a backslash makes of a character, for PostgreSQL's COPY TO and MySQL's OUTFILE. Others stand for themselves.
var controls = map[byte]string{'0': "\x00", 'b': "\b", 'f': "\f", 'n': "\n", 'r': "\r", 't': "\t", 'v': "\v", 'Z': "\x1a", 'N': ""}

// unescape splits a row of a database's dump, in which the null, \N, becomes an empty field.
func (d dialect) unescape(record string) (fields []string, _ error) {
	var field []byte
	quoted := false
	for i := 0; i < len(record); i++ {
		switch c := record[i]; {
		case c == '\\' && i+1 < len(record):
			i++
			if control, ok := controls[record[i]]; ok {
				field = append(field, control...)
			} else {
				field = append(field, record[i])
			}
		case c == '\\':
			return nil, io.ErrUnexpectedEOF
		case c == '"' && d.escapes == "mysql-quoted":
			quoted = !quoted
		case c == d.separator[0] && !quoted:
			fields, field = append(fields, string(field)), field[:0]
		default:
			field = append(field, c)
		}
	}
	if quoted {
		return nil, io.ErrUnexpectedEOF
	}
	return append(fields, string(field)), nil
}

var (
	// plainBackslash matches one that no database writes, as in C:\Users.
	plainBackslash = regexp.MustCompile(`(^|[^\\])(\\\\)*\\([^\\0bfnrtvZN."\t\n,;|]|N[^\t,;|])`)
	// dumpMark matches a null or an escaped separator.
	dumpMark = regexp.MustCompile(`(^|[\t,;|])\\N($|[\t,;|])|\\[,;|]`)
)

// escapeDoubt notices a table that may be a database's text dump, and would then read otherwise.
// Under a header and without tabs or a dump's marks, it is CSV.
type escapeDoubt struct {
	doubt
	marked, backslash bool
}

func (e *escapeDoubt) see(d dialect, line int, record string) {
	backslash := strings.Contains(record, `\`)
	if backslash {
		e.settled = e.settled || plainBackslash.MatchString(record)
		e.marked = e.marked || dumpMark.MatchString(record)
		backslash = strings.Count(record, `\`) > strings.Count(record, `\N`)
	}
	if e.backslash = e.backslash || backslash; backslash || d.separator == "\t" && record[0] != '"' && strings.Contains(record, "\t\"") {
		e.raise(line, "the backslashes or quotes in %.80q could mean two things; "+escapesHint, record)
	}
}
