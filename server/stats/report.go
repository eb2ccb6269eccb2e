package stats

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"feedline/server/command"
	"feedline/server/resp"
)

// Section is a heading of INFO. Its numbers are also the metrics.
type Section struct {
	Name  string
	OnAsk bool // left out of a plain INFO
	Fill  func(*Report)
}

// Report gathers the fields of a section.
type Report struct{ fields []field }

type fieldKind int

const (
	textField fieldKind = iota
	gaugeField
	counterField
)

type field struct {
	kind   fieldKind
	name   string
	text   string
	number float64
}

// Text adds a field that is in INFO only.
func (r *Report) Text(name, format string, args ...any) {
	r.fields = append(r.fields, field{kind: textField, name: name, text: fmt.Sprintf(format, args...)})
}

// Gauge adds a level.
func (r *Report) Gauge(name string, value int64) { r.number(gaugeField, name, float64(value)) }

// Fraction adds a level that is not whole.
func (r *Report) Fraction(name string, value float64) { r.number(gaugeField, name, value) }

// Flag adds a level that is 1 or 0.
func (r *Report) Flag(name string, set bool) {
	if set {
		r.Gauge(name, 1)
	} else {
		r.Gauge(name, 0)
	}
}

// Counter adds a total since the start.
func (r *Report) Counter(name string, value int64) { r.number(counterField, name, float64(value)) }

// Seconds adds a total of time since the start.
func (r *Report) Seconds(name string, total time.Duration) {
	r.number(counterField, name, total.Seconds())
}

func (r *Report) number(kind fieldKind, name string, value float64) {
	r.fields = append(r.fields, field{kind, name, strconv.FormatFloat(value, 'f', -1, 64), value})
}

func (s Section) fields() []field {
	var r Report
	s.Fill(&r)
	return r.fields
}

func (s Section) isAskedFor(names [][]byte) bool {
	return len(names) == 0 && !s.OnAsk || slices.ContainsFunc(names, func(name []byte) bool {
		return command.IsWord(name, s.Name) || command.IsWord(name, "all") || command.IsWord(name, "everything") || command.IsWord(name, "default") && !s.OnAsk
	})
}

// Info is the text of INFO with these arguments.
func Info(sections []Section, names [][]byte) (text []byte) {
	for _, section := range sections {
		if !section.isAskedFor(names) {
			continue
		}
		if text != nil {
			text = append(text, "\r\n"...)
		}
		text = fmt.Appendf(text, "# %s\r\n", section.Name)
		for _, field := range section.fields() {
			text = fmt.Appendf(text, "%s:%s\r\n", field.name, resp.OneLine(field.text))
		}
	}
	return text
}
