package feed

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"feedline/engine/feed/schema"
	"feedline/engine/feed/write"
	"feedline/engine/pace"
)

// tickInterval is how soon idle readers, expired mutes and erased text are noticed.
const tickInterval = 100 * time.Millisecond

// filterDivisor keeps the filters of ids and of counts, and one that is being built, inside the rows' share of memory.
const filterDivisor = 40

// Run does this node's own background work until stop is closed: the push
// queue, subscribers' events, eviction, discovery's views, writing rows back, and purging erased text from its files.
func (sv *Service) Run(stop <-chan struct{}, now func() int64, logger zerolog.Logger) {
	ctx, cancel := context.WithCancel(context.Background())
	var workers sync.WaitGroup
	start := func(name string, wake <-chan struct{}, work func() error) {
		workers.Go(func() {
			ticker := time.NewTicker(tickInterval)
			defer ticker.Stop()
			for {
				select {
				case <-ctx.Done():
					return
				case <-wake:
				case <-ticker.C:
				}
				if err := work(); err != nil && !errors.Is(err, context.Canceled) {
					logger.Error().Err(err).Msg(name + " failed")
				}
			}
		})
	}
	start("pushing", sv.Memory.QueueWake, func() error {
		var pacer pace.Pacer
		for pacer.Step(); sv.Memory.PushQueued(); {
			pacer.Step()
		}
		return nil
	})
	sender := sv.NewSender()
	start("sending live updates", sender.Wake, func() error { return sender.Send(ctx, now) })
	start("evicting", nil, func() error {
		sv.Orders.Expire(now())
		sv.Trends.Drain(now())
		sv.Memory.ExpireReaders(now() - sv.ActiveWindowMs)
		return nil
	})
	for name, tend := range sv.upkeep() {
		start(name, nil, func() error { return tend(ctx, now()) })
	}
	filtered := schema.FilteredSpaces()
	start("filtering keys", nil, func() (err error) {
		for _, space := range filtered {
			err = errors.Join(err, sv.rows.KeepFilter(ctx, space, sv.Memory.Budget.Load()/filterDivisor))
		}
		return err
	})
	start("writing rows back", nil, func() error { return sv.rows.Tend(ctx) })
	start("purging erased text", nil, func() error { return sv.purge(ctx) })
	<-stop
	cancel()
	workers.Wait()
}

// pruning is the leading node's place in its passes over old entries.
type pruning struct {
	last    *write.Prune
	due     int64
	hadTurn bool
}

// Sweeps is how many stored jobs are unfinished or due.
func (sv *Service) Sweeps(now int64) int64 { return sv.Memory.State().Backlog(now) }

// Chore returns the next bounded piece of replicated background work, or nil.
// The one that it returned before has been applied or has failed.
func (sv *Service) Chore(now int64) write.Op {
	jobs := sv.Sweeps(now)
	// Sweeping and pruning take turns, so that neither waits for the other to end.
	if sv.pruning.hadTurn = !sv.pruning.hadTurn; sv.pruning.hadTurn || jobs == 0 {
		if op := sv.nextPrune(now); op != nil {
			return op
		}
	}
	if jobs > 0 {
		return &write.Sweep{}
	}
	return nil
}

// Retention is the age past which this node, while it leads, has posts dropped. 0 keeps them for good.
func (sv *Service) Retention() time.Duration { return time.Duration(sv.retention.Load()) }

// SetRetention changes it.
func (sv *Service) SetRetention(age time.Duration) { sv.retention.Store(int64(age)) }

func (sv *Service) nextPrune(now int64) *write.Prune {
	p, retentionMs := &sv.pruning, sv.Retention().Milliseconds()
	next := &write.Prune{}
	if p.last != nil {
		next.From, p.last = p.last.Result().ID, nil
	}
	if next.From == nil {
		period := int64(schema.HourMs)
		if retentionMs > 0 {
			period = min(period, retentionMs/10)
		}
		if p.due == 0 { // soon, but not amid a start or an election
			p.due = now + min(period, schema.MinuteMs)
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
