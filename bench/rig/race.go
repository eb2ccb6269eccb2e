package rig

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
	"golang.org/x/sync/errgroup"

	"feedline/bench/load"
	"feedline/bench/report"
)

// ToTheEnd is the time limit for work whose source runs out.
const ToTheEnd = time.Hour

// Entrant is one server doing one kind of work.
type Entrant struct {
	Name   string
	Server *Server
	Work   func(limit time.Duration) (load.Result, error)
	// Prepare, if set, runs before each turn and is not charged.
	Prepare func(limit time.Duration) error
}

// Stream is the usual set of clients for a server.
func (r *Rig) Stream(s *Server, source load.Source, pipeline int) load.Stream {
	return load.Stream{Addr: s.Addr, Source: source, Connections: r.Connections, Pipeline: pipeline}
}

// Paced is the usual set of clients at a fixed rate.
func (r *Rig) Paced(s *Server, source load.Source, rate float64) load.Stream {
	return load.Stream{Addr: s.Addr, Source: source, Connections: r.Connections, Rate: rate}
}

// Enter makes an entrant of a stream.
func (r *Rig) Enter(name string, s *Server, stream load.Stream) Entrant {
	return Entrant{Name: name, Server: s, Work: func(limit time.Duration) (load.Result, error) {
		results, err := load.Run(r.Ctx, limit, nil, stream)
		if err != nil {
			return load.Result{}, err
		}
		return results[0], nil
	}}
}

// Flat makes an entrant of the usual clients going as fast as they can.
func (r *Rig) Flat(name string, s *Server, source load.Source, pipeline int) Entrant {
	return r.Enter(name, s, r.Stream(s, source, pipeline))
}

// Race gives the entrants --rounds short turns each, in rotation, so that the machine's
// changing speed falls on all alike. With --profile it then profiles the first entrant.
func (r *Rig) Race(row string, entrants ...Entrant) ([]report.Timing, error) {
	timings, err := Rotate(r.Rounds, r.Round, entrants...)
	if err != nil {
		return nil, err
	}
	return timings, r.TakeProfile(row, entrants[0])
}

// Rotate is Race with its own number and length of turns, and no profile.
func Rotate(rounds int, round time.Duration, entrants ...Entrant) ([]report.Timing, error) {
	totals, cpus, byRound := make([]load.Result, len(entrants)), make([]time.Duration, len(entrants)), make([][]float64, len(entrants))
	for i := range totals {
		totals[i] = load.NewResult()
	}
	for range rounds {
		for i, e := range entrants {
			if err := e.prepare(round); err != nil {
				return nil, fmt.Errorf("%s: %w", e.Name, err)
			}
			result, cpu, err := e.turn(round)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", e.Name, err)
			}
			totals[i].Add(result)
			cpus[i] += cpu
			if result.Ops > 0 {
				byRound[i] = append(byRound[i], float64(result.Ops)/cpu.Seconds())
			}
		}
	}
	timings := make([]report.Timing, len(entrants))
	for i, e := range entrants {
		if totals[i].Ops == 0 {
			return nil, fmt.Errorf("%s had nothing to do", e.Name)
		}
		timings[i] = Summarize(e.Name, totals[i])
		timings[i].PerCPUSecond, timings[i].Rounds = float64(totals[i].Ops)/cpus[i].Seconds(), byRound[i]
	}
	return timings, nil
}

func (e Entrant) prepare(limit time.Duration) error {
	if e.Prepare == nil {
		return nil
	}
	return e.Prepare(limit)
}

// turn charges the entrant for its work and for whatever that leaves running in the background.
func (e Entrant) turn(limit time.Duration) (load.Result, time.Duration, error) {
	before, err := e.Server.CPU()
	if err != nil {
		return load.Result{}, 0, err
	}
	result, err := e.Work(limit)
	if err != nil {
		return result, 0, e.Server.explain(err)
	}
	idleErr := e.Server.AwaitIdle()
	after, err := e.Server.CPU()
	// A server that puts work off until after its turn could not keep up the rate that it showed.
	result.Elapsed = max(result.Elapsed, (after-before)/time.Duration(len(e.Server.cpus)))
	return result, after - before, errors.Join(idleErr, err)
}

// TakeProfile gives a Feedline entrant an untimed turn under the CPU profiler, if --profile is set.
func (r *Rig) TakeProfile(row string, e Entrant) error {
	if r.Profile == 0 {
		return nil
	}
	if err := e.prepare(r.Profile); err != nil {
		return err
	}
	return r.Profiled(row, e.Server, func() error {
		_, _, err := e.turn(r.Profile)
		return err
	})
}

// Profiled does work that cannot be repeated, and profiles its start if --profile is set.
func (r *Rig) Profiled(row string, s *Server, work func() error) error {
	if r.Profile == 0 {
		return work()
	}
	var group errgroup.Group
	group.Go(func() error {
		profile, err := s.get(fmt.Sprintf("/debug/pprof/profile?seconds=%d", max(1, r.Profile/time.Second)))
		if err != nil {
			return err
		}
		path := r.Path(r.Report.Scenario+" "+row) + ".prof"
		fmt.Fprintln(r.progress, "go tool pprof -top", r.Feedline, path)
		return os.WriteFile(path, profile, 0o644)
	})
	return errors.Join(work(), group.Wait())
}

