// Package cluster makes a node a member of a Raft cluster: it routes writes to
// the leader, changes the membership and the version, and holds the lease for reads.
//
// Every node batches its own clients' proposals into entries and sends them, one at
// a time, to the leader. Every node applies every committed entry: see package fsm.
//
// Invariants:
//   - A write is acknowledged once a majority has it on disk, and this node and every
//     member that keeps up have applied it. Only the log is synced for it.
//   - A node answers only while its lease holds, which bounds how stale it is.
//   - No entry needs a version that some member does not know.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"net/rpc"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"
	"github.com/rs/zerolog"

	"feedline/engine"
	"feedline/engine/cluster/fsm"
	"feedline/engine/cluster/peer"
	"feedline/engine/cluster/storage"
	"feedline/engine/cluster/transport"
	"feedline/engine/kv"
	"feedline/engine/oplog"
	"feedline/engine/wait"
)

const (
	// electionTimeout lets a new leader take over 0.5 to 1.5 s after the last was lost.
	electionTimeout = 500 * time.Millisecond
	// commitNotice is how soon, give or take as much again, an idle leader tells
	// followers of a commit. No acknowledgement waits for it.
	commitNotice = 10 * time.Millisecond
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

// Store is the node's data.
type Store interface {
	kv.Store
	// Interrupt ends a Purge that is under way.
	Interrupt()
}

// Node is one member of a cluster, and the engine.Log of its engine.
type Node struct {
	config Config
	logger zerolog.Logger
	store  Store
	host   Host

	obstacleLogger zerolog.Logger // sampled: an obstacle can quote errors that keep changing

	log       storage.Log
	snapshots storage.Snapshots
	machine   *fsm.Machine
	outbox    *outbox
	peers     *peer.Port
	raft      *raft.Raft
	leader    *leaderService
	lease     lease
	registry  *peer.Registry
	transport *transport.Transport

	route     atomic.Pointer[route]
	roster    atomic.Pointer[Roster] // the latest
	presence  presence
	advertise string

	started      time.Time
	servedReplay atomic.Uint64 // as stored at servedReplayKey

	trimLock sync.Mutex // one snapshot and cut at a time

	ctx     context.Context // ends at Close
	stop    context.CancelFunc
	workers sync.WaitGroup
}

// Open takes the peer port, opens the log and finishes any restore that a crash
// interrupted. The engine is then opened on Store, and passed to Start.
func Open(store Store, folder storage.Folder, config Config) (_ *Node, err error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	if !folder.HasLog() {
		if _, err := checkSeed(store, config); err != nil {
			return nil, err
		}
	}
	n := &Node{config: config, logger: config.Logger, obstacleLogger: sampled(config.Logger), store: store, outbox: newOutbox()}
	n.ctx, n.stop = context.WithCancel(context.Background())
	n.lease.revoke()
	n.roster.Store(&Roster{})
	listener, err := net.Listen("tcp", config.bindAddress())
	if err != nil {
		return nil, fmt.Errorf("listen for other nodes: %w", err)
	}
	if n.log, err = folder.OpenLog(); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	if err := n.openFolder(); err != nil {
		return nil, errors.Join(err, listener.Close(), n.log.Close())
	}
	n.peers = peer.NewPort(listener, peer.Config{
		Name: config.Name, Address: config.Members[config.Name], FirstID: clusterID(config.firstMembers()), Join: config.Join, TLS: config.TLS,
		Log: n.log, Registry: n.registry, Self: n.self, Retire: n.retire, Logger: sampled(n.logger),
		ClusterVersion: func() (engine.Version, error) { return fsm.StoredVersion(store) },
	})
	return n, nil
}

func (n *Node) openFolder() (err error) {
	if err := n.checkOwner(); err != nil {
		return err
	}
	if n.snapshots, err = n.log.OpenSnapshots(); err != nil {
		return err
	}
	_, versionErr := fsm.StoredVersion(n.store) // before the engine reads what a later release may have written
	applied, err := storage.ReadUint64(n.store, storage.AppliedKey)
	if err = errors.Join(versionErr, err); err == nil {
		n.registry, err = peer.OpenRegistry(n.log, applied)
	}
	return err
}

// Store is the store for the engine. Its Purge covers the log too.
func (n *Node) Store() kv.Store { return memberStore{n.store, n} }

// Start joins the cluster. Clients are sent to advertise for this node's slots.
func (n *Node) Start(e *engine.Engine, advertise string, host Host) (err error) {
	n.advertise, n.host, n.leader, n.started = advertise, host, &leaderService{node: n}, time.Now()
	served, err := n.log.GetUint64(servedReplayKey)
	if err != nil {
		return err
	}
	n.servedReplay.Store(served)
	calls := rpc.NewServer()
	if err := errors.Join(calls.RegisterName(serviceName, n.leader), calls.RegisterName(memberServiceName, memberService{n, e.Cache})); err != nil {
		return err
	}
	n.workers.Go(func() { n.peers.Serve(calls) })
	if err := n.establish(e); err != nil {
		return err
	}
	n.machine, err = fsm.New(fsm.Config{
		Engine: e, Store: n.store, Log: n.log, Snapshots: n.snapshots,
		Origin: n.outbox.origin, Deliver: host.Deliver, BeforeRestore: n.lease.revoke, Logger: n.logger,
	})
	if err != nil {
		return err
	}
	n.transport = transport.New(n.ctx, n.peers, n.log, n.machine.Applied, n.cutBefore, raftLogger(n.logger))
	if n.raft, err = raft.NewRaft(n.raftConfig(), n.machine, n.log, n.log, n.snapshots, n.transport); err != nil {
		return errors.Join(fmt.Errorf("start Raft: %w", err), n.transport.Close())
	}
	n.transport.SetRaft(n.raft)
	e.Cache.ShareReads(n.othersReads)
	n.watchLeader()
	n.workers.Go(n.runIntroductions)
	n.workers.Go(n.runClaims)
	n.workers.Go(n.runHandover)
	n.workers.Go(n.runUpgrades)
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
	c.MaxAppendEntries = transport.MaxAppendEntries
	c.BatchApplyCh = true
	c.ShutdownOnRemove = false
	c.NoSnapshotRestoreOnStart = true
	c.NoLegacyTelemetry = true
	// Raft counts entries, whose sizes differ ten-thousandfold. runTrim goes by bytes instead.
	c.SnapshotThreshold, c.TrailingLogs = math.MaxUint64, math.MaxUint64
	return c
}

// self is this node's own peer.Record, less what it has stored.
func (n *Node) self() peer.Record {
	return peer.Record{Run: n.registry.Current(), Limits: n.host.Limits(), Known: oplog.Known()}
}

// servers is the latest membership in this node's log.
func (n *Node) servers() []raft.Server { return n.raft.GetConfiguration().Configuration().Servers }

// Name is this node's name.
func (n *Node) Name() string { return n.config.Name }

// Term is the number of the latest election that this node knows of.
func (n *Node) Term() uint64 { return n.raft.CurrentTerm() }

// Applied is the index of the last entry in this node's data.
func (n *Node) Applied() uint64 { return n.machine.Applied() }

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
	return errors.Join(err, n.registry.Save(), n.log.Close())
}

// await asks done until it holds or ctx ends, and reports which.
func await(ctx context.Context, done func() bool) bool {
	for !done() {
		if !wait.Sleep(ctx, peer.RetryPause) {
			return false
		}
	}
	return true
}
