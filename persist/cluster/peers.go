package cluster

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/rpc"
	"sync"
	"time"

	"github.com/hashicorp/raft"
	"github.com/rs/zerolog"
	"golang.org/x/sync/semaphore"
)

const (
	// greetTimeout bounds connecting, TLS and the greeting together.
	greetTimeout = 2 * time.Second
	// maxGreeting is how many connections may be unauthenticated at once.
	maxGreeting = 1024
	// maxIdleCalls is enough for a write, a report and a change at once.
	maxIdleCalls = 3
)

// peers is the one port that Raft and calls to the leader share, so that both
// pass the same checks.
type peers struct {
	listener net.Listener
	config   Config
	log      *logStore
	registry *registry
	self     func() Record
	retire   func(error)
	logger   zerolog.Logger // sampled: a misconfigured peer retries many times a second

	forRaft  chan net.Conn
	ctx      context.Context // ends at Close, and closes every connection
	stop     context.CancelFunc
	present  context.Context // ends earlier, at Withdraw
	withdraw context.CancelFunc
	joinLock sync.Mutex
	// introduced is closed once Raft runs and this node has compared folders with the members that answer.
	introduced chan struct{}
	claims     chan string // see claimedBy

	lock   sync.Mutex
	idleTo raft.Server
	idle   []*rpc.Client
}

func newPeers(listener net.Listener, n *Node) *peers {
	p := &peers{
		listener: listener, config: n.config, log: n.log, registry: n.registry, self: n.self, retire: n.retire, logger: sampled(n.logger),
		forRaft: make(chan net.Conn), introduced: make(chan struct{}), claims: make(chan string, 1),
	}
	p.ctx, p.stop = context.WithCancel(context.Background())
	p.present, p.withdraw = context.WithCancel(p.ctx)
	context.AfterFunc(p.ctx, func() { _ = listener.Close() })
	return p
}

// serve accepts connections until Close.
func (p *peers) serve(leader *leaderService, member memberService) {
	calls := rpc.NewServer()
	if err := errors.Join(calls.RegisterName(serviceName, leader), calls.RegisterName(memberServiceName, member)); err != nil {
		panic(err) // a method's signature is wrong
	}
	var greeters sync.WaitGroup
	defer greeters.Wait()
	slots := semaphore.NewWeighted(maxGreeting)
	for slots.Acquire(p.ctx, 1) == nil {
		conn, err := p.listener.Accept()
		if err != nil {
			slots.Release(1)
			pause(p.ctx, retryPause)
			continue
		}
		greeters.Go(func() {
			defer slots.Release(1)
			p.admit(p.track(conn), calls)
		})
	}
}

func (p *peers) admit(conn net.Conn, calls *rpc.Server) {
	if p.config.TLS != nil {
		conn = tls.Server(conn, p.config.TLS)
	}
	use, err := p.answerGreeting(conn)
	switch {
	case errors.Is(err, errLeaving), errors.Is(err, net.ErrClosed):
		_ = conn.Close()
	case err != nil:
		p.logger.Warn().Err(err).Stringer("from", conn.RemoteAddr()).Msg("refused a connection to the peer port")
		_ = conn.Close()
	case use == forPresence:
		go hold(p.present, conn)
	case use != forCalls && use != forRaft, !p.awaitIntroduced():
		_ = conn.Close()
	case use == forCalls:
		go calls.ServeConn(conn)
	default:
		select {
		case p.forRaft <- conn:
		case <-p.ctx.Done():
		}
	}
}

func (p *peers) awaitIntroduced() bool {
	select {
	case <-p.introduced:
		return true
	case <-p.ctx.Done():
		return false
	}
}

// dial connects to a node. An empty ID accepts whichever member is there.
func (p *peers) dial(ctx context.Context, server raft.Server, use purpose) (net.Conn, error) {
	conn, _, err := p.connect(ctx, server, greeting{Purpose: use})
	return conn, err
}

// hail only exchanges greetings.
func (p *peers) hail(ctx context.Context, server raft.Server, g greeting) (greetingReply, error) {
	conn, reply, err := p.connect(ctx, server, g)
	if err == nil {
		_ = conn.Close()
	}
	return reply, err
}

func (p *peers) connect(ctx context.Context, server raft.Server, g greeting) (_ net.Conn, reply greetingReply, _ error) {
	address := string(server.Address)
	if err := p.config.checkPrivate(address); err != nil {
		return nil, reply, err
	}
	ctx, cancel := context.WithTimeout(ctx, greetTimeout)
	defer cancel()
	raw, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, reply, err
	}
	tracked := p.track(raw)
	conn := tracked
	if p.config.TLS != nil {
		settings := p.config.TLS.Clone()
		settings.ServerName, _, _ = net.SplitHostPort(address)
		conn = tls.Client(conn, settings)
	}
	keep := context.AfterFunc(ctx, func() { _ = tracked.Close() })
	g.To = string(server.ID)
	if reply, err = p.greet(conn, g); !keep() || err != nil {
		_ = tracked.Close()
		return nil, reply, cmp.Or(err, ctx.Err())
	}
	return conn, reply, nil
}

// trackedConn is closed by Close, which ends whatever waits on it.
type trackedConn struct {
	net.Conn
	untrack func() bool
}

func (p *peers) track(conn net.Conn) net.Conn {
	return trackedConn{conn, context.AfterFunc(p.ctx, func() { _ = conn.Close() })}
}

func (c trackedConn) Close() error {
	c.untrack()
	return c.Conn.Close()
}

// borrow returns a connection for one call, so that no call waits behind a large one.
func (p *peers) borrow(ctx context.Context, leader raft.Server) (*rpc.Client, error) {
	if client := p.takeIdle(leader); client != nil {
		return client, nil
	}
	conn, err := p.dial(ctx, leader, forCalls)
	if err != nil {
		return nil, err
	}
	return rpc.NewClient(conn), nil
}

func (p *peers) takeIdle(leader raft.Server) (client *rpc.Client) {
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.idleTo != leader {
		for _, stale := range p.idle {
			go stale.Close()
		}
		p.idleTo, p.idle = leader, nil
	}
	if last := len(p.idle) - 1; last >= 0 {
		client, p.idle = p.idle[last], p.idle[:last]
	}
	return client
}

// closeIdle relies on takeIdle, which keeps connections to one leader only.
func (p *peers) closeIdle() { p.takeIdle(raft.Server{}) }

func (p *peers) giveBack(leader raft.Server, client *rpc.Client, err error) {
	p.lock.Lock()
	defer p.lock.Unlock()
	if err != nil || p.idleTo != leader || len(p.idle) == maxIdleCalls {
		go client.Close() // closing TLS writes, which can block
		return
	}
	p.idle = append(p.idle, client)
}

func (p *peers) Accept() (net.Conn, error) {
	select {
	case conn := <-p.forRaft:
		return conn, nil
	case <-p.ctx.Done():
		return nil, net.ErrClosed
	}
}

// Addr is the address that other nodes know, which need not be the one listened on.
func (p *peers) Addr() net.Addr { return peerAddress(p.config.Members[p.config.Name]) }

type peerAddress string

func (peerAddress) Network() string  { return "tcp" }
func (a peerAddress) String() string { return string(a) }

func (p *peers) Close() error {
	p.stop()
	return nil
}
