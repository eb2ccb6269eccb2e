package datafile

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"feedline/engine/feed/schema"
)

var (
	errEncoding = errors.New("is not UTF-8; name the file's character set, as in --encoding windows-1252")
	errMangled  = errors.New("was reformatted by a spreadsheet and may have lost digits; export that column as text")
)

// mangledNumber matches what spreadsheets and data frames make of a long integer:
// 5.7E+17, 5,7E+17, 5.7E17, 1234.0 and 1,234,567.
var mangledNumber = regexp.MustCompile(`^(\d([.,]\d+)?[eE]\+\d+|\d[.,]\d+[eE]\d+|\d+\.0+|\d{1,3}([,.\x{a0}\x{202f}]\d{3})+)$`)

// errorCell matches what a spreadsheet leaves where a formula failed.
var errorCell = regexp.MustCompile(`^#(N/A|NAME\?|(REF|VALUE|NUM|NULL|DIV/0)!)`)

// isNull recognises a missing value as databases dump it.
func isNull(field string) bool { return field == "" || field == `\N` || field == "NULL" }

// readName checks a user, feed or id. what names the field in an error.
func readName(what, field string) (string, error) {
	name := strings.TrimSpace(field)
	switch {
	case isNull(name), name == "-", name[0] == '#' && errorCell.MatchString(name):
		return "", fmt.Errorf("the %s is missing: the field is %.20q", what, name)
	case len(name) > schema.MaxNameBytes:
		return "", fmt.Errorf("the %s is %d bytes long; the limit is %d", what, len(name), schema.MaxNameBytes)
	case isDigits(name):
		return name, nil
	case !utf8.ValidString(name):
		return "", fmt.Errorf("the %s %q %w", what, name, errEncoding)
	case strings.ContainsFunc(name, unicode.IsControl):
		return "", fmt.Errorf("the %s %q holds a control character; are the separator and --encoding right?", what, name)
	case (name[0] == '{' || name[0] == '[') && json.Valid([]byte(name)):
		return "", fmt.Errorf("the %s is %.40s, not a string or a number", what, name)
	case isDigits(name[:1]) && mangledNumber.MatchString(name):
		return "", fmt.Errorf("the %s %s %w", what, name, errMangled)
	}
	return name, nil
}

func isDigits(s string) bool { return s != "" && strings.TrimLeft(s, "0123456789") == "" }
