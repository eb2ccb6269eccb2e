package server

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

func init() {
	register("server", []command{{
		name: "INFO", syntax: "[section ...]", arity: -1, read: info,
		summary: "Reports the server's state. `all` adds `commandstats` and `latencystats`.", cost: "O(1)",
	}})
}

// infoSection is a heading of INFO. Its numbers are also the metrics.
type infoSection struct {
	name    string
	onAsk   bool // left out of a plain INFO
	fillers []func(*Server, *report)
}

// infoSections is in the order of INFO.
var infoSections = []*infoSection{
	{name: "Server"}, {name: "Clients"}, {name: "Memory"}, {name: "Persistence"}, {name: "Stats"},
	{name: "Replication"}, {name: "CPU"}, {name: "Feeds"},
	{name: "Commandstats", onAsk: true}, {name: "Latencystats", onAsk: true},
	{name: "Cluster"}, {name: "Keyspace"},
}

// registerInfo adds fields to a section. Each part of the server calls it from its own file's init.
func registerInfo(section string, fill func(*Server, *report)) {
	i := slices.IndexFunc(infoSections, func(s *infoSection) bool { return s.name == section })
	infoSections[i].fillers = append(infoSections[i].fillers, fill)
}

// report gathers the fields of a section.
type report struct{ fields []infoField }

type fieldKind int

const (
	textField    fieldKind = iota // in INFO only
	gaugeField                    // a level
	counterField                  // a total since start
)

type infoField struct {
	kind   fieldKind
	name   string
	text   string
	number float64
}

func (r *report) text(name, format string, args ...any) {
	r.fields = append(r.fields, infoField{kind: textField, name: name, text: fmt.Sprintf(format, args...)})
}

func (r *report) gauge(name string, value int64)   { r.number(gaugeField, name, float64(value)) }
func (r *report) counter(name string, value int64) { r.number(counterField, name, float64(value)) }

func (r *report) number(kind fieldKind, name string, value float64) {
	r.fields = append(r.fields, infoField{kind, name, strconv.FormatFloat(value, 'f', -1, 64), value})
}

func (s *Server) report(section *infoSection) []infoField {
	var r report
	for _, fill := range section.fillers {
		fill(s, &r)
	}
	return r.fields
}

func (section *infoSection) isAskedFor(names [][]byte) bool {
	return len(names) == 0 && !section.onAsk || slices.ContainsFunc(names, func(name []byte) bool {
		return isWord(name, section.name) || isWord(name, "all") || isWord(name, "everything") ||
			isWord(name, "default") && !section.onAsk
	})
}

var lineBreaks = strings.NewReplacer("\r", " ", "\n", " ")

func info(c *conn, args [][]byte) error {
	var text []byte
	for _, section := range infoSections {
		if !section.isAskedFor(args[1:]) {
			continue
		}
		if text != nil {
			text = append(text, "\r\n"...)
		}
		text = fmt.Appendf(text, "# %s\r\n", section.name)
		for _, field := range c.server.report(section) {
			text = fmt.Appendf(text, "%s:%s\r\n", field.name, lineBreaks.Replace(field.text))
		}
	}
	c.verbatim(text)
	return nil
}
