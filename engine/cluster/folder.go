package cluster

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/raft"

	"feedline/engine"
	"feedline/engine/cluster/fsm"
	"feedline/engine/cluster/storage"
	"feedline/engine/feed/write"
	"feedline/engine/kv"
)

// These are a member's settings in its log.
var (
	nameKey       = []byte("Node")
	beganEmptyKey = []byte("BeganEmpty") // set if the folder held no data at its first start
	claimantKey   = []byte("Claimant")   // a member that expected data in this empty folder
	retiredKey    = []byte("Retired")    // why the folder must not be used again
)

// seedIndex is where the log of a cluster made from existing data begins. With
// no entry 1 anywhere, every other node has to start from a snapshot.
const seedIndex = 2

// checkSeed reports whether the store holds data, and refuses to bring any into a cluster that has other first members.
func checkSeed(store kv.Reader, config Config) (used bool, _ error) {
	it, err := store.Scan(storage.Replicated.Lower, storage.Replicated.Upper)
	if err != nil {
		return false, err
	}
	if used, err = it.First(), it.Close(); used && (config.Join || len(config.Members) > 1) {
		err = fmt.Errorf("%s holds data that the other nodes lack: to keep it, list only this node in --cluster, "+
			"without --join, and then add the others; otherwise use an empty folder", config.Dir)
	}
	return used, err
}

// retire ends the process, and keeps the folder from being started again.
func (n *Node) retire(cause error) {
	err := n.log.Set(retiredKey, []byte(cause.Error()))
	n.logger.Fatal().Err(errors.Join(cause, err)).Msg("this folder cannot be a member's: " + storage.StartAfresh)
}

// checkOwner refuses another node's folder, and a retired one.
func (n *Node) checkOwner() error {
	name, nameErr := n.log.Text(nameKey)
	cause, causeErr := n.log.Text(retiredKey)
	switch {
	case name != "" && name != n.config.Name:
		return fmt.Errorf("%s belongs to the node %s, not %s", n.config.Dir, name, n.config.Name)
	case cause != "":
		return fmt.Errorf("%s: %s: %s", n.config.Dir, cause, storage.StartAfresh)
	}
	return errors.Join(nameErr, causeErr)
}

// establish names the folder, the first time, and begins a cluster that has one
// first member. Several form theirs in runIntroductions. A crash repeats the unfinished step.
func (n *Node) establish(e *engine.Engine) error {
	name, err := n.log.Text(nameKey)
	if err == nil && name == "" {
		err = n.takeFolder(e)
	}
	if err != nil || n.peers.IsMember() || n.config.Join || len(n.config.Members) > 1 {
		return err
	}
	if claimed, err := n.isClaimed(); err != nil || claimed {
		return err
	}
	return n.peers.Found(func() error { return n.seed(e) })
}

func (n *Node) takeFolder(e *engine.Engine) error {
	used, err := checkSeed(n.store, n.config)
	if err != nil {
		return err
	}
	if used {
		err = n.peers.Found(func() error { return n.seed(e) })
	} else {
		err = n.log.Set(beganEmptyKey, []byte("yes"))
	}
	if err != nil {
		return err
	}
	return n.log.Set(nameKey, []byte(n.config.Name))
}

func (c Config) firstMembers() (first raft.Configuration) {
	for _, name := range slices.Sorted(maps.Keys(c.Members)) {
		first.Servers = append(first.Servers, raft.Server{ID: raft.ServerID(name), Address: raft.ServerAddress(c.Members[name])})
	}
	return first
}

// clusterID keeps apart nodes whose logs have different beginnings. First members
// arrive at the same one without talking; a lone one may bring any data.
func clusterID(first raft.Configuration) string {
	if len(first.Servers) == 1 {
		return rand.Text()
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, first.Servers)))
}

// seed declares whatever the store holds to be the cluster's first snapshot.
func (n *Node) seed(e *engine.Engine) error {
	boot := &engine.Proposal{Now: e.Now(), Ops: []engine.Op{{Feed: &write.Boot{}}}}
	if _, err := e.Apply([]*engine.Proposal{boot}, func(b kv.Batch) { fsm.Seed(b, seedIndex) }); err != nil {
		return err
	}
	if err := n.log.SetUint64([]byte("CurrentTerm"), 1); err != nil {
		return err
	}
	return n.snapshots.Record(raft.SnapshotMeta{
		Version: raft.SnapshotVersionMax, Index: seedIndex, Term: 1, Configuration: n.config.firstMembers(), ConfigurationIndex: 1,
	})
}
