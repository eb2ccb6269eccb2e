package cluster

import (
	"context"
	"slices"
	"time"

	"feedline/engine"
	"feedline/engine/refusal"
)

const (
	// reportInterval is how often a node that is in step renews its lease.
	reportInterval = 200 * time.Millisecond
	// reportTimeout gives up on a connection that has gone silent.
	reportTimeout = time.Second
)

const errContested = refusal.Error("CLUSTERDOWN the members' histories differ, and no majority of voters has yet agreed on one")

// Report is what each node tells the leader, several times a second.
type Report struct {
	Name, ClientAddress string
	Applied             uint64
	Readable            bool
	Record              Record
	Disk                diskState
	History             comparison
}

// comparison is how a node's history compares with that of one term's leader.
type comparison struct {
	Term   uint64
	Result agreement
}

// Roster is the leader's answer to a Report.
type Roster struct {
	// Committed covers every write that was acknowledged before the report was sent.
	Committed uint64
	Members   []engine.Member
	Records   map[string]Record
	Limits    engine.Limits
	Full      string // the refusal for writes that add data, if no voter has room

	Term, LastIndex uint64
	History         Fingerprint
	Upheld          bool // a majority of voters has the leader's history
	Contested       bool // a member has another, and no majority has settled which is right
}

// claim says that every write acknowledged before a time is at or below an index.
type claim struct {
	index   uint64
	asOf    time.Duration
	history Fingerprint
}

// reporter is the state of the goroutine that renews the lease. Once this node has applied a claim's
// index, with the leader's history, it is no staler than the claim, and may serve until the claim is too old.
type reporter struct {
	*Node
	claims  []claim
	history comparison
}

func (n *Node) runReports() {
	r := reporter{Node: n}
	for {
		wasReadable := n.Readable() == nil
		err := r.collect()
		r.redeem()
		n.explain(err, wasReadable)
		rest := reportInterval
		if !wasReadable || err != nil {
			rest = retryPause
		}
		if !pause(n.ctx, rest) {
			return
		}
	}
}

// collect reports, and makes a claim of the answer.
func (r *reporter) collect() error {
	asOf, applied := time.Since(epoch), r.machine.applied.Load()
	roster, err := r.report(r.history)
	if err != nil {
		return err
	}
	if roster.Term != r.history.Term {
		r.history, r.claims = comparison{Term: roster.Term}, nil
	}
	if roster.Term == 0 { // a leader that is not yet upgraded has no fingerprints
		r.history.Result = agrees
	} else if applied > roster.LastIndex {
		r.history.Result = differs
	}
	if r.history.Result == differs && roster.Upheld {
		r.retire(errDiverged(r.config.Name))
	}
	if roster.Contested {
		r.setObstacle(&r.lease.disputed, errContested)
		return errContested
	}
	r.claims = append(r.claims, claim{max(roster.Committed, roster.History.Index), asOf, roster.History})
	return nil
}

// redeem turns the claims that this node has reached into its lease.
func (r *reporter) redeem() {
	var until time.Duration
	r.claims = slices.DeleteFunc(r.claims, func(c claim) bool {
		if r.machine.applied.Load() < c.index {
			return c.asOf+r.config.MaxStaleness < time.Since(epoch)
		}
		if c.history.Index > 0 {
			r.history.Result = max(r.history.Result, r.machine.history.compare(c.history))
		}
		until = c.asOf + r.config.MaxStaleness
		return true
	})
	switch {
	case r.history.Result == differs:
		r.setObstacle(&r.lease.disputed, refusal.Errorf("CLUSTERDOWN %v", errDiverged(r.config.Name)))
		r.lease.revoke()
	case r.history.Result == agrees && until > 0:
		r.setObstacle(&r.lease.disputed, nil)
		r.lease.grant(until, r.reach)
	}
}

// reach waits briefly for an index to be applied. From the first time that it is, this node serves.
func (r *reporter) reach(index uint64) bool {
	ctx, cancel := context.WithTimeout(r.ctx, promptAnswer)
	defer cancel()
	if !r.log.progress.await(ctx, func() bool { return r.machine.applied.Load() >= index }) {
		return false
	}
	r.machine.endReplay()
	return true
}

// report tells the leader of this node, and takes on what it says of the cluster.
func (n *Node) report(history comparison) (*Roster, error) {
	ctx, cancel := context.WithTimeout(n.ctx, reportTimeout)
	defer cancel()
	own := Report{
		Name: n.config.Name, ClientAddress: n.advertise, Applied: n.machine.applied.Load(), Readable: n.Readable() == nil,
		Record: n.self(), History: history,
	}
	own.Record.Stored = min(own.Applied, n.raft.LastIndex()) // an entry can be applied just before it is synced
	own.Disk, _ = n.disk()
	roster, err := ask(ctx, n, reportCall, own)
	if err != nil {
		return nil, errCutOff
	}
	n.setRoster(&roster)
	if _, err := find(roster.Members, n.config.Name); err != nil {
		return nil, errCutOff
	}
	for name, record := range roster.Records {
		n.registry.learn(name, record)
	}
	// The leader's own copy of this node's limits is fresh, so merging changes nothing, unless it sent none.
	n.host.SetLimits(roster.Limits.Merge(own.Record.Limits))
	return &roster, nil
}
