package cluster

import (
	"context"
	"slices"
	"time"

	"github.com/hashicorp/raft"

	"feedline/engine"
	"feedline/engine/refusal"
)

// Change is a change of membership. Repeating one changes nothing more.
type Change struct {
	Kind          changeKind
	Name, Address string
}

type changeKind int

const (
	addReplica changeKind = iota
	promote
	remove
)

// Add makes a running node a read replica. A node starts without a vote so that
// the time it takes to catch up cannot cost the cluster its majority.
func (n *Node) Add(name, address string) error { return n.change(Change{addReplica, name, address}) }

// Promote gives a vote to a replica that has caught up.
func (n *Node) Promote(name string) error { return n.change(Change{Kind: promote, Name: name}) }

// Remove takes a node out of the cluster, unless the rest could not then elect a leader.
func (n *Node) Remove(name string) error {
	if _, err := find(n.Members(), name); err != nil {
		return err
	}
	return n.change(Change{Kind: remove, Name: name})
}

func (n *Node) change(c Change) error {
	ctx, cancel := context.WithTimeout(n.ctx, writeTimeout)
	defer cancel()
	if _, err := ask(ctx, n, changeCall, c); err != nil {
		return err
	}
	// The next command on this node should see the change. If this report fails, a regular one will do.
	_, _ = n.report(comparison{}, replay{})
	return nil
}

// Change checks a change against the members as they are, and commits it.
func (l *leaderService) Change(c Change, out *Outcome[bool]) error {
	l.changing.Lock()
	defer l.changing.Unlock()
	if _, leads := l.term(); !leads {
		return out.classify(raft.ErrNotLeader)
	}
	switch c.Kind {
	case addReplica:
		return out.classify(l.add(c.Name, c.Address))
	case promote:
		return out.classify(l.promote(c.Name))
	default:
		return out.classify(l.remove(c.Name))
	}
}

func (l *leaderService) add(name, address string) error {
	if err := l.node.config.checkMember(name, address); err != nil {
		return refusal.Errorf("ERR %v", err)
	}
	for _, m := range l.members() {
		if m.Name != name && m.PeerAddress == address {
			return refusal.Errorf("ERR %s is the address of %s", address, m.Name)
		}
	}
	server := raft.Server{ID: raft.ServerID(name), Address: raft.ServerAddress(address)}
	if err := l.admit(server); err != nil {
		return err
	}
	// For a member, this keeps its vote and only updates its address.
	return l.node.raft.AddNonvoter(server.ID, server.Address, 0, writeTimeout).Error()
}

// admit checks the node at an address, and makes its folder a member's if it is empty.
// A member that comes back empty is removed first: its vote belonged to the lost folder.
func (l *leaderService) admit(server raft.Server) error {
	n, name := l.node, string(server.ID)
	admit := func(index uint64) (empty bool, err error) {
		if empty, err = n.peers.Admit(n.ctx, server, index); err != nil {
			err = refusal.Errorf("ERR cannot add %s at %s: %v", name, server.Address, err)
		}
		return empty, err
	}
	if empty, err := admit(0); err != nil || !empty {
		return err
	}
	if _, err := find(l.members(), name); err == nil {
		if err := l.remove(name); err != nil {
			return err
		}
	}
	l.hear(Report{Name: name}) // the lost folder's last report must not pass for this one's
	_, err := admit(max(n.raft.LastIndex(), n.registry.Get(name).Run.Admitted+1))
	return err
}

func (l *leaderService) promote(name string) error {
	m, err := find(l.members(), name)
	if err != nil || m.Voter {
		return err
	}
	if !m.Live {
		return refusal.Errorf("TRYAGAIN %s has not caught up yet", name)
	}
	return l.node.raft.AddVoter(raft.ServerID(name), raft.ServerAddress(m.PeerAddress), 0, writeTimeout).Error()
}

// votersWithout counts the other voters, and those of them that have reported since a time.
func (l *leaderService) votersWithout(name string, since time.Time) (live, voters int) {
	members := l.members()
	l.lock.Lock()
	defer l.lock.Unlock()
	for _, m := range members {
		if m.Voter && m.Name != name {
			voters++
			if m.Leader || m.Live && l.heard[m.Name].at.After(since) {
				live++
			}
		}
	}
	return live, voters
}

// remove waits for fresh reports, since a node that has just died still looks live.
func (l *leaderService) remove(name string) error {
	asked := time.Now()
	live, voters := l.votersWithout(name, asked)
	for live <= voters/2 && time.Since(asked) < liveWindow {
		time.Sleep(liveWindow / 20)
		live, voters = l.votersWithout(name, asked)
	}
	if live <= voters/2 {
		return refusal.Errorf("ERR without %s, %d of %d voters would be live, which is no majority", name, live, voters)
	}
	return l.node.raft.RemoveServer(raft.ServerID(name), 0, writeTimeout).Error()
}

func find(members []engine.Member, name string) (engine.Member, error) {
	i := slices.IndexFunc(members, func(m engine.Member) bool { return m.Name == name })
	if i < 0 {
		return engine.Member{}, refusal.Errorf("ERR %q is not a member of the cluster", name)
	}
	return members[i], nil
}
