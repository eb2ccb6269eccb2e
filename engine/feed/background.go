package feed

import (
	"sync"
	"time"

	"github.com/rs/zerolog"

	"feedline/engine/pace"
)

// tickInterval is how soon idle readers, expired mutes and erased text are noticed.
const tickInterval = 100 * time.Millisecond

// Run does this node's own background work until stop is closed: the push
// queue, subscribers' events, eviction, and purging erased text from its files.
func (sv *Service) Run(stop <-chan struct{}, now func() int64, logger zerolog.Logger) {
	var workers sync.WaitGroup
	start := func(name string, wake <-chan struct{}, work func() error) {
		workers.Go(func() {
			ticker := time.NewTicker(tickInterval)
			defer ticker.Stop()
			for {
				select {
				case <-stop:
					return
				case <-wake:
				case <-ticker.C:
				}
				if err := work(); err != nil {
					logger.Error().Err(err).Msg(name + " failed")
				}
			}
		})
	}
	start("pushing", sv.queueWake, func() error {
		var pacer pace.Pacer
		for pacer.Step(); sv.memory.Load().pushQueued(); {
			pacer.Step()
		}
		return nil
	})
	start("sending live updates", sv.watchers.backlog.wake, func() error { return sv.watchers.dispatch(sv, now, stop) })
	start("evicting", nil, func() error {
		m := sv.memory.Load()
		m.expireReaders(sv.idleBefore(now()))
		sv.rankings.expire(now())
		m.trim()
		return nil
	})
	start("purging erased text", nil, func() error { return sv.purge(stop) })
	workers.Wait()
}

// AnnounceReload stands in for events that were not announced: it has every subscriber told to reload.
func (sv *Service) AnnounceReload() { sv.watchers.lose() }

// pruning is the leading node's place in its passes over old entries.
type pruning struct {
	last    *Prune
	due     int64
	hadTurn bool
}

// Sweeps is how many stored jobs are unfinished.
func (sv *Service) Sweeps() (jobs int64) {
	m := sv.memory.Load()
	m.shared(func() { jobs = m.state.jobs })
	return jobs
}

// Chore returns the next bounded piece of replicated background work, or nil.
// The one that it returned before has been applied or has failed.
func (sv *Service) Chore(now int64) Op {
	jobs := sv.Sweeps()
	// Sweeping and pruning take turns, so that neither waits for the other to end.
	if sv.pruning.hadTurn = !sv.pruning.hadTurn; sv.pruning.hadTurn || jobs == 0 {
		if op := sv.nextPrune(now); op != nil {
			return op
		}
	}
	if jobs > 0 {
		return &Sweep{}
	}
	return nil
}

// Retention is the age past which this node, while it leads, has posts dropped. 0 keeps them for good.
func (sv *Service) Retention() time.Duration { return time.Duration(sv.retention.Load()) }

// SetRetention changes it.
func (sv *Service) SetRetention(age time.Duration) { sv.retention.Store(int64(age)) }

func (sv *Service) nextPrune(now int64) *Prune {
	p, retentionMs := &sv.pruning, sv.Retention().Milliseconds()
	next := &Prune{}
	if p.last != nil {
		next.From, p.last = p.last.result.ID, nil
	}
	if next.From == nil {
		period := int64(hourMs)
		if retentionMs > 0 {
			period = min(period, retentionMs/10)
		}
		if p.due == 0 { // soon, but not amid a start or an election
			p.due = now + min(period, minuteMs)
		}
		if now < p.due && p.due-now <= period { // the second test allows for a clock that has stepped back
			return nil
		}
		p.due = now + period
	}
	if retentionMs > 0 {
		next.Before = now - retentionMs
	}
	p.last = next
	return next
}
