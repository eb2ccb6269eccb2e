package engine

import (
	"slices"
	"time"

	"feedline/engine/feed/write"
)

// readPatience is how long a commit waits for the reads of feeds around it. It is
// a thousand warm pages or more. Those that take longer go on, and nobody waits for them.
const readPatience = 10 * time.Millisecond

// place is when a read of feeds may run on ordinary memory.
type place uint8

const (
	unplaced place = iota
	beforeCommit
	afterCommit
)

// feedReads returns the reads of a proposal that is a transaction which reads feeds, or nil.
func (p *Proposal) feedReads() *Reads {
	if len(p.Ops) != 1 || p.Ops[0].Multi == nil {
		return nil
	}
	if reads := p.Ops[0].Multi.reads; reads != nil && reads.feedReads > 0 {
		return reads
	}
	return nil
}

// Turn says where in a shared commit a proposal is best put: first if it is below 0, and last
// if above. It is 0 unless the client waits for this proposal alone, so that it may be moved.
func (p *Proposal) Turn() int {
	reads := p.feedReads()
	if reads == nil {
		return 0
	}
	var written write.Footprint
	ops, next := p.Ops[0].Multi.Ops, 0
	for _, r := range reads.List {
		for ; next < r.Follows; next++ {
			addScope(&written, ops[next])
		}
		if written.Touches(r.Feeds) {
			return 1
		}
	}
	return -1
}

func addScope(to *write.Footprint, op Op) {
	if op.Feed != nil {
		to.Add(write.ScopeOf(op.Feed))
	} else if op.Script != nil {
		to.Add(write.Scope{Aspects: write.AllAspects})
	}
}

// warmReads is the transactions of one commit that read feeds.
type warmReads struct {
	all    []*Reads
	waited time.Duration
}

// placeReads finds for each read of feeds a side of the commit from which no write that matters to it separates it.
func placeReads(proposals []*Proposal) (w warmReads) {
	if !slices.ContainsFunc(proposals, func(p *Proposal) bool { return p.feedReads() != nil }) {
		return w
	}
	type positioned struct {
		*Read
		position int // how many of ops come before it
	}
	var ops []Op
	var reads []positioned
	for _, p := range proposals {
		if rs := p.feedReads(); rs != nil {
			w.all = append(w.all, rs)
			for i := range rs.List {
				reads = append(reads, positioned{&rs.List[i], len(ops) + rs.List[i].Follows})
			}
		}
		for _, op := range p.Ops {
			if ops = append(ops, op); op.Multi != nil {
				ops = append(ops[:len(ops)-1], op.Multi.Ops...)
			}
		}
	}
	var earlier, later write.Footprint
	next := 0
	for _, r := range reads {
		for ; next < r.position; next++ {
			addScope(&earlier, ops[next])
		}
		if r.mayRunWarm() && !earlier.Touches(r.Feeds) {
			r.place = beforeCommit
		}
	}
	// After is the better side, since a slow read there is void only if another commit follows.
	next = len(ops)
	for _, r := range slices.Backward(reads) {
		for ; next > r.position; next-- {
			addScope(&later, ops[next-1])
		}
		if r.mayRunWarm() && !later.Touches(r.Feeds) {
			r.place = afterCommit
		}
	}
	return w
}

// runLocked starts the reads of one side, and waits for them while patience lasts.
func (w *warmReads) runLocked(e *Engine, side place) {
	if len(w.all) == 0 {
		return
	}
	done, version, running := make(chan struct{}, len(w.all)), e.feedVersion.Load(), 0
	for _, rs := range w.all {
		if !rs.has(side) {
			continue
		}
		running++
		rs.warm.Go(func() {
			rs.runWarm(side, version)
			done <- struct{}{}
		})
	}
	if running == 0 {
		return
	}
	start, timer := time.Now(), time.NewTimer(readPatience-w.waited)
	defer timer.Stop()
	for ; running > 0; running-- {
		select {
		case <-done:
		case <-timer.C:
			running = 0
		}
	}
	w.waited += time.Since(start)
}

func (rs *Reads) has(side place) bool {
	for i := range rs.List {
		if rs.List[i].place == side {
			return true
		}
	}
	return false
}

// runWarm runs the reads of one side on ordinary memory, until feeds are no longer at version.
func (rs *Reads) runWarm(side place, version uint64) {
	e := rs.engine
	for i := 0; i < len(rs.List) && e.feedVersion.Load() == version; i++ {
		if r := &rs.List[i]; r.mayRunWarm() && r.place == side {
			r.answered = rs.Run(i, Source{Feeds: e.Feeds.Present()}) != Unanswered && e.feedVersion.Load() == version
		}
	}
}
