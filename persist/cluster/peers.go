package cluster

import (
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
// pass the same checks. It is Raft's StreamLayer.
type peers struct {
	listener net.Listener
	config   Config
	log      *logStore
	logger   zerolog.Logger // sampled: a misconfigured peer retries many times a second

	forRaft  chan net.Conn
	ctx      context.Context // ends at Close, and closes every connection
	stop     context.CancelFunc
	present  context.Context // ends earlier, at Withdraw
	withdraw context.CancelFunc
	joinLock sync.Mutex

	lock   sync.Mutex
	idleTo raft.Server
	idle   []*rpc.Client
}

func newPeers(listener net.Listener, config Config, log *logStore) *peers {
	p := &peers{listener: listener, config: config, log: log, logger: sampled(config.Logger), forRaft: make(chan net.Conn)}
	p.ctx, p.stop = context.WithCancel(context.Background())
	p.present, p.withdraw = context.WithCancel(p.ctx)
	context.AfterFunc(p.ctx, func() { _ = listener.Close() })
	return p
}

// serve accepts connections until Close.
func (p *peers) serve(leader *leaderService) {
	calls := rpc.NewServer()
	if err := calls.RegisterName(serviceName, leader); err != nil {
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
	case use == forCalls:
		go calls.ServeConn(conn)
	default:
		select {
		case p.forRaft <- conn:
		case <-p.ctx.Done():
		}
	}
}

// dial connects to a node. An empty ID accepts whichever member is there.
func (p *peers) dial(ctx context.Context, server raft.Server, use purpose) (net.Conn, error) {
	address := string(server.Address)
	if err := p.config.checkPrivate(address); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, greetTimeout)
	defer cancel()
	raw, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	tracked := p.track(raw)
	conn := tracked
	if p.config.TLS != nil {
		settings := p.config.TLS.Clone()
		settings.ServerName, _, _ = net.SplitHostPort(address)
		conn = tls.Client(conn, settings)
	}
	keep := context.AfterFunc(ctx, func() { _ = tracked.Close() })
	if err := p.greet(conn, string(server.ID), use); !keep() || err != nil {
		_ = tracked.Close()
		return nil, errors.Join(err, ctx.Err())
	}
	return conn, nil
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

func (p *peers) Dial(address raft.ServerAddress, _ time.Duration) (net.Conn, error) {
	return p.dial(p.ctx, raft.Server{Address: address}, forRaft)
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
