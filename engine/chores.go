package engine

import (
	"runtime"
	"time"

	"feedline/engine/feed/write"
)

const (
	// choreInterval is how soon new background work is noticed.
	choreInterval = 20 * time.Millisecond
	// sweepShareDivisor gives a lone sweep this part of the processors while clients read. Its effect
	// shows already, and at this pace it and the compactions that follow stay out of their p99.
	sweepShareDivisor = 20
	// quietTime is how long after the last read a sweep speeds up.
	quietTime = time.Second
)

// chores is the state of the goroutine that proposes background work.
type chores struct {
	*Engine
	lastRead time.Time
	feedsDue time.Time
}

// runChores proposes the bounded operations that finish work of unbounded
// size: sweeps, retention, and the expiry and eviction of cache keys.
func (e *Engine) runChores() {
	c := chores{Engine: e}
	timer := time.NewTimer(choreInterval)
	defer timer.Stop()
	for {
		select {
		case <-e.stop:
			return
		case <-timer.C:
			e.lendMemory()
			timer.Reset(c.step())
		}
	}
}

// step runs one operation of each kind that is due, and returns how long to rest.
// That is at least as long as it took, which leaves clients half of the write path.
func (c *chores) step() time.Duration {
	if !c.log.Leads() {
		return choreInterval
	}
	start := time.Now()
	if c.wasRead.Swap(false) {
		c.lastRead = start
	}
	var ops []Op
	var feedOp write.Op
	if !start.Before(c.feedsDue) {
		if feedOp = c.Feeds.Chore(c.Now()); feedOp != nil {
			ops = append(ops, Op{Feed: feedOp})
		}
	}
	cacheOp := c.Cache.Chore(c.Now())
	if cacheOp != nil {
		ops = append(ops, Op{Cache: cacheOp})
	}
	if len(ops) > 0 {
		// Nobody is told of a step, and one that a crash undoes is taken again, so it needs no sync of its own.
		if err := c.Submit(ops...).Applied(); err != nil {
			c.logger.Warn().Err(err).Msg("background work is delayed")
			return time.Second
		}
	}
	took := min(time.Since(start), time.Second)
	if feedOp != nil {
		c.feedsDue = time.Now().Add(min(took*c.restAfter(feedOp), time.Second))
	}
	if cacheOp != nil {
		return took
	}
	if wait := time.Until(c.feedsDue); wait > 0 || feedOp != nil {
		return min(wait, choreInterval)
	}
	return choreInterval
}

// restAfter is the pause after a step, as a multiple of its time. Sweeps speed up as more of them wait, so they keep up.
func (c *chores) restAfter(op write.Op) time.Duration {
	if _, sweeps := op.(*write.Sweep); !sweeps || time.Since(c.lastRead) > quietTime {
		return 1
	}
	return time.Duration(max(1, sweepShareDivisor/(int64(runtime.GOMAXPROCS(0))*max(1, c.Feeds.Sweeps()))))
}
