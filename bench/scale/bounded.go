// Package scale has the scenarios of size: more data than memory, giant accounts, long runs, imports, archives and clusters.
package scale

import (
	"errors"
	"slices"
	"time"

	"feedline/bench/load"
	"feedline/bench/probe"
	"feedline/bench/report"
	"feedline/bench/rig"
	"feedline/bench/workload"
)

// BoundedScenario holds the flags of `bench bounded`.
type BoundedScenario struct {
	workload.Spec `set:"users=100000" set:"follows=104" set:"posts=25" set:"body=1000"` //nolint:staticcheck // kong takes a repeated set tag
	MaxmemoryMB   int                                                                   `default:"256" help:"The server's --maxmemory."`
	Duration      time.Duration                                                         `default:"15s" help:"Length of the read row."`
	Rate          float64                                                               `default:"5000" help:"Warm readers' pages a second during the stampede."`
	Rows          []string                                                              `default:"${rows}" enum:"${rows}" set:"rows=load,restart,cold,stampede,read" help:"Which rows to run. Without load, the data can come from --keep."`
}

type bounded struct {
	*BoundedScenario
	*rig.Rig
	w *workload.Workload
	s *rig.Server
}

func (c *BoundedScenario) Run(r *rig.Rig) (err error) {
	b := bounded{BoundedScenario: c, Rig: r, w: c.Generate()}
	r.Note("%v; --maxmemory %dmb", b.w, c.MaxmemoryMB)
	data := rig.Loaded(b.w)
	if slices.Contains(c.Rows, "load") {
		data = rig.Empty
	}
	if b.s, err = r.StartFeedline(data, probe.Maxmemory(c.MaxmemoryMB)); err != nil {
		return err
	}
	return rig.Steps(c.Rows,
		rig.Step{Name: "load", Run: b.load},
		rig.Step{Name: "restart", Run: b.restart},
		rig.Step{Name: "cold", Run: b.cold},
		rig.Step{Name: "stampede", Run: b.stampede},
		rig.Step{Name: "read", Run: b.read},
	)
}

// peak reports the kernel's high-water mark since the server last started.
func (b bounded) peak(while string) error {
	_, peak, err := b.s.Resident()
	if err == nil {
		b.Add(report.Row{Name: "peak resident memory " + while, Unit: "MiB", Value: peak,
			Against: "--maxmemory", Base: float64(b.MaxmemoryMB), Target: report.AtMost(1.25)})
	}
	return err
}

func (b bounded) load() error {
	start := time.Now()
	if err := errors.Join(b.Send(b.s, rig.Follows(b.w), rig.Posts(b.w)), b.s.AwaitIdle()); err != nil {
		return err
	}
	b.Add(report.Row{Name: "time to load", Unit: "s", Value: time.Since(start).Seconds()})
	disk, err := b.s.DiskBytes()
	if err != nil {
		return err
	}
	b.Add(report.Row{Name: "data folder", Unit: "MiB", Value: disk / rig.MiB})
	return b.peak("while loading")
}

// restart kills the server straight after a burst of posts, so that there is a log to replay.
func (b bounded) restart() error {
	publish := b.w.Publishes(workload.Feedline{})
	if err := b.Send(b.s, rig.Repeat("last posts", b.w.Users/5, publish)); err != nil {
		return err
	}
	b.s.Kill()
	start := time.Now()
	if err := b.s.Start(); err != nil {
		return err
	}
	pages, err := probe.ReadPages(b.Rig, b.s, 1, probe.NoOptions)
	if err != nil {
		return err
	}
	if len(pages[0].Bodies) == 0 {
		return errors.New("the first page after the restart is empty")
	}
	b.Add(report.Row{Name: "start to first page after kill -9", Unit: "s", Value: time.Since(start).Seconds(), Target: report.AtMost(2)})
	return nil
}

func (b bounded) cold() error {
	if err := b.s.Crash(); err != nil {
		return err
	}
	const name = "a cold reader's first page"
	timings, err := b.Race(name, coldReaders(b.Rig, "Feedline", b.s, b.w.Users))
	if err == nil {
		b.Add(report.Row{Name: name, Unit: "p99 ms", Value: timings[0].Latency.P99 / 1000, Target: report.AtMost(20), Timings: timings})
	}
	return err
}

// coldReaders reads each user's first page once, one at a time.
func coldReaders(r *rig.Rig, name string, s *rig.Server, users int) rig.Entrant {
	return r.Enter(name, s, load.Stream{Addr: s.Addr, Source: workload.FirstPages(workload.Feedline{}, 0, users), Connections: 1})
}

// stampede keeps one user in a thousand reading at a fixed rate while all the others arrive as fast as they can.
func (b bounded) stampede() error {
	regulars := b.w.Users/1000 + 1
	if err := errors.Join(b.s.Crash(), b.Send(b.s, rig.Activate(regulars))); err != nil {
		return err
	}
	warm := b.Paced(b.s, workload.Pages(workload.Feedline{}, regulars), b.Rate)
	calm, err := rig.Rotate(b.Rounds, b.Round, b.Enter("warm readers alone", b.s, warm))
	if err != nil {
		return err
	}
	cold := b.Stream(b.s, workload.FirstPages(workload.Feedline{}, regulars, b.w.Users), 1)
	results, err := load.Run(b.Ctx, time.Duration(b.Rounds)*b.Round, nil, warm, cold)
	if err != nil {
		return err
	}
	row := rig.P99.Row("warm readers in a stampede", report.Target{}, rig.Summarize("warm readers", results[0]), calm[0])
	row.Timings = append(row.Timings, rig.Summarize("cold readers", results[1]))
	b.Add(row)
	return b.peak("in the stampede")
}

func (b bounded) read() error {
	const name = "100 pages to 1 publish, by every user"
	everyone := b.Flat("Feedline", b.s, b.w.Traffic(workload.Feedline{}, b.w.Users), 1)
	timings, err := rig.Rotate(1, b.Duration, everyone)
	if err != nil {
		return err
	}
	b.Add(rig.WallRate.Row(name, report.Target{}, timings...))
	return errors.Join(b.peak("while reading"), b.TakeProfile(name, everyone))
}
