package cluster

import (
	"sync"
	"sync/atomic"
	"time"

	"feedline/engine/refusal"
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
	// These say more than reason: the other members refuse this folder, or its history is not the leader's.
	excluded, disputed atomic.Pointer[error]

	lock     sync.Mutex
	resuming bool   // the lease is about to be granted again
	excused  uint64 // writes up to here were acknowledged without waiting for this node
}

func (l *lease) holds() bool { return int64(time.Since(epoch)) < l.until.Load() }

func (l *lease) revoke() {
	l.reason.Store(errBehind)
	l.until.Store(0)
}

// excuse reports whether this node is not serving, and if so keeps it from serving without index.
func (l *lease) excuse(index uint64) bool {
	l.lock.Lock()
	defer l.lock.Unlock()
	if l.resuming || l.holds() {
		return false
	}
	l.excused = max(l.excused, index)
	return true
}

// grant extends the lease if the node reaches the last index that it was excused. Meanwhile it is excused no more.
func (l *lease) grant(until time.Duration, reach func(index uint64) bool) {
	l.lock.Lock()
	l.resuming = true
	excused := l.excused
	l.lock.Unlock()
	reached := reach(excused)
	l.lock.Lock()
	defer l.lock.Unlock()
	if l.resuming = false; reached {
		l.until.Store(int64(until))
	}
}

// Readable returns why this node must not answer reads now, or nil.
func (n *Node) Readable() error {
	if n.lease.holds() {
		return nil
	}
	for _, obstacle := range []*error{n.lease.disputed.Load(), n.lease.excluded.Load()} {
		if obstacle != nil {
			return *obstacle
		}
	}
	return n.lease.reason.Load().(error)
}

// setObstacle sets or clears one of the lease's fuller reasons, and logs a new one.
func (n *Node) setObstacle(slot *atomic.Pointer[error], obstacle error) {
	if obstacle == nil {
		slot.Store(nil)
	} else if last := slot.Swap(&obstacle); last == nil || (*last).Error() != obstacle.Error() {
		n.obstacleLogger.Warn().Err(obstacle).Msg("not serving")
	}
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
