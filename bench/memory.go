package main

import (
	"fmt"

	"feedline/bench/report"
	"feedline/bench/rig"
	"feedline/bench/workload"
)

type memoryScenario struct {
	workload.Spec `set:"users=500000"`
	Active        uint8 `default:"20" help:"Percentage of users who read."`
}

func (m *memoryScenario) Run(r *rig.Rig) error {
	f, err := newField(r, m.Generate(), share(m.Users, m.Active), celebrityFollowers)
	if err != nil {
		return err
	}
	return f.memory(fmt.Sprintf("resident memory, %d%% of users active", m.Active), report.AtMost(0.25))
}
