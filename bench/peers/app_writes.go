package peers

import (
	"errors"
	"time"

	"feedline/bench/load"
	"feedline/bench/probe"
	"feedline/bench/report"
	"feedline/bench/rig"
	"feedline/bench/workload"
)

// Warm likes are by this many users, of this many posts: few enough to stay in
// memory, and enough for the likes to be new.
const warmUsers, warmPosts = 500, 100

var appWrites = []struct {
	name string
	work appJob
}{{"like", (*workload.Ledger).RecentLikes}, {"publish", (*workload.Ledger).Publishes}}

// lock reports how long the writer lock is held for each write, by the server's own count.
func (a *app) lock() error {
	s, err := a.feedline()
	if err != nil {
		return err
	}
	for _, write := range appWrites {
		row := report.Row{Name: "writer lock held for a " + write.name, Unit: "us", Target: report.AtMost(5)}
		heldBefore, operationsBefore, err := writerLock(s.Server)
		if errors.Is(err, rig.ErrNoField) {
			row.Against = "(not in this build's INFO)"
			a.Add(row)
			continue
		} else if err != nil {
			return err
		}
		if row.Timings, err = rig.Rotate(a.Rounds, a.Round, a.Flat(s.Name, s.Server, s.source(write.work), 1)); err != nil {
			return err
		}
		held, operations, err := writerLock(s.Server)
		if err != nil {
			return err
		}
		writes := float64(row.Timings[0].Ops)
		row.Value = (held - heldBefore) * 1e6 / writes
		a.Add(row)
		a.Note("A %s was %.2f of the writer's operations", write.name, (operations-operationsBefore)/writes)
	}
	return nil
}

func writerLock(s *rig.Server) (seconds, operations float64, err error) {
	seconds, secondsErr := s.Info("writer_lock_seconds")
	operations, err = s.Info("writer_operations")
	return seconds, operations, errors.Join(secondsErr, err)
}

// cores sets a fresh server on every core against a fresh one on one core.
// A pipeline keeps the wait for syncs from being what is measured.
func (a *app) cores() error {
	const pipeline = 16
	every, err := a.startWarm(true)
	if err != nil {
		return err
	}
	one, err := a.startWarm(false)
	if err != nil {
		return err
	}
	for _, write := range appWrites {
		err := a.Compare(probe.Piped(write.name+" on every core", pipeline), rig.WallRate, report.AtLeast(1.1),
			a.Flat("every core", every.Server, every.source(write.work), pipeline),
			a.Flat("one core", one.Server, one.source(write.work), pipeline))
		if err != nil {
			return err
		}
	}
	return nil
}

// cold times likes of data that is in memory, alone and then beside likes of data that is only on disk.
func (a *app) cold() error {
	const name = "warm likes beside cold ones"
	size := a.Spec
	size.Posts = a.ColdPosts
	w := size.On(a.w.Following)
	s, err := a.startFeedline(w, probe.Maxmemory(a.MaxmemoryMB))
	if err != nil {
		return err
	}
	disk, err := s.DiskBytes()
	if err != nil {
		return err
	}
	a.Add(report.Row{Name: "data under those likes", Unit: "MiB", Value: disk / rig.MiB,
		Against: "--maxmemory", Base: float64(a.MaxmemoryMB), Target: report.AtLeast(10)})
	likes := func(users, posts int) load.Stream {
		choice := s.ledger.Evenly(min(users, a.Users), min(posts, w.History()))
		return a.Paced(s.Server, s.ledger.ChosenLikes(s.methods[0], choice), a.Rate)
	}
	warm, cold := likes(warmUsers, warmPosts), likes(a.Users, w.History())
	length := time.Duration(a.Rounds) * a.Round
	alone := a.Enter("warm likes alone", s.Server, warm)
	if _, err := rig.Rotate(1, length, alone); err != nil { // this warms them
		return err
	}
	calm, err := rig.Rotate(1, length, alone)
	if err := errors.Join(err, s.DropFileCache()); err != nil {
		return err
	}
	var results []load.Result
	together := func() (err error) {
		results, err = load.Run(a.Ctx, length, nil, warm, cold)
		return err
	}
	if err := together(); err != nil {
		return err
	}
	row := rig.P99.Row(name, report.AtMost(2), rig.Summarize("warm likes", results[0]), calm[0])
	row.Timings = append(row.Timings, rig.Summarize("cold likes", results[1]))
	a.Add(row)
	if a.Profile == 0 {
		return nil
	}
	length = a.Profile
	return a.Profiled(name, s.Server, together)
}
