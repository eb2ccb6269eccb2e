package cluster

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/hashicorp/raft"

	"feedline/engine/cluster/fsm"
	"feedline/engine/cluster/peer"
	"feedline/engine/keyspace"
	"feedline/engine/wait"
)

// A client may read from any node, so a write is acknowledged only once every
// other member has applied it. Its origin tells them that it is committed, and
// they answer when it is applied. That takes one round trip, which runs beside
// the origin's own applying, and holds up replies but not the next entry.
const (
	// applyPatience is the longest that an acknowledgement waits for other members.
	applyPatience = 500 * time.Millisecond
	// promptAnswer is how fast a lagging member must be to be waited for again.
	promptAnswer = 100 * time.Millisecond
	// maxSlowWaits is how many writes in a row may wait longer than that for one member.
	maxSlowWaits = 4
	// slowRest keeps a member that is slow only under load from being waited for again at once.
	slowRest = 2 * time.Second
	// noticeTimeout gives up on a connection that has gone silent.
	noticeTimeout = 2 * time.Second
	// noticePause separates attempts to reach a member that is down.
	noticePause = 2 * peer.RetryPause

	memberServiceName = "Member"
)

// notifier tells one other member of this node's committed writes, the latest only.
type notifier struct {
	wake    chan struct{}
	changed wait.Cond

	lock      sync.Mutex
	target    fsm.Position
	reached   uint64 // the member serves no read that lacks this index
	lagging   bool   // acknowledgements do not wait for it
	slowWaits int
	lastSlow  time.Time // the end of the last of those
	restUntil time.Time
}

func newNotifier() *notifier { return &notifier{wake: make(chan struct{}, 1)} }

func (o *notifier) update(change func()) {
	defer o.changed.Broadcast()
	o.lock.Lock()
	defer o.lock.Unlock()
	change()
}

func (o *notifier) isLagging() bool {
	o.lock.Lock()
	defer o.lock.Unlock()
	return o.lagging
}

// notify does not wait. If the member is known to have applied the entry, it sends nothing.
func (o *notifier) notify(committed fsm.Position, applied bool) {
	o.update(func() {
		if applied {
			o.reached = max(o.reached, committed.Index)
		}
		if committed.Index > o.target.Index {
			o.target = committed
		}
	})
	wait.Wake(o.wake)
}

// await waits for the member to reach an index, unless it lags, and judges it by how long that takes.
func (o *notifier) await(ctx context.Context, index uint64) {
	start := time.Now()
	inTime := o.changed.Await(ctx, func() bool {
		o.lock.Lock()
		defer o.lock.Unlock()
		return o.lagging || o.reached >= index
	})
	o.lock.Lock()
	switch {
	case start.Before(o.lastSlow): // writes that wait out the same hiccup count once
	case time.Since(start) > promptAnswer:
		o.slowWaits, o.lastSlow = o.slowWaits+1, time.Now()
	default:
		o.slowWaits = 0
	}
	tooSlow := !o.lagging && (!inTime || o.slowWaits >= maxSlowWaits)
	o.lock.Unlock()
	if tooSlow {
		o.update(func() { o.lagging, o.slowWaits, o.restUntil = true, 0, time.Now().Add(slowRest) })
		wait.Wake(o.wake)
	}
}

// run sends notices until ctx ends. A lagging member is tried until it is prompt again.
func (o *notifier) run(ctx context.Context, send func(fsm.Position) error) {
	defer o.update(func() { o.lagging = true })
	for ctx.Err() == nil {
		o.lock.Lock()
		target, idle := o.target, !o.lagging && o.reached >= o.target.Index
		o.lock.Unlock()
		if idle {
			select {
			case <-o.wake:
			case <-ctx.Done():
			}
			continue
		}
		start := time.Now()
		err := send(target)
		o.update(func() {
			if err != nil {
				o.lagging = true
				return
			}
			o.reached = max(o.reached, target.Index)
			o.lagging = o.lagging && (time.Since(start) > promptAnswer || start.Before(o.restUntil))
		})
		if o.isLagging() {
			wait.Sleep(ctx, noticePause)
		}
	}
}

func (n *Node) runNotifier(ctx context.Context, server raft.Server, o *notifier) {
	defer n.peers.CloseIdle(server)
	send := func(committed fsm.Position) error {
		ctx, cancel := context.WithTimeout(ctx, noticeTimeout)
		defer cancel()
		_, err := peer.Call[bool](ctx, n.peers, server, memberServiceName+".Apply", committed)
		return err
	}
	o.run(ctx, func(committed fsm.Position) error {
		if err := send(committed); err == nil || errors.Is(err, peer.ErrNotSent) {
			return err
		}
		return send(committed) // the member may have restarted since the last notice
	})
}

// propagate tells the other members of a committed entry. The one named has applied it already.
func (n *Node) propagate(committed fsm.Position, appliedBy string) {
	for server, w := range n.presence.current() {
		w.notifier.notify(committed, string(server.ID) == appliedBy)
	}
}

// awaitMembers returns once every member that keeps up has applied an entry, or after applyPatience.
func (n *Node) awaitMembers(committed fsm.Position) {
	n.propagate(committed, "")
	ctx, cancel := context.WithTimeout(n.ctx, applyPatience)
	defer cancel()
	for _, w := range n.presence.current() {
		w.notifier.await(ctx, committed.Index)
	}
}

// memberService is what every member does for the others. It is served with net/rpc.
type memberService struct {
	node  *Node
	cache *keyspace.Service
}

// Apply returns once no read on this node can miss a committed entry. A node
// that is not serving need not be waited for: it applies the entry before it serves again.
func (s memberService) Apply(committed fsm.Position, _ *bool) error {
	n := s.node
	if n.lease.excuse(committed.Index) {
		return nil
	}
	ctx, cancel := context.WithTimeout(n.ctx, noticeTimeout)
	defer cancel()
	if !n.machine.Await(ctx, committed) {
		return errBehind
	}
	return nil
}
