package model

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

type filter struct {
	user, kind, value string
	until             int64
}

func fold(text string) string { return norm.NFC.String(cases.Fold().String(text)) }

// spaced is the words of a text with a space on each side of each, so that a phrase
// is found as a substring. It knows only scripts that put something between words.
func spaced(text string) string {
	words := strings.FieldsFunc(fold(text), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
	return " " + strings.Join(words, " ") + " "
}

// passages are the texts in which a word filter looks: a body, or the string values of one that is JSON.
func passages(body string) []string {
	var value any
	if strings.IndexAny(body, `{["`) != 0 || json.Unmarshal([]byte(body), &value) != nil {
		value = body
	}
	return passagesOf(value)
}

func passagesOf(value any) (found []string) {
	switch v := value.(type) {
	case string:
		return []string{spaced(v)}
	case []any:
		for _, item := range v {
			found = append(found, passagesOf(item)...)
		}
	case map[string]any:
		for _, item := range v {
			found = append(found, passagesOf(item)...)
		}
	}
	return found
}

func (f filter) matches(p *post) bool {
	switch f.kind {
	case "label":
		return slices.Contains(p.labels, f.value)
	case "thread":
		return p.thread() == f.value
	}
	phrase := spaced(f.value)
	return slices.ContainsFunc(p.passages, func(passage string) bool { return strings.Contains(passage, phrase) })
}

// filtered reports whether one of reader's filters matches what p shows, unless they wrote that.
func (m *Model) filtered(reader string, p *post) bool {
	p = m.content(p)
	return p.author != reader && slices.ContainsFunc(m.filters, func(f filter) bool {
		return f.user == reader && m.now < f.until && f.matches(p)
	})
}

// filterOf is the filter that FFILTER's or FUNFILTER's arguments name.
func (m *Model) filterOf(r request) filter {
	f := filter{r.args[0], strings.ToLower(r.args[1]), r.args[2], r.expiry(m.now)}
	if f.kind == "word" {
		f.value = fold(f.value)
	} else if p := m.target(f.value); f.kind == "thread" && p != nil {
		f.value = p.thread()
	}
	return f
}

func (f filter) sameAs(g filter) bool {
	return f.user == g.user && f.kind == g.kind && f.value == g.value
}

func (m *Model) inForce(wanted filter) bool {
	return slices.ContainsFunc(m.filters, func(f filter) bool { return f.sameAs(wanted) && m.now < f.until })
}

func (m *Model) addFilter(r request) Reply {
	f := m.filterOf(r)
	var objections []string
	if f.kind == "thread" && !m.MaySee(f.user, m.meant(r.args[2])) {
		objections = []string{"NOPOST"}
	}
	switch {
	case slices.Contains(m.filters, f):
		return repeated(integer(0), objections)
	case len(objections) > 0:
		return refused(objections...)
	}
	drop(&m.filters, f.sameAs)
	m.filters = append(m.filters, f)
	return m.reshape(1, f.user)
}

func (m *Model) removeFilter(r request) Reply {
	f := m.filterOf(r)
	if !m.inForce(f) {
		return integer(0)
	}
	drop(&m.filters, f.sameAs)
	return m.reshape(1, f.user)
}

func (m *Model) listFilters(r request) Reply {
	own := slices.DeleteFunc(slices.Clone(m.filters), func(f filter) bool { return f.user != r.args[0] || f.until <= m.now })
	slices.SortFunc(own, func(a, b filter) int { return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.value, b.value)) })
	return arrayOf(own, func(f filter) Reply { return array(text(f.kind), text(f.value), expiryReply(f.until)) })
}
