package cluster

import (
	"context"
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

// transport is Raft's own, with changes of pace, and large entries sent in pieces.
type transport struct {
	*raft.NetworkTransport
	peers    *peers
	machine  *machine
	raft     atomic.Pointer[raft.Raft]
	requests chan raft.RPC
}

func newTransport(p *peers, m *machine, logger hclog.Logger) *transport {
	t := &transport{peers: p, machine: m, requests: make(chan raft.RPC)}
	t.NetworkTransport = raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
		Stream: p, Logger: logger, Timeout: rpcTimeout, MaxPool: 3,
		MaxRPCsInFlight: 1, // entries are batches already, so pipelining them gains little
	})
	t.TimeoutScale = snapshotStride
	go t.pace()
	return t
}

func (t *transport) AppendEntries(id raft.ServerID, address raft.ServerAddress,
	request *raft.AppendEntriesRequest, reply *raft.AppendEntriesResponse,
) error {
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
		err := t.NetworkTransport.AppendEntries(id, address, &inPieces, reply)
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

// pace holds back requests while the machine is behind. Raft would queue 128
// requests' worth of entries for it. Heartbeats do not come this way.
func (t *transport) pace() {
	for {
		select {
		case <-t.peers.ctx.Done():
			return
		case request := <-t.NetworkTransport.Consumer():
			unapplied := uint64(maxUnapplied)
			if appending, ok := request.Command.(*raft.AppendEntriesRequest); ok {
				if appending.Entries = joinEntries(appending.Entries); slices.ContainsFunc(appending.Entries, isLarge) {
					unapplied = maxUnappliedLarge
				}
			}
			t.awaitMachine(unapplied)
			select {
			case t.requests <- request:
			case <-t.peers.ctx.Done():
			}
		}
	}
}

// awaitMachine waits only so long, because Raft's count includes entries that the machine never sees.
func (t *transport) awaitMachine(unapplied uint64) {
	r := t.raft.Load()
	keepsUp := func() bool { return r == nil || r.AppliedIndex() <= t.machine.applied.Load()+unapplied }
	if !keepsUp() {
		ctx, cancel := context.WithTimeout(t.peers.ctx, rpcTimeout/2)
		defer cancel()
		await(ctx, keepsUp)
	}
}
