package peers

import (
	"cmp"
	"slices"

	"feedline/bench/probe"
	"feedline/bench/report"
	"feedline/bench/rig"
	"feedline/bench/workload"
)

// VersusScenario holds the flags of `bench versus`.
type VersusScenario struct {
	workload.Spec
	Other string   `placeholder:"PROGRAM" help:"Another build of Feedline. By default the same one, which shows the machine's noise."`
	Rows  []string `default:"${rows}" enum:"${rows}" set:"rows=page,page16,mix,mix16,publish,publish16,follow" help:"Which rows to run."`
}

func (c *VersusScenario) Run(r *rig.Rig) error {
	w := c.Generate()
	r.Note("%v; %d connections", w, r.Connections)
	own := r.Feedline
	r.Feedline = cmp.Or(c.Other, own)
	other, err := r.StartActive(rig.Loaded(w), w.Users) // it loads the data, which a later build can open
	if err != nil {
		return err
	}
	r.Feedline = own
	this, err := r.StartActive(rig.Loaded(w), w.Users)
	if err != nil {
		return err
	}
	f := field{Rig: r, w: w, readers: w.Users}
	return rig.Steps(c.Rows, rateSteps(slices.Concat(f.rateRows()), func(row rateRow) error {
		return r.Compare(probe.Piped(row.name, row.pipeline), rig.Speed, report.AtLeast(0.9),
			r.Flat("this build", this, row.work(workload.Feedline{}), row.pipeline),
			r.Flat("the other build", other, row.work(workload.Feedline{}), row.pipeline))
	})...)
}
