// Package report turns measurements into a table, JSON and SVG charts.
package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
)

// Report is one run of one scenario.
type Report struct {
	Scenario string    `json:"scenario"`
	Started  time.Time `json:"started"`
	Command  string    `json:"command"`
	Hardware string    `json:"hardware"`
	Versions []string  `json:"versions"`
	Notes    []string  `json:"notes"`
	Rows     []Row     `json:"rows"`
	Curves   []Curves  `json:"curves,omitempty"`
}

// Row is one figure of Feedline's, alone or against a base.
type Row struct {
	Name  string  `json:"name"`
	Unit  string  `json:"unit"`
	Value float64 `json:"value"`
	// Against names what Base was measured on; without it there is no ratio.
	Against string  `json:"against,omitempty"`
	Base    float64 `json:"base,omitempty"`
	// Target applies to the ratio if there is one, and else to the value.
	Target  Target   `json:"target,omitzero"`
	Timings []Timing `json:"timings,omitempty"`
}

// Target is a bound on a figure. The zero value is no bound.
type Target struct {
	AtLeast float64 `json:"at_least,omitempty"`
	AtMost  float64 `json:"at_most,omitempty"`
}

// AtLeast is a lower bound.
func AtLeast(bound float64) Target { return Target{AtLeast: bound} }

// AtMost is an upper bound.
func AtMost(bound float64) Target { return Target{AtMost: bound} }

// Timing is how one server did at one kind of work.
type Timing struct {
	Name         string    `json:"name"`
	Ops          int       `json:"ops"`
	PerCPUSecond float64   `json:"ops_per_cpu_second"`
	PerSecond    float64   `json:"ops_per_second"`
	ReplyBytes   float64   `json:"reply_bytes_per_op,omitempty"`
	Latency      Latency   `json:"latency_us,omitzero"`
	ReadLatency  Latency   `json:"read_latency_us,omitzero"`
	Rounds       []float64 `json:"ops_per_cpu_second_by_round,omitempty"`
}

// Latency holds percentiles in microseconds.
type Latency struct {
	P50  float64 `json:"p50"`
	P99  float64 `json:"p99"`
	P999 float64 `json:"p99.9"`
	Max  float64 `json:"max"`
}

// Ratio is Value over Base, or 0 without a base.
func (r Row) Ratio() float64 {
	if r.Base == 0 {
		return 0
	}
	return r.Value / r.Base
}

// Verdict is "met" or "MISSED", or empty without a target.
func (r Row) Verdict() string {
	figure := r.Value
	if r.Against != "" {
		figure = r.Ratio()
	}
	switch {
	case r.Target == Target{}:
		return ""
	case r.Against != "" && r.Base == 0, r.Target.AtLeast > 0 && figure < r.Target.AtLeast, r.Target.AtMost > 0 && figure > r.Target.AtMost:
		return "MISSED"
	}
	return "met"
}

// MarshalJSON adds the ratio and the verdict.
func (r Row) MarshalJSON() ([]byte, error) {
	type fields Row
	return json.Marshal(struct {
		fields
		Ratio   float64 `json:"ratio,omitempty"`
		Verdict string  `json:"verdict,omitempty"`
	}{fields(r), r.Ratio(), r.Verdict()})
}

func (t Target) String() string {
	switch {
	case t.AtLeast > 0 && t.AtMost > 0:
		return number(t.AtLeast) + " to " + number(t.AtMost)
	case t.AtLeast > 0:
		return ">= " + number(t.AtLeast)
	case t.AtMost > 0:
		return "<= " + number(t.AtMost)
	}
	return ""
}

// number keeps three significant digits, or all whole ones.
func number(n float64) string {
	if math.Abs(n) >= 100 {
		return humanize.Comma(int64(math.Round(n)))
	}
	return fmt.Sprintf("%.3g", n)
}

func optional(n float64) string {
	if n == 0 {
		return ""
	}
	return number(n)
}

// String gives the row on one line.
func (r Row) String() string {
	line := fmt.Sprintf("%s: %s %s", r.Name, number(r.Value), r.Unit)
	if r.Against != "" {
		line += fmt.Sprintf(", %sx %s", number(r.Ratio()), r.Against)
	}
	return strings.TrimSpace(fmt.Sprintf("%s  %v %s", line, r.Target, r.Verdict()))
}

// WriteTable prints the rows with their targets, and then the timings behind them.
func (r *Report) WriteTable(to io.Writer) error {
	w := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	cells := func(cells ...string) { fmt.Fprintln(w, strings.Join(cells, "\t")) }
	cells(fmt.Sprintf("\n%s, %s\n%s\n%s", r.Command, r.Started.Format(time.DateOnly), r.Hardware, strings.Join(r.Versions, "; ")))
	cells(strings.Join(r.Notes, "\n"))
	cells("\nrow", "Feedline", "unit", "base", "base is", "ratio", "target", "")
	var timings [][]string
	for _, row := range r.Rows {
		cells(row.Name, number(row.Value), row.Unit, optional(row.Base), row.Against, optional(row.Ratio()), row.Target.String(), row.Verdict())
		for _, t := range row.Timings {
			timings = append(timings, []string{row.Name, t.Name, optional(t.PerCPUSecond), number(t.PerSecond),
				optional(t.Latency.P50), optional(t.Latency.P99), optional(t.Latency.P999), optional(t.Latency.Max), optional(t.ReplyBytes)})
		}
	}
	if len(timings) > 0 {
		cells("")
		cells("row", "timed", "ops/CPU s", "ops/s", "p50 us", "p99 us", "p99.9 us", "max us", "reply bytes")
	}
	for _, line := range timings {
		cells(line...)
	}
	return w.Flush()
}

// Save writes stem.json, stem.txt and the charts.
func (r *Report) Save(stem string) error {
	encoded, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	var table strings.Builder
	return errors.Join(
		os.WriteFile(stem+".json", append(encoded, '\n'), 0o644),
		r.WriteTable(&table),
		os.WriteFile(stem+".txt", []byte(table.String()), 0o644),
		r.saveCharts(stem),
	)
}
