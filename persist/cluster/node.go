// Package cluster replicates the engine's write path with hashicorp/raft.
//
// Every node batches its own clients' proposals into entries and sends them,
// one at a time, to the leader. Every node applies every committed entry with
// Engine.Apply. The node that made an entry applies its original proposals in
// place of the decoded copies, so results never travel, and a client's write is
// in its node's memory before the reply.
//
// An entry names its origin and carries a number. The state machine stores the
// highest number of each origin and skips an entry that is not above it. That
// makes resending safe, so a change of leader only delays a write.
//
// Only the log is synced for each write. The store holds the index that it has
// applied, in the same commit as the data, and is itself the snapshot: see
// snapshotStore.
//
// Raft assumes that no disk is lost or swapped. The registry and Fingerprint
// check that. Reads are kept fresh by the lease, and by each notifier.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"
	"github.com/rs/zerolog"

	"feedline/engine"
	"feedline/engine/kv"
	"feedline/persist"
)

const (
	// electionTimeout lets a new leader take over 0.5 to 1.5 s after the last was lost.
	electionTimeout = 500 * time.Millisecond
	// commitNotice is how soon, give or take as much again, an idle leader tells
	// followers of a commit. No acknowledgement waits for it.
	commitNotice = 10 * time.Millisecond
	// maxAppendEntries bounds what the leader holds for each follower: about 8 MiB, unless entries are large.
	maxAppendEntries = 16
	// retryPause separates attempts to reach a node.
	retryPause = 25 * time.Millisecond
)

// Host is the rest of a node, as its member sees it.
type Host interface {
	// Deliver is given each message that another node broadcasts.
	Deliver(engine.Message)
	// Limits are those that this node's own settings call for.
	Limits() engine.Limits
	// SetLimits is given the cluster's, before the node takes a write and several times a second.
	SetLimits(engine.Limits)
}

// Node is one member of a cluster, and the engine.Log of its engine.
type Node struct {
	config Config
	logger zerolog.Logger
	store  *persist.Store
	host   Host

	obstacleLogger zerolog.Logger // sampled: an obstacle can quote errors that keep changing

	log       *logStore
	snapshots *snapshotStore
	machine   *machine
	outbox    *outbox
	peers     *peers
	raft      *raft.Raft
	leader    *leaderService
	lease     lease
	registry  *registry
	quorum    quorum

	route     atomic.Pointer[route]
	roster    atomic.Pointer[Roster] // the latest
	presence  presence
	advertise string

	trimLock sync.Mutex // one snapshot and cut at a time

	ctx     context.Context // ends at Close
	stop    context.CancelFunc
	workers sync.WaitGroup
}

// Open takes the peer port, opens the log and finishes any restore that a crash
// interrupted. The engine is then opened on Store, and passed to Start.
func Open(store *persist.Store, config Config) (_ *Node, err error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	if err := checkFolder(store, config); err != nil {
		return nil, err
	}
	n := &Node{config: config, logger: config.Logger, obstacleLogger: sampled(config.Logger), store: store, outbox: newOutbox()}
	n.ctx, n.stop = context.WithCancel(context.Background())
	n.lease.revoke()
	n.roster.Store(&Roster{})
	listener, err := net.Listen("tcp", config.bindAddress())
	if err != nil {
		return nil, fmt.Errorf("listen for other nodes: %w", err)
	}
	if n.log, err = openLog(config); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	if err := n.openFolder(); err != nil {
		return nil, errors.Join(err, listener.Close(), n.log.close())
	}
	n.peers = newPeers(listener, n)
	return n, nil
}

func (n *Node) openFolder() (err error) {
	if err := n.checkOwner(); err != nil {
		return err
	}
	if n.snapshots, err = openSnapshots(folder(n.config.Dir), n.store, n.log, n.logger); err != nil {
		return err
	}
	applied, err := readUint64(n.store, appliedKey)
	if err == nil {
		n.registry, err = openRegistry(n.log, applied)
	}
	return err
}

// Store is the store for the engine. Its Purge covers the log too.
func (n *Node) Store() kv.Store { return memberStore{n.store, n} }

