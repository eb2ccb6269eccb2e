package cluster

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/raft"

	"feedline/engine"
)

// presence holds an idle connection to every other member, which breaks as soon
// as that member's process ends. A client that has just lost a node asks for the
// slots at once, and redis-py gives up within milliseconds if they still name
// that node. The leader's roster would take a second or more.
type presence struct {
	lock    sync.Mutex
	watches map[raft.Server]*watch // replaced, never changed
}

func (p *presence) current() map[raft.Server]*watch {
	p.lock.Lock()
	defer p.lock.Unlock()
	return p.watches
}

type watch struct {
	gone     atomic.Bool
	notifier *notifier
	end      context.CancelFunc

	unaskedUntil atomic.Int64 // on the lease's clock; until then eviction does without the member's reads
}

func serverOf(m engine.Member) raft.Server {
	return raft.Server{ID: raft.ServerID(m.Name), Address: raft.ServerAddress(m.PeerAddress)}
}

// Members lists the cluster's nodes by name: the leader's last roster, with what this node has noticed since.
func (n *Node) Members() []engine.Member {
	members, watches := slices.Clone(n.roster.Load().Members), n.presence.current()
	for i, m := range members {
		w := watches[serverOf(m)]
		if w != nil && w.gone.Load() {
			members[i].Running, members[i].Live = false, false
		}
		members[i].Lagging = w != nil && w.notifier.isLagging()
	}
	return members
}

// setRoster also starts and ends watches to match.
func (n *Node) setRoster(roster *Roster) {
	p := &n.presence
	p.lock.Lock()
	defer p.lock.Unlock()
	earlier := maps.Clone(p.watches)
	n.roster.Store(roster)
	p.watches = map[raft.Server]*watch{}
	for _, m := range roster.Members {
		if server := serverOf(m); earlier[server] != nil {
			p.watches[server] = earlier[server]
			delete(earlier, server)
		} else if m.Name != n.config.Name {
			p.watches[server] = n.startWatch(server)
		}
	}
	for _, w := range earlier {
		w.end()
	}
}

func (n *Node) startWatch(server raft.Server) *watch {
	ctx, end := context.WithCancel(n.ctx)
	w := &watch{end: end, notifier: newNotifier()}
	n.workers.Go(func() { n.runNotifier(ctx, server, w.notifier) })
	n.workers.Go(func() { n.peers.Watch(ctx, server, w.gone.Store) })
	return w
}

// Withdraw has the other nodes take over this one's slots, before it stops taking clients.
func (n *Node) Withdraw() { n.peers.Withdraw() }
