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
	"feedline/engine/cluster/fsm"
	"feedline/engine/cluster/transport"
	"feedline/engine/refusal"
)

// liveWindow is how long a silent node keeps its slots: several reports.
const liveWindow = 1500 * time.Millisecond

const serviceName = "Leader"

var (
	appendCall = call[[]byte, Receipt]{"Append", (*leaderService).Append}
	reportCall = call[Report, Roster]{"Report", (*leaderService).Report}
	changeCall = call[Change, bool]{"Change", (*leaderService).Change}
)

// leaderService is what a leader does for all nodes, itself included. Its
// exported methods are served with net/rpc.
type leaderService struct {
	node  *Node
	begun atomic.Uint64 // the last term in which it has applied an entry of its own

	changing sync.Mutex // one change of membership or version is checked and made at a time

	lock  sync.Mutex
	heard map[string]heard
}

type heard struct {
	Report
	at        time.Time
	liveSince time.Time // zero if that was before this term
}

func (h heard) running() bool { return time.Since(h.at) < liveWindow }
func (h heard) live() bool    { return h.running() && h.Readable }

// Receipt is where an entry was committed, and by whom. That leader has applied it.
type Receipt struct {
	Index, Term uint64
	Leader      string
}

// begin opens a term. A new leader knows what was committed only once it has
// committed an entry itself.
func (l *leaderService) begin(ctx context.Context) {
	if mark, err := ask(ctx, l.node, appendCall, nil); err == nil {
		l.inherit(l.node.Members())
		l.upgrade() // before any node serves, so that a new cluster starts at its members' version
		l.begun.Store(mark.Term)
	}
}

// inherit lets the followers keep their slots until they have had time to report.
func (l *leaderService) inherit(members []engine.Member) {
	l.lock.Lock()
	defer l.lock.Unlock()
	l.heard = map[string]heard{}
	for _, m := range members {
		last := heard{Report: Report{Name: m.Name, ClientAddress: m.ClientAddress, Applied: m.Applied, Readable: m.Live}}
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

// classify turns an error into an outcome, where it shows that nothing was changed.
func (o *Outcome[Reply]) classify(err error) error {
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

// Append commits an entry. A disk that takes only removals is left to Node.checkRoom.
func (l *leaderService) Append(data []byte, out *Outcome[Receipt]) error {
	if disk, err := l.node.disk(); disk == takesNothing && len(data) > 0 {
		if _, found := l.successor(disk); found {
			err = raft.ErrLeadershipTransferInProgress
		}
		return out.classify(err)
	}
	future := l.node.raft.Apply(data, writeTimeout)
	if err := future.Error(); err != nil {
		return out.classify(err)
	}
	position := future.Response().(fsm.Position)
	out.Reply = Receipt{position.Index, position.Term, l.node.config.Name}
	return nil
}

// Report notes a node's state. The commit index counts only if a majority has
// followed this leader since the report arrived.
func (l *leaderService) Report(report Report, out *Outcome[Roster]) error {
	n, arrived := l.node, time.Now()
	ctx, cancel := context.WithTimeout(n.route.Load().ctx, reportTimeout)
	defer cancel()
	term, leads := l.term()
	if !leads || !n.transport.Quorum.Await(ctx, raft.ServerID(n.config.Name), n.servers(), term, arrived) {
		return out.classify(raft.ErrNotLeader)
	}
	roster := Roster{Term: term, Committed: n.raft.CommitIndex(), History: n.machine.History.Latest(), LastIndex: n.raft.LastIndex()}
	if current, leads := l.term(); !leads || current != term {
		return out.classify(raft.ErrNotLeader)
	}
	l.hear(report)
	// A leader differs from itself if its data is ahead of its log. Nobody could ever reach that index to compare.
	if l.mostFind(fsm.Differs, term) || l.lastReport(n.config.Name).History == (comparison{term, fsm.Differs}) {
		n.retire(errDiverged(n.config.Name))
	}
	roster.Members, roster.Records = l.members(), n.registry.All()
	roster.Replay = l.chooseReplay(report, term)
	roster.Full, roster.Upheld = l.fullRefusal(), l.mostFind(fsm.Agrees, term)
	for _, m := range roster.Members {
		roster.Contested = roster.Contested || !roster.Upheld && m.Running && l.lastReport(m.Name).History == comparison{term, fsm.Differs}
		roster.Limits = roster.Limits.Merge(roster.Records[m.Name].Limits)
	}
	out.Reply = roster
	return nil
}

func (l *leaderService) hear(report Report) {
	l.node.registry.Learn(report.Name, report.Record)
	l.lock.Lock()
	defer l.lock.Unlock()
	last, now := l.heard[report.Name], time.Now()
	if !last.live() {
		last.liveSince = now
	}
	l.heard[report.Name] = heard{report, now, last.liveSince}
}

// arrivingLocked reports whether a member is live, and some live one has not been given a roster that says so.
func (l *leaderService) arrivingLocked(member heard) bool {
	for _, other := range l.heard {
		if other.live() && other.at.Before(member.liveSince) {
			return member.live()
		}
	}
	return false
}

func (l *leaderService) lastReport(name string) Report {
	l.lock.Lock()
	defer l.lock.Unlock()
	return l.heard[name].Report
}

// mostFind reports whether a majority of voters has found this of the leader's history.
func (l *leaderService) mostFind(result fsm.Agreement, term uint64) bool {
	return transport.IsMajority(l.node.servers(), func(id raft.ServerID) bool { return l.lastReport(string(id)).History == comparison{term, result} })
}

func (l *leaderService) members() []engine.Member {
	l.lock.Lock()
	defer l.lock.Unlock()
	var members []engine.Member
	for _, server := range l.node.servers() {
		last := l.heard[string(server.ID)]
		members = append(members, engine.Member{
			Name: string(server.ID), PeerAddress: string(server.Address), ClientAddress: last.ClientAddress,
			Voter: server.Suffrage == raft.Voter, Leader: string(server.ID) == l.node.config.Name,
			Running: last.running(), Live: last.live(), Arriving: l.arrivingLocked(last), Applied: last.Applied,
		})
	}
	slices.SortFunc(members, func(a, b engine.Member) int { return strings.Compare(a.Name, b.Name) })
	return members
}
