package cluster

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"feedline/engine"
	"feedline/engine/cluster/fsm"
	"feedline/engine/cluster/storage"
	"feedline/engine/oplog"
	"feedline/engine/refusal"
	"feedline/engine/wait"
)

const (
	// An entry takes no further proposals past either limit. The first bounds how
	// long installing it keeps reads waiting, the second the size of Raft's requests.
	maxEntryOps   = 512
	maxEntryBytes = 512 << 10
	// writeTimeout outlasts a few failed elections.
	writeTimeout = 5 * time.Second
)

const (
	errUnknown  = refusal.Error("UNKNOWN the cluster did not confirm this write, which may or may not be applied")
	errNoLeader = refusal.Error("CLUSTERDOWN this node cannot reach a leader; nothing was changed")
	errClosed   = refusal.Error("CLUSTERDOWN this node is shutting down; nothing was changed")
)

// future is a proposal, or else a message, on its way into the log.
type future struct {
	proposal   *engine.Proposal
	message    engine.Message
	turn       int // see Proposal.Turn
	done       sync.WaitGroup
	err        error
	propagated func() // shared by its entry's futures
}

// Applied waits for this node, which applies an entry only once a majority has it on disk.
func (f *future) Applied() error {
	f.done.Wait()
	return f.err
}

// Durable also waits for the other members, so that the client can read its write from any.
func (f *future) Durable() error {
	if f.done.Wait(); f.err == nil {
		f.propagated()
	}
	return f.err
}

// outbox holds this node's writes. One entry is in flight while the next
// gathers, which keeps them in order and makes entries grow with the load.
// Each connection limits what it has waiting, and so bounds the queue.
type outbox struct {
	origin uint64
	wake   chan struct{}

	lock   sync.Mutex
	queue  []*future
	closed bool
}

func newOutbox() *outbox { return &outbox{origin: rand.Uint64(), wake: make(chan struct{}, 1)} }

// Propose queues a proposal for the next entry.
func (n *Node) Propose(p *engine.Proposal) engine.Future {
	if err := oplog.CheckAllowed(p.Ops, n.Version()); err != nil {
		return engine.Failed{Err: err}
	}
	return n.submit(&future{proposal: p, turn: p.Turn()})
}

// Broadcast has every other node deliver a message, in order with this node's writes.
func (n *Node) Broadcast(m engine.Message) engine.Future { return n.submit(&future{message: m}) }

func (n *Node) submit(f *future) engine.Future {
	if err := n.checkRoom(f); err != nil {
		return engine.Failed{Err: err}
	}
	return n.outbox.add(f)
}

func (o *outbox) add(f *future) engine.Future {
	o.lock.Lock()
	defer o.lock.Unlock()
	if o.closed {
		return engine.Failed{Err: errClosed}
	}
	f.done.Add(1)
	o.queue = append(o.queue, f)
	if len(o.queue) == 1 {
		wait.Wake(o.wake)
	}
	return f
}

// take moves the queue to the end of waiting.
func (o *outbox) take(waiting []*future, closing bool) []*future {
	o.lock.Lock()
	defer o.lock.Unlock()
	slices.SortStableFunc(o.queue, func(a, b *future) int { return a.turn - b.turn })
	waiting = append(waiting, o.queue...)
	o.queue, o.closed = nil, closing
	return waiting
}

func (n *Node) runOutbox() {
	var waiting []*future
	for number := uint64(1); n.ctx.Err() == nil; {
		if waiting = n.outbox.take(waiting, false); len(waiting) == 0 {
			select {
			case <-n.outbox.wake:
			case <-n.ctx.Done():
			}
			continue
		}
		own := &fsm.Original{Tag: fsm.Tag{Origin: n.outbox.origin, Number: number}}
		entry := fsm.NewEntry(own.Tag, n.Version())
		batch := waiting[:fill(entry, own, waiting)]
		waiting, number = slices.Clone(waiting[len(batch):]), number+1
		data, err := entry.Bytes()
		if err = cmp.Or(err, n.Readable()); err != nil {
			resolve(batch, err, nil)
			continue
		}
		n.replicate(batch, own, data)
	}
	resolve(n.outbox.take(waiting, true), errClosed, nil)
}

// fill adds as many futures as fit to an entry, and returns how many.
func fill(entry *oplog.Encoder, own *fsm.Original, waiting []*future) (taken int) {
	for ops := 0; taken < len(waiting) && ops < maxEntryOps && entry.Len() < maxEntryBytes; taken++ {
		if p := waiting[taken].proposal; p == nil {
			entry.Message(waiting[taken].message)
		} else {
			entry.Proposal(p)
			own.Proposals, ops = append(own.Proposals, p), ops+len(p.Ops)
		}
	}
	return taken
}

// replicate sends an entry and returns once its futures are resolved.
func (n *Node) replicate(batch []*future, own *fsm.Original, data []byte) {
	ctx, cancel := context.WithTimeout(n.ctx, writeTimeout+time.Duration(len(data))*storage.SlowByte)
	defer cancel()
	applied := make(chan struct{})
	own.Applied = func(at fsm.Position) {
		resolve(batch, nil, sync.OnceFunc(func() { n.awaitMembers(at) }))
		close(applied)
	}
	n.machine.Lend(own)
	receipt, err := ask(ctx, n, appendCall, data)
	if len(data) > storage.LargeEntryBytes {
		n.peers.CloseIdle(n.route.Load().leader) // both ends of a connection keep a buffer as large as its largest call
	}
	if err == nil {
		position := fsm.Position{Index: receipt.Index, Term: receipt.Term}
		n.propagate(position, receipt.Leader)
		n.machine.Await(ctx, position)
		err = errUnknown // if it is still lent: this node lags, or a snapshot took it past the entry
	}
	if n.machine.Reclaim(own.Tag) != nil {
		resolve(batch, err, nil)
	} else {
		<-applied
	}
}

func resolve(batch []*future, err error, propagated func()) {
	for _, f := range batch {
		f.err, f.propagated = err, propagated
		f.done.Done()
	}
}
