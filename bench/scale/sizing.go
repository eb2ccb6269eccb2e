package scale

import (
	"errors"

	"feedline/bench/report"
	"feedline/bench/resp"
	"feedline/bench/rig"
	"feedline/bench/workload"
)

// SizingScenario holds the flags of `bench sizing`.
type SizingScenario struct{ workload.Spec }

// Run adds users, then follows, then posts, and divides each growth by how many were added.
func (c *SizingScenario) Run(r *rig.Rig) error {
	w := c.Generate()
	r.Note("%v; memory is with every user active", w)
	s, err := r.StartFeedline(rig.Empty)
	if err != nil {
		return err
	}
	disk, memory, err := footprint(r, s, 1)
	if err != nil {
		return err
	}
	r.Add(report.Row{Name: "resident memory when empty", Unit: "MiB", Value: memory / rig.MiB})
	users := rig.Batch{Label: "users", Count: w.Users, Item: func(b *resp.Buffer, user int) { workload.Feedline{}.Follow(b, user, user) }}
	for _, stage := range []struct {
		each  string
		count int
		batch rig.Batch
	}{{"user", w.Users, users}, {"follow", w.Following.Edges(), rig.Follows(w)}, {"post", w.History(), rig.Posts(w)}} {
		if err := errors.Join(r.Send(s, stage.batch), s.AwaitIdle()); err != nil {
			return err
		}
		diskBefore, memoryBefore := disk, memory
		if disk, memory, err = footprint(r, s, w.Users); err != nil {
			return err
		}
		r.Add(report.Row{Name: "disk per " + stage.each, Unit: "bytes", Value: (disk - diskBefore) / float64(stage.count)})
		r.Add(report.Row{Name: "memory per " + stage.each, Unit: "bytes", Value: (memory - memoryBefore) / float64(stage.count)})
	}
	r.Add(report.Row{Name: "all memory per active reader", Unit: "bytes", Value: memory / float64(w.Users)})
	return nil
}

// footprint gives bytes on disk and in memory. It restarts the server first, which empties
// the write-ahead log and drops what only loading needed, and again so that nobody stays active.
func footprint(r *rig.Rig, s *rig.Server, readers int) (disk, memory float64, err error) {
	if err := errors.Join(s.Crash(), r.Send(s, rig.Activate(readers)), s.AwaitIdle()); err != nil {
		return 0, 0, err
	}
	disk, diskErr := s.DiskBytes()
	resident, _, err := s.Resident()
	return disk, resident * rig.MiB, errors.Join(diskErr, err, s.Crash())
}
