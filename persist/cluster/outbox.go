package cluster

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"feedline/engine"
	"feedline/engine/oplog"
	"feedline/engine/refusal"
)

const (
	// An entry takes no further proposals past either limit. The first bounds how
	// long installing it keeps reads waiting, the second the size of Raft's requests.
	maxEntryOps   = 512
	maxEntryBytes = 512 << 10
	// writeTimeout outlasts a few failed elections.
	writeTimeout = 5 * time.Second
	// slowByte is added to it for each byte of an entry: a second for 4 MB.
	slowByte = 250 * time.Nanosecond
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
	propagated func() // its flight's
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

// flight is an entry of this node's, from its making until its outcome.
type flight struct {
	tag       tag
	futures   []*future
	proposals []*engine.Proposal
	landed    chan struct{}

	applied    Position // set by the machine
	propagated func()
}

func (f *flight) finish(err error) {
	for _, future := range f.futures {
		future.err, future.propagated = err, f.propagated
		future.done.Done()
	}
	close(f.landed)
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

	// Whoever takes the flight from here owns its proposals and must finish it:
	// the machine to apply them, or the sender to give up.
	current atomic.Pointer[flight]
}

func newOutbox() *outbox { return &outbox{origin: rand.Uint64(), wake: make(chan struct{}, 1)} }

// Propose queues a proposal for the next entry.
func (n *Node) Propose(p *engine.Proposal) engine.Future {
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
		signal(o.wake)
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

// claim takes the flight if it has this tag.
func (o *outbox) claim(t tag) *flight {
	if f := o.current.Load(); f != nil && f.tag == t && o.current.CompareAndSwap(f, nil) {
		return f
	}
	return nil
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
		f := &flight{tag: tag{n.outbox.origin, number}, landed: make(chan struct{})}
		f.propagated = sync.OnceFunc(func() { n.awaitMembers(f.applied) })
		data, err := f.fill(waiting)
		waiting, number = append([]*future(nil), waiting[len(f.futures):]...), number+1
		if err == nil {
			err = n.Readable()
		}
		if err != nil {
			f.finish(err)
			continue
		}
		n.fly(f, data)
	}
	(&flight{futures: n.outbox.take(waiting, true), landed: make(chan struct{})}).finish(errClosed)
}

// fill takes as many futures as fit, and returns the entry.
func (f *flight) fill(waiting []*future) ([]byte, error) {
	w := oplog.NewEncoder(f.tag.bytes(), oplog.First)
	for ops := 0; len(f.futures) < len(waiting) && ops < maxEntryOps && w.Len() < maxEntryBytes; {
		next := waiting[len(f.futures)]
		f.futures = waiting[:len(f.futures)+1]
		if next.proposal == nil {
			w.Message(next.message)
			continue
		}
		w.Proposal(next.proposal)
		f.proposals = append(f.proposals, next.proposal)
		ops += len(next.proposal.Ops)
	}
	return w.Bytes()
}

// fly sends an entry and returns once its futures are resolved.
func (n *Node) fly(f *flight, data []byte) {
	ctx, cancel := context.WithTimeout(n.ctx, writeTimeout+time.Duration(len(data))*slowByte)
	defer cancel()
	n.outbox.current.Store(f)
	receipt, err := ask(ctx, n, appendCall, data)
	if len(data) > largeEntryBytes {
		n.peers.closeIdle() // both ends of a connection keep a buffer as large as its largest call
	}
	if err == nil {
		position := Position{receipt.Index, receipt.Term}
		n.propagate(position, receipt.Leader)
		n.awaitEntry(ctx, position)
		err = errUnknown // still unclaimed: this node lags, or a snapshot took it past the entry
	}
	if n.outbox.claim(f.tag) != nil {
		f.finish(err)
	}
	<-f.landed
}
