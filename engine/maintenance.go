package engine

import (
	"runtime"
	"time"

	"feedline/engine/feed/write"
)

const (
	// maintenanceInterval is how soon new background work is noticed.
	maintenanceInterval = 20 * time.Millisecond
	// sweepShareDivisor gives a lone sweep this part of the processors while clients read. Its effect
	// shows already, and at this pace it and the compactions that follow stay out of their p99.
	sweepShareDivisor = 20
	// cleaningRest is the pause after a step of cleaning, as a multiple of its time.
	cleaningRest = 9
	// quietTime is how long after the last read a sweep speeds up, and after the last change of a key cleaning starts.
	quietTime = time.Second
)

// maintainer is the state of the goroutine that proposes background work.
type maintainer struct {
	*Engine
	lastRead time.Time
	feedsDue time.Time
}

// maintain proposes the bounded operations that finish work of unbounded
// size: sweeps, retention, and the expiry and eviction of cache keys.
func (e *Engine) maintain() {
	m := maintainer{Engine: e}
	timer := time.NewTimer(maintenanceInterval)
	defer timer.Stop()
	for {
		select {
		case <-e.stop:
			return
		case <-timer.C:
			e.lendMemory()
			timer.Reset(m.step())
		}
	}
}

// step runs one operation of each kind that is due, and returns how long to rest.
// That is at least as long as it took, which leaves clients half of the write path.
func (m *maintainer) step() time.Duration {
	if !m.log.Leads() {
		return maintenanceInterval
	}
	start := time.Now()
	if m.wasRead.Swap(false) {
		m.lastRead = start
	}
	var ops []Op
	var feedOp write.Op
	if !start.Before(m.feedsDue) {
		if feedOp = m.Feeds.Chore(m.Now()); feedOp != nil {
			ops = append(ops, Op{Feed: feedOp})
		}
	}
	cacheOp := m.Cache.NextRemoval(m.Now())
	if cacheOp != nil {
		ops = append(ops, Op{Cache: cacheOp})
	}
	if len(ops) > 0 {
		// Nobody is told of a step, and one that a crash undoes is taken again, so it needs no sync of its own.
		if err := m.Submit(ops...).Applied(); err != nil {
			m.logger.Warn().Err(err).Msg("background work is delayed")
			return time.Second
		}
	}
	took := min(time.Since(start), time.Second)
	if feedOp != nil {
		m.feedsDue = time.Now().Add(min(took*m.restAfter(feedOp), time.Second))
	}
	if cacheOp != nil {
		return took
	}
	if wait := time.Until(m.feedsDue); wait > 0 || feedOp != nil {
		return min(wait, maintenanceInterval)
	}
	return maintenanceInterval
}

// restAfter is the pause after a step, as a multiple of its time. Sweeps speed up as more of them wait, so they keep up.
func (m *maintainer) restAfter(op write.Op) time.Duration {
	if _, sweeps := op.(*write.Sweep); !sweeps || time.Since(m.lastRead) > quietTime {
		return 1
	}
	return time.Duration(max(1, sweepShareDivisor/(int64(runtime.GOMAXPROCS(0))*max(1, m.Feeds.Sweeps(m.Now())))))
}

// cleanOverwrites gives back the memory and disk that the log of overwrites takes,
// when it is full or keys have stopped changing, and that of dirty pages past their budget. Each node does so for itself.
func (e *Engine) cleanOverwrites() {
	var seen uint64
	for rest := quietTime; ; {
		select {
		case <-e.stop:
			return
		case <-time.After(rest):
		}
		bytes, full, version := e.Cache.Logged()
		if rest = quietTime; (full || bytes > 0 && version == seen) && e.Writable() == nil {
			if took, found := e.cleanOnce(); found && full {
				rest = took / 4 // just lets writers in: the log may be far over a share of memory that has been lowered
			} else if found {
				rest = min(cleaningRest*took, quietTime)
			}
		}
		seen = version
	}
}

func (e *Engine) cleanOnce() (took time.Duration, found bool) {
	e.writer.Lock()
	defer e.writer.Unlock()
	start, batch := time.Now(), e.store.NewBatch()
	defer batch.Close()
	found, err := e.Cache.Clean(batch)
	if err != nil {
		e.logger.Warn().Err(err).Msg("background work is delayed")
	}
	return time.Since(start), found
}
