package cluster

import (
	"feedline/engine"
	"feedline/engine/cluster/fsm"
	"feedline/engine/oplog"
	"feedline/engine/wait"
)

// Version is the cluster's, as far as this node has applied the log.
func (n *Node) Version() engine.Version { return n.machine.Version() }

// Lineage tells this cluster from every other. It is 0 until the cluster's first write.
func (n *Node) Lineage() uint64 { return n.machine.Lineage() }

// runUpgrades ends once there is no higher version that this node could agree to.
func (n *Node) runUpgrades() {
	for n.Version() < oplog.Known() && wait.Sleep(n.ctx, reportInterval) {
		if _, leads := n.leader.term(); leads {
			n.leader.upgrade()
		}
	}
}

// upgrade raises the cluster's version to the highest that every member knows, those that are down included.
// If it fails, runUpgrades tries again.
func (l *leaderService) upgrade() {
	if !l.changing.TryLock() { // an older node may be on its way in
		return
	}
	defer l.changing.Unlock()
	n, common := l.node, oplog.Known()
	for _, server := range n.servers() {
		if name := string(server.ID); name != n.config.Name {
			common = min(common, n.registry.Get(name).Known)
		}
	}
	if common <= n.Version() {
		return
	}
	// It is not forwarded: another leader may know of other members.
	data, _ := fsm.NewEntry(fsm.Tag{}, common).Bytes() // it has nothing that could fail
	if n.raft.Apply(data, writeTimeout).Error() == nil {
		n.logger.Info().Uint8("version", uint8(common)).Msg("raised the cluster's version")
	}
}
