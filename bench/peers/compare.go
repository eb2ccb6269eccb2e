package peers

import (
	"slices"

	"feedline/bench/baseline"
	"feedline/bench/load"
	"feedline/bench/probe"
	"feedline/bench/report"
	"feedline/bench/rig"
	"feedline/bench/workload"
)

// CompareScenario holds the flags of `bench compare`.
type CompareScenario struct {
	workload.Spec
	Edges     string   `type:"existingfile" placeholder:"FILE" help:"Use this edge list, in any form that feedline import reads, in place of a generated graph."`
	Celebrity int      `default:"5000" help:"Followers from which the peers merge an author on read."`
	Rate      float64  `placeholder:"N" help:"Operations a second in the latency row. By default, half of the faster peer's best."`
	Rows      []string `default:"${rows}" enum:"${rows}" set:"rows=memory,page,page16,careless,careless16,mix,mix16,latency,served,publish,publish16,catchup,follow" help:"Which rows to run."`
}

func (c *CompareScenario) Run(r *rig.Rig) error {
	w, err := c.workload()
	if err != nil {
		return err
	}
	f, err := newField(r, w, w.Users, c.Celebrity)
	if err != nil {
		return err
	}
	speeds := func(rows []rateRow) []rig.Step {
		return rateSteps(rows, func(row rateRow) error {
			entrants, err := f.entrants(row.work, row.methods, rig.Speed, f.flatOut(row.pipeline))
			if err != nil {
				return err
			}
			return r.CompareRates(probe.Piped(row.name, row.pipeline), report.AtLeast(row.target), entrants...)
		})
	}
	reads, publishes, follows := f.rateRows()
	return rig.Steps(c.Rows, slices.Concat(
		[]rig.Step{{Name: "memory", Run: func() error { return f.memory("resident memory", report.AtMost(0.5)) }}},
		speeds(reads),
		[]rig.Step{
			{Name: "latency", Run: func() error { return c.latency(f) }},
			{Name: "served", Run: func() error { return f.memory("resident memory after those rows", report.AtMost(0.5)) }},
		},
		speeds(publishes),
		[]rig.Step{{Name: "catchup", Run: f.catchUp}},
		speeds(follows),
	)...)
}

// rateRow is work that is timed flat out, with its target against the peers.
type rateRow struct {
	step, name string
	work       job
	pipeline   int
	methods    []baseline.Method
	target     float64
}

// rateRows gives the rows in the order to run them. Publishing comes late, because it leaves Feedline with far more
// posts than the peers. Follows come last, because the compactions that they bring on would be charged to the next row.
func (f *field) rateRows() (reads, publishes, follows []rateRow) {
	reads = []rateRow{
		{"page", "page", f.pages, 1, baseline.Exact, 2},
		{"page16", "page", f.pages, 16, baseline.Exact, 3},
		{"careless", "page, peer omits celebrities", f.pages, 1, baseline.Careless, 2},
		{"careless16", "page, peer omits celebrities", f.pages, 16, baseline.Careless, 3},
		{"mix", "100 pages to 1 publish", f.traffic, 1, baseline.Exact, 3},
		{"mix16", "100 pages to 1 publish", f.traffic, 16, baseline.Exact, 5},
	}
	publishes = []rateRow{
		{"publish", "publish", f.w.Publishes, 1, baseline.Exact[:1], 30},
		{"publish16", "publish", f.w.Publishes, 16, baseline.Exact[:1], 80},
	}
	return reads, publishes, []rateRow{{"follow", "follow or unfollow, then a page", f.w.Refollows, 1, baseline.Exact, 3}}
}

func rateSteps(rows []rateRow, run func(rateRow) error) (steps []rig.Step) {
	for _, row := range rows {
		steps = append(steps, rig.Step{Name: row.step, Run: func() error { return run(row) }})
	}
	return steps
}

func (c *CompareScenario) workload() (*workload.Workload, error) {
	if c.Edges == "" {
		return c.Generate(), nil
	}
	graph, err := probe.ReadGraph(c.Edges)
	if err != nil {
		return nil, err
	}
	w := c.On(graph)
	return w, w.Validate()
}

func (c *CompareScenario) latency(f *field) (err error) {
	rate := c.Rate
	if rate == 0 {
		if rate, err = f.bestRate(); err != nil {
			return err
		}
		rate /= 2
	}
	f.Note("Latency is at %.0f operations a second", rate)
	entrants, err := f.entrants(f.traffic, baseline.Exact, rig.P99, func(s *rig.Server, source load.Source) load.Stream {
		return f.Paced(s, source, rate)
	})
	if err != nil {
		return err
	}
	timings, err := f.Race("latency", entrants...)
	if err != nil {
		return err
	}
	f.Add(rig.P99.Row("latency at a fixed rate", report.AtMost(0.2), timings...))
	// The other three figures come from the same timings, which the report lists once.
	for _, row := range []report.Row{
		rig.P999.Row("latency at a fixed rate", report.AtMost(0.2), timings...),
		rig.ReadP99.Row("the same, pages alone", report.Target{}, timings...),
		rig.ReadP999.Row("the same, pages alone", report.Target{}, timings...),
	} {
		row.Timings = nil
		f.Add(row)
	}
	return nil
}

// bestRate is the most mixed traffic that any peer takes without pipelining, or Feedline if it is alone.
func (f *field) bestRate() (float64, error) {
	entrants, err := f.entrants(f.traffic, baseline.Exact, rig.WallRate, f.flatOut(1))
	if err != nil {
		return 0, err
	}
	timings, err := rig.Rotate(2, f.Round, entrants[min(1, len(f.peers)):]...)
	if err != nil {
		return 0, err
	}
	return timings[rig.WallRate.Best(timings)].PerSecond, nil
}
