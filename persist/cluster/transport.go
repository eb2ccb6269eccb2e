package cluster

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
)

const (
	// rpcTimeout ends a request to a node that has gone silent. A snapshot gets
	// that long for every snapshotStride bytes, for both its journey and its restore.
	rpcTimeout     = 10 * time.Second
	snapshotStride = 4 << 20
	// reconnectPause is how soon a node that returns starts to catch up.
	reconnectPause = 100 * time.Millisecond
	// maxUnapplied bounds the committed entries that a follower holds in memory.
	maxUnapplied = 2 * maxAppendEntries
	// maxUnappliedLarge does so while large ones arrive.
	maxUnappliedLarge = 2
)

// errStuck keeps a leader whose disk hangs from sending heartbeats, so that the others elect another.
var errStuck = errors.New("this node's disk has not finished a write of the log")

// transport is Raft's own, with changes of pace, and large entries sent in pieces.
type transport struct {
	*raft.NetworkTransport
	peers    *peers
	machine  *machine
	quorum   *quorum
	raft     atomic.Pointer[raft.Raft]
	requests chan raft.RPC
}

// stream is Raft's StreamLayer.
type stream struct {
	*peers
	transport *transport
}

// Dial names the member at an address, so that its folder is checked.
func (s stream) Dial(address raft.ServerAddress, _ time.Duration) (net.Conn, error) {
	if !s.awaitIntroduced() {
		return nil, net.ErrClosed
	}
	server := raft.Server{Address: address}
	for _, member := range s.transport.raft.Load().GetConfiguration().Configuration().Servers {
		if member.Address == address {
			server = member
		}
	}
	return s.dial(s.ctx, server, forRaft)
}

func newTransport(p *peers, m *machine, q *quorum, logger hclog.Logger) *transport {
	t := &transport{peers: p, machine: m, quorum: q, requests: make(chan raft.RPC)}
	t.NetworkTransport = raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
		Stream: stream{p, t}, Logger: logger, Timeout: rpcTimeout, MaxPool: 3,
		MaxRPCsInFlight: 1, // entries are batches already, so pipelining them gains little
	})
	t.TimeoutScale = snapshotStride
	go t.pace(t.NetworkTransport.Consumer(), t.appliedByRaft)
	return t
}

func (t *transport) AppendEntries(id raft.ServerID, address raft.ServerAddress,
	request *raft.AppendEntriesRequest, reply *raft.AppendEntriesResponse,
) error {
	if t.peers.log.isStuck() {
		return errStuck
	}
	for _, part := range splitRequest(*request) {
		if err := t.keepTrying(id, address, &part, reply); err != nil || !reply.Success {
			return err
		}
	}
	return nil
}

// keepTrying waits for a member that is down. Left to itself, Raft would back off
// for up to 10 s, and make a checkpoint for every try once the log is cut.
func (t *transport) keepTrying(id raft.ServerID, address raft.ServerAddress,
	request *raft.AppendEntriesRequest, reply *raft.AppendEntriesResponse,
) error {
	inPieces := *request
	inPieces.Entries = splitEntries(request.Entries)
	for {
		sent := time.Now()
		err := t.NetworkTransport.AppendEntries(id, address, &inPieces, reply)
		if err == nil && reply.Term == request.Term {
			t.quorum.note(id, answer{request.Term, sent})
		}
		isHeartbeat := request.PrevLogEntry == 0 && len(request.Entries) == 0
		if err == nil || isHeartbeat || !pause(t.peers.ctx, reconnectPause) || !t.leads(request.Term, id, address) {
			return err
		}
	}
}

func (t *transport) leads(term uint64, id raft.ServerID, address raft.ServerAddress) bool {
	r := t.raft.Load()
	return r != nil && r.State() == raft.Leader && r.CurrentTerm() == term &&
		slices.ContainsFunc(r.GetConfiguration().Configuration().Servers, func(s raft.Server) bool {
			return s.ID == id && s.Address == address
		})
}

func (t *transport) Consumer() <-chan raft.RPC { return t.requests }

// appliedByRaft is the last index that Raft has queued for the machine.
func (t *transport) appliedByRaft() uint64 {
	if r := t.raft.Load(); r != nil {
		return r.AppliedIndex()
	}
	return 0
}

// pace holds back entries while the machine is behind. Raft would queue 128
// requests' worth for it. Votes pass them, and heartbeats do not come this way.
// A connection has one request under way, which bounds those held and keeps their order.
func (t *transport) pace(incoming <-chan raft.RPC, queued func() uint64) {
	for {
		select {
		case <-t.peers.ctx.Done():
			return
		case request := <-incoming:
			appending, ok := request.Command.(*raft.AppendEntriesRequest)
			if !ok {
				t.pass(request)
				continue
			}
			unapplied := uint64(maxUnapplied)
			if appending.Entries = joinEntries(appending.Entries); slices.ContainsFunc(appending.Entries, isLarge) {
				unapplied = maxUnappliedLarge
			}
			if keepsUp := func() bool { return queued() <= t.machine.applied.Load()+unapplied }; keepsUp() {
				t.pass(request)
			} else {
				go t.passWhen(keepsUp, request)
			}
		}
	}
}

func (t *transport) pass(request raft.RPC) {
	select {
	case t.requests <- request:
	case <-t.peers.ctx.Done():
	}
}

// passWhen waits only so long, because Raft's count includes entries that the machine never sees.
func (t *transport) passWhen(keepsUp func() bool, request raft.RPC) {
	ctx, cancel := context.WithTimeout(t.peers.ctx, rpcTimeout/2)
	defer cancel()
	t.machine.progress.await(ctx, keepsUp)
	t.pass(request)
}
