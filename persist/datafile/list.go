package datafile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

var (
	// arrayItem matches the first item of PostgreSQL's {a,"b c"} or Python's ['a', 'b c'], and the comma after it.
	arrayItem = regexp.MustCompile(`(?s)^\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^,"{}]*))\s*(?:,|$)`)
	escape    = regexp.MustCompile(`(?s)\\(.)`)
	// markedWords matches hashtags or handles between spaces, which cannot be one name.
	markedWords = regexp.MustCompile(`^[#@]\S+( +[#@]\S+)+$`)
)

// list reads an optional part that has several names. what names one of its items in an error.
func (t *table) list(r row, part int, what string) (names []string) {
	field := t.optional(r, part)
	if field == "" {
		return nil
	}
	items, clear := splitList(field)
	if !clear {
		t.fail(fmt.Errorf("%s is %.60q, which may be one %s or several; separate them with commas, or write a JSON array", t.kind.parts[part], field, what))
		return nil
	}
	for _, item := range items {
		if !isNull(strings.TrimSpace(item)) { // an outer join leaves {NULL} where there is none
			names = append(names, t.name(what+" in "+t.kind.parts[part], item))
		}
	}
	if slices.Contains(names, "") { // which is a fault
		return nil
	}
	return names
}

// splitList reads an array, or text with one kind of separator.
func splitList(field string) (items []string, clear bool) {
	switch ends := field[:1] + field[len(field)-1:]; {
	case ends == "[]" && gjson.Valid(field):
		for _, item := range gjson.Parse(field).Array() {
			items = append(items, item.String())
		}
		return items, true
	case ends == "[]", ends == "{}":
		return splitArray(field[1 : len(field)-1])
	case strings.ContainsAny(ends, `[]{}'`), strings.Contains(field, `"`):
		return nil, false
	}
	switch used := slices.DeleteFunc([]string{",", ";", "|", "\n"}, func(s string) bool { return !strings.Contains(field, s) }); {
	case len(used) > 0:
		return strings.Split(field, used[0]), len(used) == 1
	case markedWords.MatchString(field):
		return strings.Fields(field), true
	}
	return []string{field}, !strings.Contains(field, " ")
}

func splitArray(rest string) (items []string, clear bool) {
	for rest != "" {
		m := arrayItem.FindStringSubmatch(rest)
		if m == nil {
			return nil, false
		}
		items, rest = append(items, escape.ReplaceAllString(m[1]+m[2], "$1")+m[3]), rest[len(m[0]):]
	}
	return items, true
}
