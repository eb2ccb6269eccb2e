package cluster

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/hashicorp/raft"

	"feedline/engine"
	"feedline/engine/feed/write"
	"feedline/engine/kv"
	"feedline/persist"
)

// folder is a data folder. All that belongs to the cluster is in one subfolder,
// which a backup leaves out.
type folder string

func (f folder) root() string     { return filepath.Join(string(f), "raft") }
func (f folder) log() string      { return filepath.Join(f.root(), "log") }
func (f folder) received() string { return filepath.Join(f.root(), "received") } // a whole checkpoint, until it is restored
func (f folder) scratch() string  { return filepath.Join(f.root(), "scratch") }  // emptied at start

// replicated is every key that the members have in common.
var replicated = kv.Span{Lower: []byte{kv.SpaceLog}, Upper: []byte{0xff, 0xff}}

// seedIndex is where the log of a cluster made from existing data begins. With
// no entry 1 anywhere, every other node has to start from a snapshot.
const seedIndex = 2

// CheckSingle refuses to serve a member's folder alone, where it would drift from the others.
func CheckSingle(dir string) error {
	if _, err := os.Stat(folder(dir).root()); err != nil {
		return nil
	}
	return fmt.Errorf("%s belongs to a cluster member: start it with --node and --cluster, or move %s aside to leave the cluster for good",
		dir, folder(dir).root())
}

// checkFolder refuses to bring existing data into a cluster that has other first members.
func checkFolder(store *persist.Store, config Config) error {
	if CheckSingle(config.Dir) != nil {
		return nil
	}
	return checkSeed(store, config)
}

func checkSeed(store *persist.Store, config Config) error {
	used, err := holdsData(store)
	if used && (config.Join || len(config.Members) > 1) {
		return fmt.Errorf("%s holds data that the other nodes lack: to keep it, list only this node in --cluster, "+
			"without --join, and then add the others; otherwise use an empty folder", config.Dir)
	}
	return err
}

func holdsData(store kv.Reader) (bool, error) {
	it, err := store.Scan(replicated.Lower, replicated.Upper)
	if err != nil {
		return false, err
	}
	return it.First(), it.Close()
}

// startAfresh is the cure for a folder that cannot be a member's. The folder may hold backups, and writes that the cluster lacks.
const startAfresh = "move the folder aside, start the node on an empty one, and add it again with 'feedline cluster add'"

// retire ends the process, and keeps the folder from being started again.
func (n *Node) retire(cause error) {
	err := n.log.Set(retiredKey, []byte(cause.Error()))
	n.logger.Fatal().Err(errors.Join(cause, err)).Msg("this folder cannot be a member's: " + startAfresh)
}

// checkOwner refuses another node's folder, and a retired one.
func (n *Node) checkOwner() error {
	name, nameErr := n.log.text(nameKey)
	cause, causeErr := n.log.text(retiredKey)
	switch {
	case name != "" && name != n.config.Name:
		return fmt.Errorf("%s belongs to the node %s, not %s", n.config.Dir, name, n.config.Name)
	case cause != "":
		return fmt.Errorf("%s: %s: %s", n.config.Dir, cause, startAfresh)
	}
	return errors.Join(nameErr, causeErr)
}

// establish names the folder, the first time, and begins a cluster that has one
// first member. Several form theirs in runIntroductions. A crash repeats the unfinished step.
func (n *Node) establish(e *engine.Engine) error {
	name, err := n.log.text(nameKey)
	if err == nil && name == "" {
		err = n.takeFolder(e)
	}
	if err != nil || n.isMember() || n.config.Join || len(n.config.Members) > 1 {
		return err
	}
	if claimed, err := n.isClaimed(); err != nil || claimed {
		return err
	}
	return n.seed(e)
}

func (n *Node) takeFolder(e *engine.Engine) error {
	used, err := holdsData(n.store)
	if err := errors.Join(err, checkSeed(n.store, n.config)); err != nil {
		return err
	}
	if used {
		err = n.seed(e)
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
	n.peers.joinLock.Lock()
	defer n.peers.joinLock.Unlock()
	if n.isMember() { // it was added meanwhile
		return nil
	}
	first := n.config.firstMembers()
	boot := &engine.Proposal{Now: e.Now(), Ops: []engine.Op{{Feed: &write.Boot{}}}}
	_, err := e.Apply([]*engine.Proposal{boot}, func(b kv.Batch) {
		b.DeleteRange([]byte{kv.SpaceLog}, []byte{kv.SpaceLog + 1}) // a member's backup brings its old cluster's
		putApplied(b, seedIndex)
	})
	if err != nil {
		return err
	}
	if err := n.log.SetUint64([]byte("CurrentTerm"), 1); err != nil {
		return err
	}
	err = n.snapshots.record(raft.SnapshotMeta{
		Version: raft.SnapshotVersionMax, Index: seedIndex, Term: 1, Configuration: first, ConfigurationIndex: 1,
	})
	if err != nil {
		return err
	}
	return n.log.Set(clusterKey, []byte(clusterID(first)))
}
