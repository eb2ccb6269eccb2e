package cluster

import (
	"cmp"
	"time"

	"github.com/hashicorp/raft"

	"feedline/engine"
	"feedline/engine/refusal"
	"feedline/engine/wait"
)

// diskState is what a node's disk can take, from best to worst.
type diskState int

const (
	takesAll diskState = iota
	takesRemovals
	takesNothing
)

// disk also returns the refusal for what it cannot take.
func (n *Node) disk() (diskState, error) {
	if err := cmp.Or(n.store.Deletable(), n.log.Deletable()); err != nil {
		return takesNothing, err
	}
	if err := cmp.Or(n.store.Writable(), n.log.Writable()); err != nil {
		return takesRemovals, err
	}
	return takesAll, nil
}

// successor is the live voter with the best disk, if that is better than the leader's.
func (l *leaderService) successor(own diskState) (best raft.Server, found bool) {
	if own == takesAll {
		return best, false
	}
	for _, m := range l.members() {
		if disk := l.lastReport(m.Name).Disk; m.Voter && m.Live && !m.Leader && disk < own {
			best, found, own = serverOf(m), true, disk
		}
	}
	return best, found
}

// runHandover gives up leading while another voter can write what this node cannot, or has a better replay.
func (n *Node) runHandover() {
	for wait.Sleep(n.ctx, reportInterval) {
		disk, cause := n.disk()
		term, leads := n.leader.term()
		if !leads {
			continue
		}
		if next, _ := n.leader.betterReplay(term); next.ID != "" {
			n.handOver(next, nil, "handing over to a member that replayed less of an erasure from before the upgrade")
		} else if next, found := n.leader.successor(disk); found {
			n.handOver(next, cause, "handing over, because this node cannot write")
		}
	}
}

func (n *Node) handOver(next raft.Server, cause error, message string) {
	err := n.raft.LeadershipTransferToServer(next.ID, next.Address).Error()
	n.logger.Warn().AnErr("cause", cause).Err(err).Str("to", string(next.ID)).Msg(message)
	wait.Sleep(n.ctx, time.Second) // writes wait during an attempt, so one that fails is not repeated at once
}

// fullRefusal is what the cluster tells writes that add data, or "" while it has a leader, or will have, that takes them.
func (l *leaderService) fullRefusal() string {
	disk, err := l.node.disk()
	if _, found := l.successor(disk); err == nil || found {
		return ""
	}
	return err.Error()
}

// checkRoom refuses a write at its origin, so that removals never share an entry's fate with it.
func (n *Node) checkRoom(f *future) error {
	if full := n.roster.Load().Full; full != "" && (f.proposal == nil || !engine.OnlyRemoves(f.proposal.Ops)) {
		return refusal.Error(full)
	}
	return nil
}
