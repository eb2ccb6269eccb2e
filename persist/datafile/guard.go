package datafile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	// unsetWords include the zero times of MySQL, Go and Unix.
	unsetWords   = `0|f|false|n|no||null|\\n|none|\[\]|\{\}|(000[01]-0[01]-0[01]|1970-01-01).*`
	privateWords = `priva[tc]|hidden|hide|secret|protect|restrict|confiden|unlisted|unpublish|draft|delet|remov|trash|discard|` +
		`erased|destroy|tombston|archived|deactivat|inactive|unfollow|expir|suspend|takedown|takendown|locked|banned|pending|reject|` +
		`recipient|closefriend|no[nt]public|only$|^(is)?(direct|dm|del|spam|limited|muted|requested|moderated)(message|flag)?$`
)

func oneOf(words string) *regexp.Regexp { return regexp.MustCompile(`^(?i:` + words + `)$`) }

var (
	isUnset, isTrue = oneOf(unsetWords).MatchString, oneOf(`1|t|true|y|yes`).MatchString
	isPrivateWord   = regexp.MustCompile(privateWords).MatchString
	deletionName    = oneOf(`(is|was|soft|date|time)?deleted(at|on|date|time)?`)
)

// guardedNames are the columns that speak of privacy or deletion, each with the values that restrict nothing.
// A number restricts, since 0 is public in one app and private in the next.
var guardedNames = []struct {
	name     func(folded string) bool
	harmless func(value string) bool
}{
	{regexp.MustCompile(`visibility|visible(to|for|by|user)|privacy|audience|^(scope|access|accesslevel|acl|permissions?|shared?with)$`).MatchString, oneOf(`public|everyone|`).MatchString},
	{oneOf(`(is)?(public(post)?|(publicly)?visible|active|approved|accepted|confirmed)|ispublished`).MatchString, isTrue},
	{isPrivateWord, isUnset},
	{oneOf(`to|cc|bto|bcc|circles?(id)?`).MatchString, isUnset},
	{oneOf(`published|(accepted|approved|confirmed)at`).MatchString, func(value string) bool { return !isUnset(value) }},
	{oneOf(`(post|follow|moderation|approval)?(status|state)`).MatchString, oneOf(`public|publish(ed)?|posted|live|visible|active|accepted|approved|following|ok|`).MatchString},
	{oneOf(`.*(type|kind)|category|mode|relation(ship)?`).MatchString, func(value string) bool { return !isPrivateWord(fold(value)) }},
}

// guardOf returns the test for a column's values, or nil if it needs none.
func guardOf(folded string) (harmless func(string) bool) {
	for _, guarded := range guardedNames {
		if guarded.name(folded) {
			return guarded.harmless
		}
	}
	return nil
}

// addGuards also names, once each, the columns that are not used.
func (t *table) addGuards(m *mapping) {
	m.wanted, m.guards = map[int][]string{}, make([]func(string) bool, len(m.header))
	for _, condition := range t.Where {
		name, value, _ := strings.Cut(condition, "=")
		column := findColumn(m.header, name)
		m.wanted[column] = append(m.wanted[column], strings.ToLower(value))
	}
	var unused []string
	for i, name := range m.header {
		if m.free[i] == "" || slices.Contains(m.columns, i) || m.wanted[i] != nil {
			continue
		}
		if matches(t.kind.foreign, m.free[i]) {
			m.unclear = fmt.Errorf("the column %q belongs to another kind of file; if this one is right, pass --ignore '%[1]s'", name)
		} else if !matches(t.kind.plain, m.free[i]) {
			m.guards[i] = guardOf(fold(name[strings.LastIndexByte(name, '.')+1:]))
		}
		if !deletionName.MatchString(m.free[i]) && !t.noted[name] && len(t.noted) < maxRemembered {
			unused, t.noted[name] = append(unused, name), true
		}
	}
	if unused != nil && m.unclear == nil {
		tell(t.Note, fmt.Sprintf("these columns are not imported: %.2000s", strings.Join(unused, ", ")))
	}
}

// screen visits a row if --where and the guards allow. What cannot be honoured ends reading, since other rows may depend on that one.
func (t *table) screen(r row) (err error) {
	if r.unclear != nil {
		return r.unclear
	}
	for column, values := range r.wanted {
		if !slices.Contains(values, strings.ToLower(strings.TrimSpace(at(r.fields, column)))) {
			tell(t.Skip, "not matching --where")
			return nil
		}
	}
	for column, harmless := range r.guards {
		value := strings.TrimSpace(at(r.fields, column))
		if harmless == nil || harmless(value) && !matches(t.kind.foreignValue, value) {
			continue
		}
		// Only a row's own key can delete it: user.deleted is about something else.
		_, notPast := (&clock{unit: t.TimeUnit}).read(r.line, value)
		r.deleted = r.deleted || deletionName.MatchString(r.free[column]) && (isTrue(value) || notPast == nil)
		err = fmt.Errorf("the column %q speaks of privacy or deletion, and its value %.40q cannot be honoured; pick the rows that anyone "+
			"may see with --where '%[1]s=VALUE', or pass --ignore '%[1]s' if it restricts nothing", r.header[column], value)
	}
	if err != nil && !r.deleted {
		return err
	}
	return t.visit(r)
}
