// Package peer connects the nodes of a cluster, through one port each.
//
// Raft and all calls share the port, so they pass the same checks. No connection
// carries anything until its handshake has shown that both folders are of one
// cluster, that neither has forgotten what the other saw it hold, and that both
// releases know the cluster's version. Without TLS, only loopback is dialled.
package peer

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/rpc"
	"sync"
	"time"

	"github.com/hashicorp/raft"
	"github.com/rs/zerolog"
	"golang.org/x/sync/semaphore"

	"feedline/engine"
	"feedline/engine/cluster/storage"
	"feedline/engine/wait"
)

const (
	// handshakeTimeout bounds connecting, TLS and the handshake together.
	handshakeTimeout = 2 * time.Second
	// maxHandshakes is how many connections may be unauthenticated at once.
	maxHandshakes = 1024
	// RetryPause separates attempts to reach a node.
	RetryPause = 25 * time.Millisecond
	// ReconnectPause is how soon a node that returns starts to catch up.
	ReconnectPause = 100 * time.Millisecond
)

// Config is a node as its handshakes describe it.
type Config struct {
	Name, Address string
	// FirstID is the cluster that an empty folder may help to form, unless Join is set.
	FirstID  string
	Join     bool
	TLS      *tls.Config
	Log      storage.Log
	Registry *Registry
	Self     func() Record
	// ClusterVersion is the replicated version, as far as this node has applied the log.
	ClusterVersion func() (engine.Version, error)
	// Retire is told that this folder must never be a member's again.
	Retire func(error)
	Logger zerolog.Logger
}

// Port is a node's end of all its connections to other nodes.
type Port struct {
	listener net.Listener
	config   Config

	forRaft  chan net.Conn
	ctx      context.Context // ends at Close, and closes every connection
	stop     context.CancelFunc
	present  context.Context // ends earlier, at Withdraw
	withdraw context.CancelFunc
	opened   chan struct{}
	claims   chan string // see claimedBy

	joinLock sync.Mutex // an empty folder becomes a member's once: by admission, or by Found

	idleLock sync.Mutex
	idle     map[raft.Server][]*rpc.Client
}

// NewPort takes over a listener.
func NewPort(listener net.Listener, config Config) *Port {
	p := &Port{
		listener: listener, config: config, idle: map[raft.Server][]*rpc.Client{},
		forRaft: make(chan net.Conn), opened: make(chan struct{}), claims: make(chan string, 1),
	}
	p.ctx, p.stop = context.WithCancel(context.Background())
	p.present, p.withdraw = context.WithCancel(p.ctx)
	context.AfterFunc(p.ctx, func() { _ = listener.Close() })
	return p
}

// Open lets Raft's traffic and calls through. Call it once, when Raft runs and folders have been compared with the members that answer.
func (p *Port) Open() { close(p.opened) }

// Claims names the nodes that take this one for a member of a cluster that its folder is not in.
func (p *Port) Claims() <-chan string { return p.claims }

// Withdraw ends the others' watches of this node.
func (p *Port) Withdraw() { p.withdraw() }

// Watch keeps an idle connection to a node until ctx ends, and tells when it is made and when it breaks.
func (p *Port) Watch(ctx context.Context, server raft.Server, setGone func(bool)) {
	for more := true; more; more = wait.Sleep(ctx, ReconnectPause) {
		if conn, _, err := p.connect(ctx, server, handshake{Purpose: forPresence}); err == nil {
			setGone(false)
			hold(ctx, conn)
		}
		setGone(true)
	}
}

// hold keeps a connection open until it breaks or ctx ends.
func hold(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	_, _ = io.Copy(io.Discard, conn) // nothing is sent, and any error means the same
}

// Serve accepts connections until Close.
func (p *Port) Serve(calls *rpc.Server) {
	var greeters sync.WaitGroup
	defer greeters.Wait()
	slots := semaphore.NewWeighted(maxHandshakes)
	for slots.Acquire(p.ctx, 1) == nil {
		conn, err := p.listener.Accept()
		if err != nil {
			slots.Release(1)
			wait.Sleep(p.ctx, RetryPause)
			continue
		}
		greeters.Go(func() {
			defer slots.Release(1)
			p.accept(p.track(conn), calls)
		})
	}
}

