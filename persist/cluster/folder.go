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
	"feedline/engine/feed"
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
	return fmt.Errorf("%s belongs to a cluster member: start it with --node and --cluster, or delete %s to leave the cluster for good",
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

// establish makes the folder a member's, the first time. Storing the name comes
// last, so that a crash before it repeats the whole.
func (n *Node) establish(e *engine.Engine) error {
	name, err := n.log.text(nameKey)
	if err != nil {
		return err
	}
	if name == "" {
		if err := n.bootstrap(e); err != nil {
			return err
		}
		return n.log.Set(nameKey, []byte(n.config.Name))
	}
	if name != n.config.Name {
		return fmt.Errorf("%s belongs to the node %s, not %s", n.config.Dir, name, n.config.Name)
	}
	return nil
}

func (n *Node) bootstrap(e *engine.Engine) error {
	if err := checkSeed(n.store, n.config); err != nil || n.config.Join {
		return err
	}
	var first raft.Configuration
	for _, name := range slices.Sorted(maps.Keys(n.config.Members)) {
		first.Servers = append(first.Servers, raft.Server{ID: raft.ServerID(name), Address: raft.ServerAddress(n.config.Members[name])})
	}
	if err := n.log.Set(clusterKey, []byte(clusterID(first))); err != nil {
		return err
	}
	if len(first.Servers) == 1 {
		return n.seed(e, first)
	}
	_, transport := raft.NewInmemTransport("") // only older protocol versions use it
	err := raft.BootstrapCluster(n.raftConfig(), n.log, n.log, n.snapshots, transport, first)
	if errors.Is(err, raft.ErrCantBootstrap) {
		return nil
	}
	return err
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
func (n *Node) seed(e *engine.Engine, first raft.Configuration) error {
	boot := &engine.Proposal{Now: e.Now(), Ops: []engine.Op{{Feed: &feed.Boot{}}}}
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
	return n.snapshots.record(raft.SnapshotMeta{
		Version: raft.SnapshotVersionMax, Index: seedIndex, Term: 1, Configuration: first, ConfigurationIndex: 1,
	})
}
