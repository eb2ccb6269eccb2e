package main

import (
	"sync"

	"feedline/bench/rig"
	"feedline/bench/workload"
)

type discoveryScenario struct {
	workload.Spec `set:"users=20000" set:"follows=200"` //nolint:staticcheck // kong reads a repeated tag
	Readers       int                                   `default:"5000" help:"Readers who rank."`
	Rows          []string                              `default:"${rows}" enum:"${rows}" set:"rows=score,foryou,viewed,first" help:"Which rows to run."`
}

// Validate is called by kong after parsing.
func (c *discoveryScenario) Validate() error { return validateSociety(c.Spec) }

// discovery sets ranking and discovery against plain pages, which a server of their own gives.
type discovery struct {
	*features
	graph *rig.Dataset
}

func (c *discoveryScenario) Run(r *rig.Rig) error {
	w := c.Generate()
	r.Note("%v; %d connections", w, r.Connections)
	d := &discovery{
		features: &features{featuresScenario: &featuresScenario{Readers: min(max(c.Readers, 1), w.Users)}, Rig: r, w: w},
		graph:    rig.Empty.With(w.Name()+"+follows", rig.Follows(w)),
	}
	d.plain = sync.OnceValues(func() (*rig.Server, error) { return r.StartActive(d.graph.With("posts", rig.Posts(w)), d.Readers) })
	d.social = sync.OnceValues(func() (*rig.Server, error) { return r.StartActive(d.ranked(), d.Readers) })
	return rig.Steps(c.Rows,
		rig.Step{Name: "score", Run: d.score},
		rig.Step{Name: "foryou", Run: d.forYou},
		rig.Step{Name: "viewed", Run: d.viewed},
		rig.Step{Name: "first", Run: d.firstRank},
	)
}