func (p *Port) accept(conn net.Conn, calls *rpc.Server) {
	if p.config.TLS != nil {
		conn = tls.Server(conn, p.config.TLS)
	}
	use, err := p.answerHandshake(conn)
	switch {
	case errors.Is(err, errLeaving), errors.Is(err, net.ErrClosed):
		_ = conn.Close()
	case err != nil:
		p.config.Logger.Warn().Err(err).Stringer("from", conn.RemoteAddr()).Msg("refused a connection to the peer port")
		_ = conn.Close()
	case use == forPresence:
		go hold(p.present, conn)
	case use != forCalls && use != forRaft, !p.awaitOpen():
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

func (p *Port) awaitOpen() bool {
	select {
	case <-p.opened:
		return true
	case <-p.ctx.Done():
		return false
	}
}

// DialRaft connects to the node that find names, once the port is open. An empty ID accepts whichever member is there.
func (p *Port) DialRaft(find func() raft.Server) (net.Conn, error) {
	if !p.awaitOpen() {
		return nil, net.ErrClosed
	}
	conn, _, err := p.connect(p.ctx, find(), handshake{Purpose: forRaft})
	return conn, err
}

// Compare checks that a member's folder and this one belong together.
func (p *Port) Compare(ctx context.Context, server raft.Server) error {
	_, err := p.probe(ctx, server, handshake{Purpose: forChecking})
	return err
}

// AskToForm asks another first member whether this empty folder may be one too.
func (p *Port) AskToForm(ctx context.Context, server raft.Server) error {
	_, err := p.probe(ctx, server, handshake{Purpose: forForming})
	return err
}

// Admit makes a node's empty folder a member's as of a log index. With 0, it only reports whether the folder is empty.
func (p *Port) Admit(ctx context.Context, server raft.Server, index uint64) (empty bool, err error) {
	reply, err := p.probe(ctx, server, handshake{Purpose: forAdmission, Admit: index})
	return reply.Waiting, err
}

// probe only exchanges handshakes.
func (p *Port) probe(ctx context.Context, server raft.Server, g handshake) (handshakeReply, error) {
	conn, reply, err := p.connect(ctx, server, g)
	if err == nil {
		_ = conn.Close()
	}
	return reply, err
}

func (p *Port) connect(ctx context.Context, server raft.Server, g handshake) (_ net.Conn, reply handshakeReply, _ error) {
	address := string(server.Address)
	if err := CheckPrivate(address, p.config.TLS); err != nil {
		return nil, reply, err
	}
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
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

func (p *Port) track(conn net.Conn) net.Conn {
	return trackedConn{conn, context.AfterFunc(p.ctx, func() { _ = conn.Close() })}
}

func (c trackedConn) Close() error {
	c.untrack()
	return c.Conn.Close()
}

// Accept returns the next connection that is for Raft.
func (p *Port) Accept() (net.Conn, error) {
	select {
	case conn := <-p.forRaft:
		return conn, nil
	case <-p.ctx.Done():
		return nil, net.ErrClosed
	}
}

// Addr is the address that other nodes know, which need not be the one listened on.
func (p *Port) Addr() net.Addr { return peerAddress(p.config.Address) }

type peerAddress string

func (peerAddress) Network() string  { return "tcp" }
func (a peerAddress) String() string { return string(a) }

// Close ends every connection.
func (p *Port) Close() error {
	p.stop()
	return nil
}

// CheckPrivate keeps unauthenticated traffic on this machine.
func CheckPrivate(address string, secured *tls.Config) error {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return err
	}
	if secured == nil && host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return fmt.Errorf("%s is not on loopback, so nodes need --cluster-cert-file, --cluster-key-file and --cluster-ca-cert-file", address)
	}
	return nil
}
