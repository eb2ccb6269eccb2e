package engine

import "time"

const (
	// choreInterval is how soon new background work is noticed.
	choreInterval = 20 * time.Millisecond
	// choreRest is the pause after a step, as a multiple of the step's own
	// time, which leaves clients half of the write path.
	choreRest = 1
)

// runChores proposes the bounded operations that finish work of unbounded
// size: sweeps, retention, and the expiry and eviction of cache keys.
func (e *Engine) runChores() {
	timer := time.NewTimer(choreInterval)
	defer timer.Stop()
	for {
		select {
		case <-e.stop:
			return
		case <-timer.C:
			e.lendMemory()
			timer.Reset(e.doChores())
		}
	}
}

// doChores runs one step of each kind and returns how long to rest.
func (e *Engine) doChores() time.Duration {
	if !e.log.Leads() {
		return choreInterval
	}
	var ops []Op
	if op := e.Feeds.Chore(e.Now()); op != nil {
		ops = append(ops, Op{Feed: op})
	}
	if op := e.Cache.Chore(e.Now()); op != nil {
		ops = append(ops, Op{Cache: op})
	}
	if len(ops) == 0 {
		return choreInterval
	}
	start := e.now()
	// Nobody is told of a step, and one that a crash undoes is taken again, so it needs no sync of its own.
	if err := e.Submit(ops...).Applied(); err != nil {
		e.logger.Warn().Err(err).Msg("background work is delayed")
		return time.Second
	}
	return min(max(choreRest*e.now().Sub(start), 0), time.Second)
}
