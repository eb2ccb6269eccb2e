package scale

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"feedline/bench/probe"
	"feedline/bench/report"
	"feedline/bench/rig"
	"feedline/bench/workload"
)

// never is a threshold that no author reaches.
const never = "1000000000"

// DeliveryScenario holds the flags of `bench delivery`.
type DeliveryScenario struct {
	workload.Spec
	Thresholds []string `default:"500/5000,push,pull,100/1000,20/200,2000/20000" help:"Settings to compare: push, pull or QUEUE/CELEBRITY. Ratios are to the first."`
	Active     []uint8  `default:"1,5,20,50,100" help:"Percentages of users who read."`
	Pipeline   int      `default:"16" help:"Pipeline depth. Without one, system calls hide most of the difference."`
}

// Run races one server for each setting, and makes more readers active after each race.
func (c *DeliveryScenario) Run(r *rig.Rig) error {
	w := c.Generate()
	r.Note("%v; 100 pages to 1 publish, pipeline %d", w, c.Pipeline)
	servers, lines := make([]*rig.Server, len(c.Thresholds)), make([]report.Line, len(c.Thresholds))
	for i, setting := range c.Thresholds {
		flags, err := thresholdFlags(setting)
		if err != nil {
			return err
		}
		if servers[i], err = r.StartFeedline(rig.Loaded(w), flags...); err != nil {
			return err
		}
		servers[i].Name, lines[i].Name = setting, setting
	}
	for _, percent := range slices.Sorted(slices.Values(c.Active)) {
		timings, err := c.race(r, w, servers, percent)
		if err != nil {
			return err
		}
		for i, timing := range timings {
			row := rig.Speed.Row(fmt.Sprintf("%d%% active, %s", percent, timing.Name), report.Target{}, timing, timings[0])
			row.Timings = row.Timings[:1]
			r.Add(row)
			lines[i].Add(float64(percent), timing.PerCPUSecond/1000)
		}
	}
	r.Report.Curves = []report.Curves{{Name: "speed", X: "active readers, % of users", Y: "thousand operations per CPU second", Lines: lines}}
	return nil
}

func (c *DeliveryScenario) race(r *rig.Rig, w *workload.Workload, servers []*rig.Server, percent uint8) ([]report.Timing, error) {
	var entrants []rig.Entrant
	readers := probe.Share(w.Users, percent)
	for _, s := range servers {
		// Pages should hold posts that this setting delivered, not only those that built the inboxes.
		recent := rig.Repeat("recent posts", w.Users/5, w.Publishes(workload.Feedline{}))
		if err := errors.Join(r.Send(s, rig.Activate(readers), recent), s.AwaitIdle()); err != nil {
			return nil, err
		}
		entrants = append(entrants, r.Flat(s.Name, s, w.Traffic(workload.Feedline{}, readers), c.Pipeline))
	}
	return r.Race(fmt.Sprintf("%d active", percent), entrants...)
}

func thresholdFlags(setting string) ([]string, error) {
	switch setting {
	case "push":
		setting = never + "/" + never
	case "pull":
		setting = "0/0"
	}
	queue, celebrity, found := strings.Cut(setting, "/")
	if !found {
		return nil, fmt.Errorf("--thresholds takes push, pull or QUEUE/CELEBRITY, not %q", setting)
	}
	return []string{"--queue-threshold", queue, "--celebrity-threshold", celebrity}, nil
}
