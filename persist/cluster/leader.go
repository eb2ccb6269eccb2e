package cluster

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"

	"feedline/engine"
	"feedline/engine/refusal"
)

// liveWindow is how long a silent node keeps its slots: several reports.
const liveWindow = 1500 * time.Millisecond

const serviceName = "Leader"

var (
	appendCall = call[[]byte, Position]{"Append", (*leaderService).Append}
	reportCall = call[Report, Roster]{"Report", (*leaderService).Report}
	changeCall = call[Change, bool]{"Change", (*leaderService).Change}
)

// leaderService is what a leader does for all nodes, itself included. Its
// exported methods are served with net/rpc.
type leaderService struct {
	node  *Node
	begun atomic.Uint64 // the last term in which it has applied an entry of its own

	changing sync.Mutex // one change of membership is checked and made at a time

	lock  sync.Mutex
	heard map[string]heard
}

type heard struct {
	Report
	at time.Time
}

// Report is what each node tells the leader, several times a second.
type Report struct {
	Name, ClientAddress string
	Applied             uint64
	Readable            bool
}

// Roster is the leader's answer to a Report.
type Roster struct {
	// Committed covers every write that was acknowledged before the report was sent.
	Committed uint64
	Members   []engine.Member
}

// begin opens a term. A new leader knows what was committed only once it has
// committed an entry itself.
func (l *leaderService) begin(ctx context.Context) {
	if mark, err := ask(ctx, l.node, appendCall, nil); err == nil {
		l.inherit(l.node.Members())
		l.begun.Store(mark.Term)
	}
}

// inherit lets the followers keep their slots until they have had time to report.
func (l *leaderService) inherit(members []engine.Member) {
	l.lock.Lock()
	defer l.lock.Unlock()
	l.heard = map[string]heard{}
	for _, m := range members {
		last := heard{Report: Report{m.Name, m.ClientAddress, m.Applied, m.Live}}
		if m.Running && !m.Leader {
			last.at = time.Now()
		}
		l.heard[m.Name] = last
	}
}

// term returns the current term, and whether this node has begun to lead it.
func (l *leaderService) term() (uint64, bool) {
	term := l.node.raft.CurrentTerm()
	return term, l.begun.Load() == term && l.node.raft.State() == raft.Leader
}

// settle turns an error into an outcome, where it shows that nothing was changed.
func (o *Outcome[Reply]) settle(err error) error {
	var refused refusal.Error
	switch {
	case errors.Is(err, raft.ErrNotLeader), errors.Is(err, raft.ErrLeadershipTransferInProgress):
		o.NotLeader = true
	case errors.As(err, &refused):
		o.Refusal = string(refused)
	default:
		return err
	}
	return nil
}

// Append commits an entry.
func (l *leaderService) Append(data []byte, out *Outcome[Position]) error {
	if err := l.node.store.Writable(); err != nil && len(data) > 0 {
		return out.settle(err)
	}
	future := l.node.raft.Apply(data, writeTimeout)
	if err := future.Error(); err != nil {
		return out.settle(err)
	}
	out.Reply = future.Response().(Position)
	return nil
}

// Report notes a node's state. The commit index counts only if a majority still
// follows this leader after it was read.
func (l *leaderService) Report(report Report, out *Outcome[Roster]) error {
	term, leads := l.term()
	committed := l.node.raft.CommitIndex()
	if !leads || l.node.raft.VerifyLeader().Error() != nil || l.node.raft.CurrentTerm() != term {
		return out.settle(raft.ErrNotLeader)
	}
	l.lock.Lock()
	l.heard[report.Name] = heard{report, time.Now()}
	l.lock.Unlock()
	out.Reply = Roster{committed, l.members()}
	return nil
}

func (l *leaderService) members() []engine.Member {
	l.lock.Lock()
	defer l.lock.Unlock()
	var members []engine.Member
	for _, server := range l.node.raft.GetConfiguration().Configuration().Servers {
		last := l.heard[string(server.ID)]
		running := time.Since(last.at) < liveWindow
		members = append(members, engine.Member{
			Name: string(server.ID), PeerAddress: string(server.Address), ClientAddress: last.ClientAddress,
			Voter: server.Suffrage == raft.Voter, Leader: string(server.ID) == l.node.config.Name,
			Running: running, Live: running && last.Readable, Applied: last.Applied,
		})
	}
	slices.SortFunc(members, func(a, b engine.Member) int { return strings.Compare(a.Name, b.Name) })
	return members
}
