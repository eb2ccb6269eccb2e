// Package transport is Raft's network transport, with flow control and large entries sent in pieces.
//
// A follower holds a bounded number of entries that it has not applied, and votes never wait
// behind entries. A leader whose disk hangs sends nothing, so that the others elect another.
package transport

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"feedline/engine/cluster/peer"
	"feedline/engine/cluster/storage"
	"feedline/engine/wait"
)

const (
	// MaxAppendEntries bounds what the leader holds for each follower: about 8 MiB, unless entries are large.
	MaxAppendEntries = 16
	// rpcTimeout ends a request to a node that has gone silent. A snapshot gets
	// that long for every snapshotStride bytes, for both its journey and its restore.
	rpcTimeout     = 10 * time.Second
	snapshotStride = 4 << 20
	// maxUnapplied bounds the committed entries that a follower holds in memory.
	maxUnapplied = 2 * MaxAppendEntries
	// maxUnappliedLarge does so while large ones arrive.
	maxUnappliedLarge = 2
)

// errStuck keeps a leader whose disk hangs from sending heartbeats, so that the others elect another.
var errStuck = errors.New("this node's disk has not finished a write of the log")

// Transport is a raft.Transport.
type Transport struct {
	*raft.NetworkTransport
	Quorum Quorum

	ctx      context.Context
	log      storage.Log
	applied  func() uint64
	raft     atomic.Pointer[raft.Raft]
	requests chan raft.RPC

	resyncs   resyncs
	cutBefore func(index uint64) error
}

// New returns a transport that works until ctx ends. applied is the last index that the state machine has applied.
// cutBefore takes a snapshot and deletes the entries before an index.
func New(ctx context.Context, port *peer.Port, log storage.Log, applied func() uint64, cutBefore func(uint64) error, logger hclog.Logger) *Transport {
	t := &Transport{ctx: ctx, log: log, applied: applied, cutBefore: cutBefore, requests: make(chan raft.RPC)}
	t.resyncs.due = map[resync]bool{}
	t.NetworkTransport = raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
		Stream: stream{port, t}, Logger: logger, Timeout: rpcTimeout, MaxPool: 3,
		MaxRPCsInFlight: 1, // entries are batches already, so pipelining them gains little
	})
	t.TimeoutScale = snapshotStride
	go t.pace(t.NetworkTransport.Consumer(), t.appliedByRaft)
	return t
}

// SetRaft must come before the port is opened.
func (t *Transport) SetRaft(r *raft.Raft) { t.raft.Store(r) }

// stream is Raft's StreamLayer.
type stream struct {
	*peer.Port
	owner *Transport
}

// Dial names the member at an address, so that its folder is checked.
func (s stream) Dial(address raft.ServerAddress, _ time.Duration) (net.Conn, error) {
	return s.DialRaft(func() raft.Server {
		for _, member := range s.owner.raft.Load().GetConfiguration().Configuration().Servers {
			if member.Address == address {
				return member
			}
		}
		return raft.Server{Address: address}
	})
}

func (t *Transport) AppendEntries(id raft.ServerID, address raft.ServerAddress,
	request *raft.AppendEntriesRequest, reply *raft.AppendEntriesResponse,
) error {
	if t.log.Stuck() {
		return errStuck
	}
	if r := (resync{id, request.Term}); !isHeartbeat(request) && t.resyncs.isDue(r) {
		return t.answerAsEmpty(r, reply)
	}
	for _, part := range splitRequest(*request) {
		if err := t.keepTrying(id, address, &part, reply); err != nil || !reply.Success {
			return err
		}
	}
	return nil
}

func isHeartbeat(request *raft.AppendEntriesRequest) bool {
	return request.PrevLogEntry == 0 && len(request.Entries) == 0
}

// keepTrying waits for a member that is down. Left to itself, Raft would back off
// for up to 10 s, and make a checkpoint for every try once the log is cut.
func (t *Transport) keepTrying(id raft.ServerID, address raft.ServerAddress,
	request *raft.AppendEntriesRequest, reply *raft.AppendEntriesResponse,
) error {
	inPieces := *request
	inPieces.Entries = splitEntries(request.Entries)
	for {
		sent := time.Now()
		err := t.NetworkTransport.AppendEntries(id, address, &inPieces, reply)
		if err == nil && reply.Term == request.Term {
			t.Quorum.note(id, answer{request.Term, sent})
		}
		if err == nil || isHeartbeat(request) || !wait.Sleep(t.ctx, peer.ReconnectPause) || !t.leads(request.Term, id, address) {
			return err
		}
	}
}

func (t *Transport) leads(term uint64, id raft.ServerID, address raft.ServerAddress) bool {
	r := t.raft.Load()
	return r != nil && r.State() == raft.Leader && r.CurrentTerm() == term &&
		slices.ContainsFunc(r.GetConfiguration().Configuration().Servers, func(s raft.Server) bool {
			return s.ID == id && s.Address == address
		})
}

func (t *Transport) Consumer() <-chan raft.RPC { return t.requests }

// appliedByRaft is the last index that Raft has queued for the machine.
func (t *Transport) appliedByRaft() uint64 {
	if r := t.raft.Load(); r != nil {
		return r.AppliedIndex()
	}
	return 0
}

// pace holds back entries while the machine is behind. Raft would queue 128
// requests' worth for it. Votes pass them, and heartbeats do not come this way.
// A connection has one request under way, which bounds those held and keeps their order.
func (t *Transport) pace(incoming <-chan raft.RPC, queued func() uint64) {
	for {
		select {
		case <-t.ctx.Done():
			return
		case request := <-incoming:
			appending, ok := request.Command.(*raft.AppendEntriesRequest)
			if !ok {
				t.pass(request)
				continue
			}
			unapplied := uint64(maxUnapplied)
			if appending.Entries = joinEntries(appending.Entries); slices.ContainsFunc(appending.Entries, storage.IsLarge) {
				unapplied = maxUnappliedLarge
			}
			if keepsUp := func() bool { return queued() <= t.applied()+unapplied }; keepsUp() {
				t.pass(request)
			} else {
				go t.passWhen(keepsUp, request)
			}
		}
	}
}

func (t *Transport) pass(request raft.RPC) {
	select {
	case t.requests <- request:
	case <-t.ctx.Done():
	}
}

// passWhen waits only so long, because Raft's count includes entries that the machine never sees.
func (t *Transport) passWhen(keepsUp func() bool, request raft.RPC) {
	ctx, cancel := context.WithTimeout(t.ctx, rpcTimeout/2)
	defer cancel()
	t.log.Progress().Await(ctx, keepsUp)
	t.pass(request)
}
