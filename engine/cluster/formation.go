package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/raft"

	"feedline/engine/cluster/peer"
	"feedline/engine/cluster/storage"
	"feedline/engine/refusal"
	"feedline/engine/wait"
)

const (
	// introductionTimeout is how long a silent member holds up a round of greetings.
	introductionTimeout = 500 * time.Millisecond
	// claimWindow is long enough for a running member to greet a node several times.
	claimWindow = 5 * peer.ReconnectPause
)

// runIntroductions greets the other members whenever this node is not serving.
// The first round comes before any vote, so that a node that is out of date learns it in time.
func (n *Node) runIntroductions() {
	introduced := sync.OnceFunc(n.peers.Open)
	for more := true; more; more = wait.Sleep(n.ctx, peer.ReconnectPause) {
		var obstacle error
		if n.Readable() != nil {
			obstacle = n.introduce()
		}
		introduced()
		n.setObstacle(&n.lease.excluded, obstacle)
	}
}

// introduce returns what to tell clients, if something keeps this node out of the cluster.
func (n *Node) introduce() error {
	if n.peers.IsMember() {
		errs := n.greetAll(n.servers(), n.peers.Compare)
		if slices.Contains(errs, nil) {
			return nil
		}
		return firstMismatch(errs)
	}
	if n.config.Join {
		return refusal.Error("LOADING this node is waiting for 'feedline cluster add'")
	}
	if claimant, _ := n.log.Text(claimantKey); claimant != "" {
		return firstMismatch([]error{peer.EmptiedError(n.config.Name, claimant)})
	}
	return n.form()
}

// form makes an empty folder a first member's once every other first member has
// agreed. A majority would not do: the one that is absent may be the only one
// who knows that the cluster began long ago.
func (n *Node) form() error {
	first := n.config.firstMembers()
	errs := n.greetAll(first.Servers, n.peers.AskToForm)
	if err := firstMismatch(errs); err != nil {
		return err
	}
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return refusal.Errorf("LOADING this node's folder is empty, and a new cluster forms once all of --cluster answer: %v", errs[i])
	}
	err := n.peers.Found(func() error {
		if err := n.raft.BootstrapCluster(first).Error(); !errors.Is(err, raft.ErrCantBootstrap) {
			return err
		}
		return nil // a crash came between the two steps
	})
	if err != nil {
		return refusal.Errorf("LOADING the cluster cannot be formed: %v", err)
	}
	return nil
}

// greetAll returns a result for each of the servers but this node.
func (n *Node) greetAll(servers []raft.Server, greet func(context.Context, raft.Server) error) []error {
	ctx, cancel := context.WithTimeout(n.ctx, introductionTimeout)
	defer cancel()
	others := slices.DeleteFunc(slices.Clone(servers), func(s raft.Server) bool { return string(s.ID) == n.config.Name })
	errs := make([]error, len(others))
	var greeters sync.WaitGroup
	for i, server := range others {
		greeters.Go(func() {
			if errs[i] = greet(ctx, server); errs[i] != nil {
				errs[i] = fmt.Errorf("%s: %w", server.ID, errs[i])
			}
		})
	}
	greeters.Wait()
	return errs
}

func firstMismatch(errs []error) error {
	var found peer.MismatchError
	if errors.As(errors.Join(errs...), &found) {
		return refusal.Errorf("CLUSTERDOWN %v", found)
	}
	return nil
}

// isClaimed is how an empty folder whose --cluster lists only itself, and so has
// nobody to ask, finds that it has lost its place in a cluster: by listening.
func (n *Node) isClaimed() (bool, error) {
	if claimant, err := n.log.Text(claimantKey); err != nil || claimant != "" {
		return true, err
	}
	select {
	case claimant := <-n.peers.Claims():
		return true, n.log.Set(claimantKey, []byte(claimant))
	case <-time.After(claimWindow):
		return false, nil
	}
}

// runClaims stops a cluster of one that turns out to stand in the place of another
// cluster's member. With no peer to refuse it, it would serve the wrong data.
// A node that was given its data, and lists only itself, has left on purpose.
func (n *Node) runClaims() {
	for {
		select {
		case <-n.ctx.Done():
			return
		case claimant := <-n.peers.Claims():
			beganEmpty, _ := n.log.Text(beganEmptyKey)
			_, listed := n.config.Members[claimant]
			if len(n.servers()) == 1 && n.peers.IsMember() && (listed || beganEmpty != "") {
				n.logger.Fatal().Msgf("%s takes this node for a member of its cluster, but %s holds another: %s", claimant, n.config.Dir, storage.StartAfresh)
			}
		}
	}
}
