package peers

import (
	"fmt"

	"feedline/bench/probe"
	"feedline/bench/report"
	"feedline/bench/rig"
	"feedline/bench/workload"
)

// MemoryScenario holds the flags of `bench memory`.
type MemoryScenario struct {
	workload.Spec `set:"users=500000"`
	Active        uint8 `default:"20" help:"Percentage of users who read."`
}

func (m *MemoryScenario) Run(r *rig.Rig) error {
	f, err := newField(r, m.Generate(), probe.Share(m.Users, m.Active), celebrityFollowers)
	if err != nil {
		return err
	}
	return f.memory(fmt.Sprintf("resident memory, %d%% of users active", m.Active), report.AtMost(0.25))
}
