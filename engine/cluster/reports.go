package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	"feedline/engine"
	"feedline/engine/cluster/fsm"
	"feedline/engine/cluster/peer"
	"feedline/engine/refusal"
	"feedline/engine/wait"
)

const (
	// reportInterval is how often a node that is in step renews its lease.
	reportInterval = 200 * time.Millisecond
	// reportTimeout gives up on a connection that has gone silent.
	reportTimeout = time.Second
)

const errContested = refusal.Error("CLUSTERDOWN the members' histories differ, and no majority of voters has yet agreed on one")

func errDiverged(name string) error {
	return fmt.Errorf("the history of %s differs from the cluster's log, so one of them has writes that the other lacks", name)
}

// Report is what each node tells the leader, several times a second.
type Report struct {
	Name, ClientAddress string
	Applied             uint64
	Readable            bool
	Record              peer.Record
	Disk                diskState
	History             comparison
	Replay              replay
}

// comparison is how a node's history compares with that of one term's leader.
type comparison struct {
	Term   uint64
	Result fsm.Agreement
}

// Roster is the leader's answer to a Report.
type Roster struct {
	// Committed covers every write that was acknowledged before the report was sent.
	Committed uint64
	Members   []engine.Member
	Records   map[string]peer.Record
	Limits    engine.Limits
	Full      string // the refusal for writes that add data, if no voter has room

	Term, LastIndex uint64
	History         fsm.Fingerprint
	Replay          replay // zero while the leader is choosing
	Upheld          bool   // a majority of voters has the leader's history
	Contested       bool   // a member has another, and no majority has decided which is right
}

// readIndex says that every write acknowledged before a time is at or below an index.
type readIndex struct {
	index   uint64
	asOf    time.Duration
	history fsm.Fingerprint
	replay  replay
}

// reporter is the state of the goroutine that renews the lease. Once this node has applied a read
// index, with the leader's history, it is no staler than that, and may serve until that is too old.
type reporter struct {
	*Node
	pending  []readIndex
	history  comparison
	replayed replay
	// contested withholds the lease. Histories are still compared, since only that can end the dispute.
	contested bool
}

func (n *Node) runReports() {
	r := reporter{Node: n}
	for {
		wasReadable := n.Readable() == nil
		err := r.collect()
		r.renew()
		n.explain(err, wasReadable)
		rest := reportInterval
		if !wasReadable || err != nil {
			rest = peer.RetryPause
		}
		if !wait.Sleep(n.ctx, rest) {
			return
		}
	}
}

// collect reports, and makes a read index of the answer.
func (r *reporter) collect() error {
	asOf, applied := time.Since(epoch), r.machine.Applied()
	roster, err := r.report(r.history, r.replayed)
	if err != nil {
		return err
	}
	if roster.Term != r.history.Term {
		r.history, r.pending = comparison{Term: roster.Term}, nil
	}
	if applied > roster.LastIndex {
		r.history.Result = fsm.Differs
	}
	if r.history.Result == fsm.Differs && roster.Upheld {
		r.retire(errDiverged(r.config.Name))
	}
	r.pending = append(r.pending, readIndex{max(roster.Committed, roster.History.Index), asOf, roster.History, roster.Replay})
	if r.contested = roster.Contested; r.contested {
		r.setObstacle(&r.lease.disputed, errContested)
		r.lease.revoke()
		return errContested
	}
	return nil
}

// renew turns the read indexes that this node has reached into its lease.
func (r *reporter) renew() {
	var until time.Duration
	r.pending = slices.DeleteFunc(r.pending, func(c readIndex) bool {
		if r.machine.Applied() < c.index {
			return c.asOf+r.config.MaxStaleness < time.Since(epoch)
		}
		result := r.machine.History.Compare(c.history)
		if result == fsm.Agrees {
			result = r.compareReplay(c.replay)
		}
		r.history.Result = max(r.history.Result, result)
		until = c.asOf + r.config.MaxStaleness
		return true
	})
	switch {
	case r.history.Result == fsm.Differs:
		r.setObstacle(&r.lease.disputed, refusal.Errorf("CLUSTERDOWN %v", errDiverged(r.config.Name)))
		r.lease.revoke()
	case r.history.Result == fsm.Agrees && until > 0 && !r.contested:
		r.setObstacle(&r.lease.disputed, nil)
		r.lease.grant(until, r.reach)
	}
}

// reach waits briefly for an index to be applied. From the first time that it is, this node serves.
func (r *reporter) reach(index uint64) bool {
	ctx, cancel := context.WithTimeout(r.ctx, promptAnswer)
	defer cancel()
	if !r.log.Progress().Await(ctx, func() bool { return r.machine.Applied() >= index }) {
		return false
	}
	r.machine.EndReplay()
	return true
}

// report tells the leader of this node, and takes on what it says of the cluster.
func (n *Node) report(history comparison, replayed replay) (*Roster, error) {
	ctx, cancel := context.WithTimeout(n.ctx, reportTimeout)
	defer cancel()
	own := Report{
		Name: n.config.Name, ClientAddress: n.advertise, Applied: n.machine.Applied(), Readable: n.Readable() == nil,
		Record: n.self(), History: history, Replay: replayed,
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
		n.registry.Learn(name, record)
	}
	n.host.SetLimits(roster.Limits)
	return &roster, nil
}
