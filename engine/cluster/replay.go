package cluster

import (
	"time"

	"github.com/hashicorp/raft"

	"feedline/engine/cluster/fsm"
	"feedline/engine/refusal"
)

// Members that replay an erasure from the first release's log can end with different data: see fsm.ExactBelow.
// The one that replayed least is nearest to what clients were told. So a leader that replayed one
// first hears from the other voters, and hands over to a better one. A member with a worse replay
// than the leader's is sent its snapshot. Any other difference counts as one of history.

// replayPatience is how long after its start such a leader waits for a voter that is down or still migrating.
const replayPatience = time.Minute

const errChoosingReplay = refusal.Error("CLUSTERDOWN the members are choosing whose replay of an erasure from before the upgrade to keep; start them all")

// servedReplayKey holds the ExactBelow with which this node has served clients.
var servedReplayKey = []byte("served-replay")

// replay is how a node fared with the first release's entries, once it has applied them all.
type replay struct {
	Term       uint64 // of the leader with which it has caught up
	ExactBelow uint64
	Served     bool // clients may have seen its results
}

// beats reports whether r's data is to be kept rather than other's.
func (r replay) beats(other replay) bool {
	return r.ExactBelow != other.ExactBelow && !other.Served && (r.Served || r.ExactBelow > other.ExactBelow)
}

// yieldsTo reports whether r's data can be replaced with nothing lost.
func (r replay) yieldsTo(leaders replay) bool { return !r.Served && r.ExactBelow < leaders.ExactBelow }

// isFinal reports whether a leader with this replay has no need to look for a better.
func (r replay) isFinal() bool { return r.Served || r.ExactBelow == fsm.Exact }

func (n *Node) replay(term uint64) replay {
	exactBelow := n.machine.ExactBelow()
	return replay{term, exactBelow, n.servedReplay.Load() == exactBelow}
}

// mayCut is false while the members are choosing. One with a better replay, and without the
// entries that were cut, would be sent this node's snapshot before it was heard.
func (n *Node) mayCut() bool { return n.replay(0).isFinal() }

// replayPoll is how often a purge asks that again.
const replayPoll = 100 * time.Millisecond

// betterReplay returns a voter whose replay beats the leader's, if there is one, and whether the leader's stands.
func (l *leaderService) betterReplay(term uint64) (better raft.Server, stands bool) {
	best, allHeard := l.node.replay(term), true
	if best.isFinal() {
		return better, true
	}
	for _, m := range l.members() {
		switch r := l.lastReport(m.Name).Replay; {
		case !m.Voter || m.Leader:
		case r.Term != term || !m.Running:
			allHeard = false
		case r.beats(best):
			better, best = serverOf(m), r
		}
	}
	return better, better.ID == "" && (allHeard || time.Since(l.node.started) > replayPatience)
}

// chooseReplay returns the leader's replay, or none while it is choosing, and has a worse one replaced.
func (l *leaderService) chooseReplay(report Report, term uint64) replay {
	if _, stands := l.betterReplay(term); !stands {
		return replay{}
	}
	own := l.node.replay(term)
	if report.Replay.Term == term && report.Replay.yieldsTo(own) {
		l.node.transport.SendSnapshot(raft.ServerID(report.Name), term)
	}
	return own
}

// compareReplay is for a node that has caught up with the leader's history.
func (r *reporter) compareReplay(leaders replay) fsm.Agreement {
	switch r.replayed = r.replay(r.history.Term); {
	case leaders == replay{}, r.replayed.yieldsTo(leaders):
		r.setObstacle(&r.lease.disputed, errChoosingReplay)
		return fsm.Uncompared
	case r.replayed.ExactBelow != leaders.ExactBelow:
		return fsm.Differs
	case !r.replayed.isFinal():
		if err := r.log.SetUint64(servedReplayKey, leaders.ExactBelow); err != nil {
			r.logger.Warn().Err(err).Msg("cannot note this node's replay")
			return fsm.Uncompared
		}
		r.servedReplay.Store(leaders.ExactBelow)
	}
	return fsm.Agrees
}