// Start joins the cluster. Clients are sent to advertise for this node's slots.
func (n *Node) Start(e *engine.Engine, advertise string, host Host) (err error) {
	n.advertise, n.host, n.leader = advertise, host, &leaderService{node: n}
	n.workers.Go(func() { n.peers.serve(n.leader, memberService{n}) })
	if err := n.establish(e); err != nil {
		return err
	}
	n.machine = &machine{
		engine: e, store: n.store, snapshots: n.snapshots, outbox: n.outbox,
		lease: &n.lease, progress: &n.log.progress, deliver: host.Deliver, logger: n.logger,
	}
	if err := n.machine.load(); err != nil {
		return err
	}
	transport := newTransport(n.peers, n.machine, &n.quorum, raftLogger(n.logger))
	if n.raft, err = raft.NewRaft(n.raftConfig(), n.machine, n.log, n.log, n.snapshots, transport); err != nil {
		return errors.Join(fmt.Errorf("start Raft: %w", err), transport.Close())
	}
	transport.raft.Store(n.raft)
	n.watchLeader()
	n.workers.Go(n.runIntroductions)
	n.workers.Go(n.runClaims)
	n.workers.Go(n.runHandover)
	n.workers.Go(n.runOutbox)
	n.workers.Go(n.runReports)
	n.workers.Go(n.runTrim)
	return nil
}

func (n *Node) raftConfig() *raft.Config {
	c := raft.DefaultConfig()
	c.LocalID = raft.ServerID(n.config.Name)
	c.Logger = raftLogger(n.logger)
	c.HeartbeatTimeout, c.ElectionTimeout, c.LeaderLeaseTimeout = electionTimeout, electionTimeout, electionTimeout
	c.CommitTimeout = commitNotice
	c.MaxAppendEntries = maxAppendEntries
	c.BatchApplyCh = true
	c.ShutdownOnRemove = false
	c.NoSnapshotRestoreOnStart = true
	c.NoLegacyTelemetry = true
	// Raft counts entries, whose sizes differ ten-thousandfold. runTrim goes by bytes instead.
	c.SnapshotThreshold, c.TrailingLogs = math.MaxUint64, math.MaxUint64
	return c
}

// self is this node's own Record, less what it has stored.
func (n *Node) self() Record { return Record{Run: n.registry.current(), Limits: n.host.Limits()} }

// servers is the latest membership in this node's log.
func (n *Node) servers() []raft.Server { return n.raft.GetConfiguration().Configuration().Servers }

// Name is this node's name.
func (n *Node) Name() string { return n.config.Name }

// Term is the number of the latest election that this node knows of.
func (n *Node) Term() uint64 { return n.raft.CurrentTerm() }

// Applied is the index of the last entry in this node's data.
func (n *Node) Applied() uint64 { return n.machine.applied.Load() }

// Leads reports whether this node leads and has applied all that earlier leaders committed.
// It must be serving too, which is when it has the cluster's limits.
func (n *Node) Leads() bool {
	_, leads := n.leader.term()
	return leads && n.lease.holds()
}

// Close hands over leadership, if it has it, and leaves the node a member.
func (n *Node) Close() error {
	if n.raft != nil && n.raft.State() == raft.Leader {
		if err := n.raft.LeadershipTransfer().Error(); err != nil {
			n.logger.Debug().Err(err).Msg("leadership was not handed over")
		}
	}
	n.stop()
	n.store.Interrupt()
	err := n.peers.Close()
	if n.raft != nil {
		err = errors.Join(err, n.raft.Shutdown().Error())
	}
	n.workers.Wait()
	n.trimLock.Lock() // the engine does not wait for a purge that it started
	defer n.trimLock.Unlock()
	return errors.Join(err, n.registry.save(), n.log.close())
}

// pause waits for d, and reports whether ctx is still live.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// await asks done until it holds or ctx ends, and reports which.
func await(ctx context.Context, done func() bool) bool {
	for !done() {
		if !pause(ctx, retryPause) {
			return false
		}
	}
	return true
}
