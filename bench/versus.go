package main

import (
	"feedline/bench/report"
	"feedline/bench/rig"
	"feedline/bench/workload"
)

type versusScenario struct {
	workload.Spec
	Other string   `placeholder:"PROGRAM" help:"Another build of Feedline. By default the same one, which shows the machine's noise."`
	Rows  []string `default:"${rows}" enum:"${rows}" set:"rows=page,page16,mix,mix16,publish,publish16,follow" help:"Which rows to run."`
}

func (c *versusScenario) Run(r *rig.Rig) error {
	w := c.Generate()
	r.Note("%v; %d connections", w, r.Connections)
	this, err := r.StartActive(rig.Loaded(w), w.Users)
	if err != nil {
		return err
	}
	if c.Other != "" {
		r.Feedline = c.Other
	}
	other, err := r.StartActive(rig.Loaded(w), w.Users)
	if err != nil {
		return err
	}
	f := field{Rig: r, w: w, readers: w.Users}
	speed := func(step, row string, work job, pipeline int) rig.Step {
		return rig.Step{Name: step, Run: func() error {
			return r.Compare(piped(row, pipeline), rig.Speed, report.AtLeast(0.9),
				r.Flat("this build", this, work(workload.Feedline{}), pipeline),
				r.Flat("the other build", other, work(workload.Feedline{}), pipeline))
		}}
	}
	return rig.Steps(c.Rows,
		speed("page", "page", f.pages, 1), speed("page16", "page", f.pages, 16),
		speed("mix", "100 pages to 1 publish", f.traffic, 1), speed("mix16", "100 pages to 1 publish", f.traffic, 16),
		speed("publish", "publish", w.Publishes, 1), speed("publish16", "publish", w.Publishes, 16),
		speed("follow", "follow or unfollow, then a page", w.Refollows, 1),
	)
}