// Summarize gives a result's wall-clock rate and latencies.
func Summarize(name string, result load.Result) report.Timing {
	if result.Ops == 0 {
		return report.Timing{Name: name}
	}
	return report.Timing{
		Name: name, Ops: result.Ops, PerSecond: result.Rate(), ReplyBytes: float64(result.ReplyBytes) / float64(result.Ops),
		Latency: percentiles(result.All), ReadLatency: percentiles(result.Reads),
	}
}

func percentiles(h *hdrhistogram.Histogram) report.Latency {
	at := func(percentile float64) float64 { return float64(h.ValueAtPercentile(percentile)) / 1e3 }
	return report.Latency{P50: at(50), P99: at(99), P999: at(99.9), Max: at(100)}
}

// Figure is one way to judge a timing.
type Figure struct {
	Unit          string
	Of            func(report.Timing) float64
	LowerIsBetter bool
}

// The figures that rows are made of.
var (
	Speed    = Figure{"ops/CPU s", func(t report.Timing) float64 { return t.PerCPUSecond }, false}
	WallRate = Figure{"ops/s", func(t report.Timing) float64 { return t.PerSecond }, false}
	Cost     = Figure{"CPU us/op", func(t report.Timing) float64 { return 1e6 / t.PerCPUSecond }, true}
	P50      = Figure{"p50 us", func(t report.Timing) float64 { return t.Latency.P50 }, true}
	P99      = Figure{"p99 us", func(t report.Timing) float64 { return t.Latency.P99 }, true}
	P999     = Figure{"p99.9 us", func(t report.Timing) float64 { return t.Latency.P999 }, true}
	ReadP99  = Figure{"reads' p99 us", func(t report.Timing) float64 { return t.ReadLatency.P99 }, true}
	ReadP999 = Figure{"reads' p99.9 us", func(t report.Timing) float64 { return t.ReadLatency.P999 }, true}
)

// Best gives the index of the best timing.
func (f Figure) Best(timings []report.Timing) (best int) {
	for i, t := range timings {
		if lower := f.Of(t) < f.Of(timings[best]); lower == f.LowerIsBetter {
			best = i
		}
	}
	return best
}

// Row sets the first timing against the best of the rest. With no others it has no ratio and no target.
func (f Figure) Row(name string, target report.Target, timings ...report.Timing) report.Row {
	row := report.Row{Name: name, Unit: f.Unit, Value: f.Of(timings[0]), Timings: timings}
	if others := timings[1:]; len(others) > 0 {
		base := others[f.Best(others)]
		row.Against, row.Base, row.Target = base.Name, f.Of(base), target
	}
	return row
}

// Compare races the entrants and adds the row that sets the first against the best of the rest.
func (r *Rig) Compare(row string, figure Figure, target report.Target, entrants ...Entrant) error {
	timings, err := r.Race(row, entrants...)
	if err == nil {
		r.Add(figure.Row(row, target, timings...))
	}
	return err
}

// RatesRow is the row of Speed or of WallRate, whichever has the lower ratio.
func RatesRow(name string, target report.Target, timings ...report.Timing) report.Row {
	row := Speed.Row(name, target, timings...)
	if wall := WallRate.Row(name, target, timings...); wall.Ratio() < row.Ratio() {
		return wall
	}
	return row
}

// CompareRates races the entrants and adds their RatesRow.
func (r *Rig) CompareRates(row string, target report.Target, entrants ...Entrant) error {
	timings, err := r.Race(row, entrants...)
	if err == nil {
		r.Add(RatesRow(row, target, timings...))
	}
	return err
}

// Trial picks the best of several ways to do the same work, by a short race.
func (r *Rig) Trial(figure Figure, candidates ...Entrant) (Entrant, error) {
	if len(candidates) == 1 {
		return candidates[0], nil
	}
	timings, err := Rotate(2, r.Round/2, candidates...)
	if err != nil {
		return Entrant{}, err
	}
	return candidates[figure.Best(timings)], nil
}

// Disturb adds rows for the p99 of a paced stream's reads, and of all its requests, while action runs, against its p99 just before.
func (r *Rig) Disturb(row string, target report.Target, s *Server, others load.Stream, action func() error) error {
	normal, err := Rotate(r.Rounds, r.Round, r.Enter("undisturbed", s, others))
	if err != nil {
		return err
	}
	var group errgroup.Group
	done := make(chan struct{})
	group.Go(func() error {
		defer close(done)
		// The others are running before the action starts, and for long enough to give a p99.
		const lead = 50 * time.Millisecond
		time.Sleep(lead)
		defer time.Sleep(lead)
		return action()
	})
	during, err := load.Run(r.Ctx, patience, done, others)
	if err := errors.Join(err, group.Wait()); err != nil {
		return s.explain(err)
	}
	disturbed := Summarize("disturbed", during[0])
	r.Add(ReadP99.Row(row, target, disturbed, normal[0]))
	withWrites := P99.Row(row+", with their writes", target, disturbed, normal[0])
	withWrites.Timings = nil // the report lists them once
	r.Add(withWrites)
	return nil
}
