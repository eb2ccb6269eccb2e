package model

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"feedline/server/model/msg"
)

// Filter is a word, label or thread that a user does not want to see.
type Filter struct {
	User, Kind, Value string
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

func (f Filter) matches(p *Post) bool {
	switch f.Kind {
	case "label":
		return slices.Contains(p.labels, f.Value)
	case "thread":
		return p.Thread() == f.Value
	}
	phrase := spaced(f.Value)
	return slices.ContainsFunc(p.passages, func(passage string) bool { return strings.Contains(passage, phrase) })
}

// filtered reports whether one of reader's filters matches what p shows, unless they wrote that.
func (m *Model) filtered(reader string, p *Post) bool {
	p = m.content(p)
	return p.Author != reader && slices.ContainsFunc(m.Filters, func(f Filter) bool {
		return f.User == reader && m.Now < f.until && f.matches(p)
	})
}

// filterOf is the filter that FFILTER's or FUNFILTER's arguments name.
func (m *Model) filterOf(r msg.Request) Filter {
	f := Filter{r.Args[0], strings.ToLower(r.Args[1]), r.Args[2], expiryOf(r, m.Now)}
	if f.Kind == "word" {
		f.Value = fold(f.Value)
	} else if p := m.target(f.Value); f.Kind == "thread" && p != nil {
		f.Value = p.Thread()
	}
	return f
}

func (f Filter) sameAs(g Filter) bool {
	return f.User == g.User && f.Kind == g.Kind && f.Value == g.Value
}

func (m *Model) inForce(wanted Filter) bool {
	return slices.ContainsFunc(m.Filters, func(f Filter) bool { return f.sameAs(wanted) && m.Now < f.until })
}

func (m *Model) addFilter(r msg.Request) msg.Reply {
	f := m.filterOf(r)
	var objections []string
	if f.Kind == "thread" && !m.MaySee(f.User, m.meant(r.Args[2])) {
		objections = []string{"NOPOST"}
	}
	switch {
	case slices.Contains(m.Filters, f):
		return repeated(msg.Int(0), objections)
	case len(objections) > 0:
		return msg.Refused(objections...)
	}
	drop(&m.Filters, f.sameAs)
	m.Filters = append(m.Filters, f)
	return m.reshape(1, f.User)
}

func (m *Model) removeFilter(r msg.Request) msg.Reply {
	f := m.filterOf(r)
	if !m.inForce(f) {
		return msg.Int(0)
	}
	drop(&m.Filters, f.sameAs)
	return m.reshape(1, f.User)
}

func (m *Model) listFilters(r msg.Request) msg.Reply {
	own := slices.DeleteFunc(slices.Clone(m.Filters), func(f Filter) bool { return f.User != r.Args[0] || f.until <= m.Now })
	slices.SortFunc(own, func(a, b Filter) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Value, b.Value)) })
	return msg.ListOf(own, func(f Filter) msg.Reply { return msg.List(msg.Text(f.Kind), msg.Text(f.Value), expiryReply(f.until)) })
}
