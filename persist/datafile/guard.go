package datafile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	falseWords = `0|f|false|n|no`
	trueWords  = `1|t|true|y|yes`
	// unsetWords include the zero times of MySQL, Go and Unix.
	unsetWords   = falseWords + `||null|\\n|none|\[\]|\{\}|(000[01]-0[01]-0[01]|1970-01-01).*`
	privateWords = `priva[tc]|hidden|hide|secret|protect|restrict|confiden|unlisted|unpublish|draft|delet|remov|trash|discard|` +
		`expir|suspend|takedown|takendown|blocked|banned|pending|recipient|only$|^(is)?(direct|dm)(message)?$`
)

func oneOf(words string) *regexp.Regexp { return regexp.MustCompile(`^(?i:` + words + `)$`) }

var (
	isUnset, isTrue = oneOf(unsetWords).MatchString, oneOf(trueWords).MatchString
	isPrivateWord   = regexp.MustCompile(privateWords).MatchString
	deletionName    = oneOf(`(is|was|soft|date|time)?deleted(at|on|date|time)?`)
)

// guardedNames are the columns that speak of privacy or deletion, each with the values that restrict nothing.
// A number restricts, since 0 is public in one app and private in the next.
var guardedNames = []struct {
	name     func(folded string) bool
	harmless func(value string) bool
}{
	{regexp.MustCompile(`visibility|visibleto|privacy|audience|^(scope|access|accesslevel|acl|permissions?|sharedwith)$`).MatchString, oneOf(`public|everyone|`).MatchString},
	{oneOf(`(is)?(public|visible|active|approved|accepted)|ispublished`).MatchString, isTrue},
	{isPrivateWord, isUnset},
	{oneOf(`to|cc|bto|bcc|circles?(id)?`).MatchString, isUnset},
	{oneOf(`published`).MatchString, func(value string) bool { return !isUnset(value) }},
	{oneOf(`(post|follow)?(status|state|type)`).MatchString, func(value string) bool { return !isPrivateWord(fold(value)) }},
}

// guardOf returns the test for a column's values, or nil if it needs none.
func guardOf(name string) (harmless func(string) bool) {
	for _, guarded := range guardedNames {
		if guarded.name(fold(name)) {
			return guarded.harmless
		}
	}
	return nil
}

// guard is a column that decides whether a row is imported.
type guard struct {
	column   int
	wanted   []string // by --where; any other value skips the row
	harmless func(value string) bool
	deletes  bool
}

// addGuards also names, once each, the columns that are not used.
func (t *table) addGuards(m *mapping) {
	wanted, unused := map[int][]string{}, []string{}
	for _, condition := range t.Where {
		name, value, _ := strings.Cut(condition, "=")
		column := findColumn(m.header, name)
		wanted[column] = append(wanted[column], value)
	}
	for column, values := range wanted {
		m.guards = append(m.guards, guard{column: column, wanted: values})
	}
	for i, name := range m.header {
		if name == "" || slices.Contains(m.columns, i) || wanted[i] != nil || picks(t.Ignore, m.header, i) {
			continue
		}
		// Only a row's own key can delete it: user.deleted is about something else.
		g := guard{column: i, harmless: guardOf(name[strings.LastIndexByte(name, '.')+1:]), deletes: deletionName.MatchString(fold(name))}
		if g.harmless != nil {
			m.guards = append(m.guards, g)
		} else if !t.noted[name] && len(t.noted) < maxRemembered {
			unused, t.noted[name] = append(unused, name), true
		}
	}
	if len(unused) > 0 {
		tell(t.Note, fmt.Sprintf("these columns are not imported: %.2000s", strings.Join(unused, ", ")))
	}
}

// screen applies the guards to a row. What cannot be honoured ends reading, since other rows may depend on that one.
func (t *table) screen(m *mapping, fields []string) (wanted, deleted bool, err error) {
	for _, g := range m.guards {
		switch value := strings.TrimSpace(at(fields, g.column)); {
		case g.wanted != nil:
			if !slices.ContainsFunc(g.wanted, func(want string) bool { return strings.EqualFold(want, value) }) {
				return false, false, nil
			}
		case g.harmless(value):
		case g.deletes && (isTrue(value) || t.isPastTime(value)):
			deleted = true
		default:
			err = fmt.Errorf("the column %q speaks of privacy or deletion, and its value %.40q cannot be honoured; pick the rows that anyone "+
				"may see with --where '%[1]s=VALUE', or pass --ignore '%[1]s' if it restricts nothing", m.header[g.column], value)
		}
	}
	if deleted {
		return true, true, nil
	}
	return true, false, err
}
