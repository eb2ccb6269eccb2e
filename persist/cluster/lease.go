package cluster

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"feedline/engine/refusal"
)

const (
	// reportInterval is how often a node that is in step renews its lease.
	reportInterval = 200 * time.Millisecond
	// reportTimeout gives up on a connection that has gone silent.
	reportTimeout = time.Second
)

const (
	errBehind = refusal.Error("LOADING this node is catching up with the cluster")
	errCutOff = refusal.Error("CLUSTERDOWN this node is cut off from the cluster's majority, or was removed")
)

// epoch is the zero of the lease's clock, which is monotonic.
var epoch = time.Now()

// lease is the time until which this node's reads are within the staleness bound.
// It is compared with the clock, not ended by a timer, so it holds across a pause.
type lease struct {
	until  atomic.Int64
	reason atomic.Value // the refusal.Error to give after that
}

func (l *lease) revoke() {
	l.reason.Store(errBehind)
	l.until.Store(0)
}

// Readable returns why this node must not answer reads now, or nil.
func (n *Node) Readable() error {
	if int64(time.Since(epoch)) < n.lease.until.Load() {
		return nil
	}
	return n.lease.reason.Load().(error)
}

// claim says that every write acknowledged before a time is at or below an index.
type claim struct {
	index uint64
	asOf  time.Duration
}

// runReports renews the lease. Once this node has applied a claim's index, it
// is no staler than the claim, and may serve until the claim is too old.
func (n *Node) runReports() {
	var claims []claim
	for {
		asOf, wasReadable := time.Since(epoch), n.Readable() == nil
		committed, err := n.report()
		if err == nil {
			claims = append(claims, claim{committed, asOf})
		}
		claims = slices.DeleteFunc(claims, func(c claim) bool {
			until := c.asOf + n.config.MaxStaleness
			if n.machine.applied.Load() < c.index {
				return until < asOf
			}
			n.lease.until.Store(int64(until))
			return true
		})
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

// report tells the leader of this node, and returns its commit index.
func (n *Node) report() (committed uint64, err error) {
	ctx, cancel := context.WithTimeout(n.ctx, reportTimeout)
	defer cancel()
	roster, err := ask(ctx, n, reportCall, Report{n.config.Name, n.advertise, n.machine.applied.Load(), n.Readable() == nil})
	if err != nil {
		return 0, errCutOff
	}
	n.setRoster(roster.Members)
	if _, err := find(roster.Members, n.config.Name); err != nil {
		return 0, errCutOff
	}
	return roster.Committed, nil
}

// explain sets what clients are told when the lease is over. A node that has
// never caught up is still loading, whatever keeps it from it.
func (n *Node) explain(reportErr error, wasReadable bool) {
	switch {
	case n.lease.until.Load() == 0:
	case reportErr != nil:
		n.lease.reason.Store(reportErr)
	case n.Readable() == nil:
		n.lease.reason.Store(errCutOff) // only silence can end a lease that is being renewed
	default:
		n.lease.reason.Store(errBehind)
	}
	if err := n.Readable(); err == nil && !wasReadable {
		n.logger.Info().Msg("caught up with the cluster")
	} else if err != nil && wasReadable {
		n.logger.Warn().Err(err).Msg("stopped answering")
	}
}
