package datafile

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

const escapesHint = "say how it is written with --escapes none, postgres, mysql or mysql-quoted"

var (
	// firstSeparator matches up to the first one outside quotes, and a space after it.
	firstSeparator = regexp.MustCompile(`^(?:"[^"]*"|[^"\t,;|])*(\t|[,;|] ?)`)
	// spacedRow matches KONECT's numbers, between tabs and spaces, and NetworkX's 1 2 {'a': 3, 'b': 4}.
	spacedRow = regexp.MustCompile(`^[-\d.\s]*\d +[-\d][-\d.\s]*$|^[^\s,;|]+ [^\s,;|]+ \{.*\}$`)

	// hide respells a database's escaped separators and quotes, so that a row splits like any other.
	hide = strings.NewReplacer(`\\`, `\\`, "\\\t", `\t`, `\,`, `\1`, `\;`, `\2`, `\|`, `\3`, `\"`, `\4`)
	// unescape undoes hide, PostgreSQL's COPY TO and MySQL's OUTFILE. Their null, \N, becomes an empty field.
	unescape = strings.NewReplacer(`\\`, `\`, `\1`, `,`, `\2`, `;`, `\3`, `|`, `\4`, `"`,
		`\0`, "\x00", `\b`, "\b", `\f`, "\f", `\n`, "\n", `\r`, "\r", `\t`, "\t", `\v`, "\v", `\Z`, "\x1a", `\N`, "", `\`, "")

	// plainBackslash matches one that no database writes, as in C:\Users.
	plainBackslash = regexp.MustCompile(`(^|[^\\])(\\\\)*\\([^\\0bfnrtvZN."\t\n,;|]|N[^\t,;|])`)
)

// separatorOf takes a line's first, since free text further on may hold any. Between names, a tab outranks the others.
// A space after the separator means that fields are padded, and a space alone stands for any run of white space.
func (t *table) separatorOf(line string) string {
	switch m := firstSeparator.FindStringSubmatch(line); {
	case m == nil && t.kind.freeText:
		return ","
	case m == nil, !t.kind.freeText && spacedRow.MatchString(line):
		return " "
	case !t.kind.freeText && strings.Contains(line, "\t"):
		return "\t"
	default:
		return m[1]
	}
}

// complete adds lines to a row for as long as a quote is open or the line break is escaped.
func (t *table) complete(line string) (string, error) {
	for record, quotes := []byte(nil), 0; len(record) <= maxRowBytes; {
		quotes += strings.Count(line, `"`)
		open := quotes%2 == 1 && t.separator != " "
		if t.escaped() {
			open = (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1
		}
		if !open {
			return string(record) + line, nil
		}
		record = append(append(record, line...), '\n')
		next, _, err := t.text.NextLine()
		if errors.Is(err, io.EOF) {
			return "", fmt.Errorf("a quote is open or a line break escaped at the end: %w; if it is whole, %s", io.ErrUnexpectedEOF, escapesHint)
		} else if line = next; err != nil {
			return "", err
		}
	}
	return "", fmt.Errorf("the row is longer than %d MiB; if no quote is left open, %s", maxRowBytes>>20, escapesHint)
}

func (t *table) split(separator, record string) (fields []string, err error) {
	if t.escaped() {
		record = hide.Replace(record)
	}
	switch quoted, padded := strings.Contains(record, `"`), strings.HasSuffix(separator, " "); {
	case !quoted && separator == " ":
		fields = strings.Fields(record)
	case !quoted && !padded, t.Escapes == "postgres", t.Escapes == "mysql":
		fields = strings.Split(record, separator[:1])
	default:
		t.buffer.Reset(strings.NewReader(record))
		reader := csv.NewReader(&t.buffer)
		reader.Comma, reader.TrimLeadingSpace, reader.LazyQuotes = rune(separator[0]), padded, separator == " "
		fields, err = reader.Read()
	}
	if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
		err = fmt.Errorf(`%w: the file is truncated, or a quote is not written like "say ""hi"""; if this is a database's dump, %s`, syntax.Err, escapesHint)
	}
	for i := 0; i < len(fields) && t.escaped(); i++ {
		fields[i] = unescape.Replace(fields[i])
	}
	return fields, err
}

// noteEscapes doubts a row that would read otherwise if the file were a database's dump.
func (t *table) noteEscapes(line int, record string) {
	backslashes := strings.Count(record, `\`)
	t.likeDump = t.likeDump || backslashes > 0
	t.escapes.resolveIf(backslashes > 0 && plainBackslash.MatchString(record))
	if backslashes > strings.Count(record, `\N`) || t.separator == "\t" && record[0] != '"' && strings.Contains(record, "\t\"") {
		t.escapes.raise(line, "the backslashes or quotes in %.80q could mean two things; "+escapesHint, record)
	}
}
