package cluster

import (
	"context"
	"errors"

	"github.com/hashicorp/raft"

	"feedline/engine/cluster/peer"
	"feedline/engine/refusal"
	"feedline/engine/wait"
)

// route is the way to one leader.
type route struct {
	leader raft.Server     // its ID is empty during an election
	ctx    context.Context // ends when the leader changes
	end    context.CancelFunc
}

// watchLeader keeps the route current, and starts each of this node's terms as leader.
func (n *Node) watchLeader() {
	changes := make(chan raft.Observation, 1)
	n.raft.RegisterObserver(raft.NewObserver(changes, false, func(o *raft.Observation) bool {
		_, wanted := o.Data.(raft.LeaderObservation)
		return wanted
	}))
	n.reroute()
	n.workers.Go(func() {
		for {
			select {
			case <-changes:
				n.reroute()
			case <-n.ctx.Done():
				return
			}
		}
	})
}

func (n *Node) reroute() {
	next := &route{}
	next.leader.Address, next.leader.ID = n.raft.LeaderWithID()
	next.ctx, next.end = context.WithCancel(n.ctx)
	if last := n.route.Swap(next); last != nil {
		last.end()
	}
	if next.leader.ID != "" {
		n.logger.Info().Str("leader", string(next.leader.ID)).Uint64("term", n.Term()).Msg("the cluster has a leader")
	}
	if string(next.leader.ID) == n.config.Name {
		n.workers.Go(func() { n.leader.begin(next.ctx) })
	}
}

// call is one of the leader's services. Each is safe to repeat.
type call[Request, Reply any] struct {
	method string
	local  func(*leaderService, Request, *Outcome[Reply]) error
}

// Outcome is the leader's answer. An error in its place leaves open whether the
// request took effect.
type Outcome[Reply any] struct {
	Reply     Reply
	Refusal   string // for the client; nothing was changed
	NotLeader bool   // try again; nothing was changed
}

// ask repeats a call, following the leader, until it is answered or ctx ends.
// Its error is errUnknown if any attempt may have taken effect.
func ask[Request, Reply any](ctx context.Context, n *Node, c call[Request, Reply], request Request) (reply Reply, err error) {
	doubt := false
	for {
		outcome, attemptErr := attempt(ctx, n, c, request)
		doubt = doubt || attemptErr != nil
		switch {
		case attemptErr == nil && outcome.Refusal != "":
			err = refusal.Error(outcome.Refusal)
		case attemptErr == nil && !outcome.NotLeader:
			return outcome.Reply, nil
		case wait.Sleep(ctx, peer.RetryPause):
			continue
		default:
			err = errNoLeader
		}
		if doubt {
			err = errUnknown
		}
		return reply, err
	}
}

// attempt makes a call once, and stops waiting when the leader changes.
func attempt[Request, Reply any](ctx context.Context, n *Node, c call[Request, Reply], request Request) (Outcome[Reply], error) {
	r := n.route.Load()
	if r.leader.ID == "" {
		return Outcome[Reply]{NotLeader: true}, nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.ctx, cancel)()

	if string(r.leader.ID) == n.config.Name {
		return wait.Abandonable(ctx, func() (outcome Outcome[Reply], err error) {
			err = c.local(n.leader, request, &outcome)
			return outcome, err
		})
	}
	outcome, err := peer.Call[Outcome[Reply]](ctx, n.peers, r.leader, serviceName+"."+c.method, request)
	if errors.Is(err, peer.ErrNotSent) {
		return Outcome[Reply]{NotLeader: true}, nil
	}
	return outcome, err
}
