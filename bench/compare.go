package main

import (
	"fmt"
	"os"

	"feedline/bench/baseline"
	"feedline/bench/load"
	"feedline/bench/report"
	"feedline/bench/rig"
	"feedline/bench/workload"
	"feedline/persist/datafile"
)

type compareScenario struct {
	workload.Spec
	Edges     string   `type:"existingfile" placeholder:"FILE" help:"Use this edge list, in any form that feedline import reads, in place of a generated graph."`
	Celebrity int      `default:"5000" help:"Followers from which the peers merge an author on read."`
	Rate      float64  `placeholder:"N" help:"Operations a second in the latency row. By default, half of the faster peer's best."`
	Rows      []string `default:"${rows}" enum:"${rows}" set:"rows=memory,page,page16,careless,careless16,mix,mix16,latency,served,publish,publish16,catchup,follow" help:"Which rows to run."`
}

func (c *compareScenario) Run(r *rig.Rig) error {
	w, err := c.workload()
	if err != nil {
		return err
	}
	f, err := newField(r, w, w.Users, c.Celebrity)
	if err != nil {
		return err
	}
	speed := func(step, row string, work job, pipeline int, methods []baseline.Method, target float64) rig.Step {
		return rig.Step{Name: step, Run: func() error {
			entrants, err := f.entrants(work, methods, rig.Speed, f.flatOut(pipeline))
			if err != nil {
				return err
			}
			return r.Compare(piped(row, pipeline), rig.Speed, report.AtLeast(target), entrants...)
		}}
	}
	// Publishing comes late, because it leaves Feedline with far more posts than the peers.
	// Follows come last, because the compactions that they bring on would be charged to the next row.
	return rig.Steps(c.Rows,
		rig.Step{Name: "memory", Run: func() error { return f.memory("resident memory", report.AtMost(0.5)) }},
		speed("page", "page", f.pages, 1, baseline.Exact, 1.4),
		speed("page16", "page", f.pages, 16, baseline.Exact, 2.5),
		speed("careless", "page, peer omits celebrities", f.pages, 1, baseline.Careless, 1.4),
		speed("careless16", "page, peer omits celebrities", f.pages, 16, baseline.Careless, 2.5),
		speed("mix", "100 pages to 1 publish", f.traffic, 1, baseline.Exact, 2),
		speed("mix16", "100 pages to 1 publish", f.traffic, 16, baseline.Exact, 5),
		rig.Step{Name: "latency", Run: func() error { return c.latency(f) }},
		rig.Step{Name: "served", Run: func() error { return f.memory("resident memory after those rows", report.AtMost(0.5)) }},
		speed("publish", "publish", w.Publishes, 1, baseline.Exact[:1], 20),
		speed("publish16", "publish", w.Publishes, 16, baseline.Exact[:1], 50),
		rig.Step{Name: "catchup", Run: f.catchUp},
		speed("follow", "follow or unfollow, then a page", w.Refollows, 1, baseline.Exact, 5),
	)
}

func (c *compareScenario) workload() (*workload.Workload, error) {
	if c.Edges == "" {
		return c.Generate(), nil
	}
	file, err := os.Open(c.Edges)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var graph workload.Builder
	err = datafile.ReadEdges(file, datafile.Options{}, func(edge datafile.Edge) error {
		graph.Add(edge.User, edge.Feed)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Edges, err)
	}
	w := c.On(graph.Graph())
	return w, w.Validate()
}

func (c *compareScenario) latency(f *field) (err error) {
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
