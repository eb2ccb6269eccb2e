package server

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"feedline/engine/cache"
	"feedline/engine/feed"
	"feedline/engine/refusal"
)

// handshakeTimeout frees the place of a client that never completes TLS.
const handshakeTimeout = 10 * time.Second

const errProtected = refusal.Error("DENIED Feedline is in protected mode: it has no password, so it serves " +
	"loopback clients only. Restart it with --requirepass (or FEEDLINE_REQUIREPASS) and have clients send AUTH, " +
	"or require client certificates with --tls-ca-cert-file.")

// conn is one client. Its own goroutine alone uses it, except where a field says otherwise.
type conn struct {
	reply // handlers write here

	// What read handlers see. A transaction runs them on a detached copy that holds its own views.
	feeds *feed.Service
	cache cache.Reader
	now   int64 // Unix milliseconds
	db    int   // changed under lock

	server    *Server
	id        int64
	socket    *socket
	transport transport  // the courier writes to it too, under lock, while asleep is set and killed is not
	work      *workspace // nil while the client is idle
	guard     guard
	pipeline  pipeline

	transaction transaction
	tracking    tracking
	export      *export

	touched       byte // see lookAhead
	authenticated bool
	closing       bool          // no further command runs
	committing    bool          // the goroutine may be applying other clients' writes too
	replyStart    int           // where the current reply begins in out, or replySent
	clock         time.Duration // the server's uptime when the current command began

	// lock guards pushes, and changes to db, resp3, profile and subscribed, which other goroutines read.
	lock       sync.Mutex
	pushes     pushQueue
	profile    profile
	subscribed subscriptions

	attention   atomic.Bool // another goroutine has left something to do
	pushed      atomic.Bool // pushes are queued
	asleep      atomic.Bool // the goroutine has sent all its output and waits for input
	killed      atomic.Bool
	heldBytes   atomic.Int64 // charged to the server's buffer budget
	lastActive  atomic.Int64 // the server's uptime
	lastCommand atomic.Pointer[command]
}

// profile is what a client has said about itself.
type profile struct {
	name, libraryName, libraryVersion string
	connected                         time.Duration // the server's uptime
}

func newConn(s *Server, tcp *net.TCPConn) *conn {
	c := &conn{
		server: s, feeds: s.engine.Feeds, cache: s.engine.Cache.Reader(),
		id: s.stats.connections.Add(1), authenticated: s.config.Password == "",
		profile: profile{connected: s.uptime()},
	}
	c.lastActive.Store(int64(c.profile.connected))
	c.socket = &socket{TCPConn: tcp, owner: c}
	return c
}

// detached returns a stand-in for c on which handlers can run in another
// goroutine, such as inside a commit. Their replies gather in its out.
func (c *conn) detached() *conn {
	return &conn{
		reply: reply{resp3: c.resp3}, feeds: c.feeds, cache: c.cache, now: c.now, db: c.db,
		server: c.server, id: c.id, authenticated: c.authenticated,
	}
}

func (c *conn) isDetached() bool { return c.transport == nil }

func (c *conn) serve() {
	defer c.close()
	refused := c.server.admit(c)
	if err := c.open(); err != nil {
		c.server.logger.Debug().Err(err).Stringer("client", c.socket.RemoteAddr()).Msg("cannot open a connection")
		return
	}
	if refused == nil && !c.server.config.trusts(c.socket.RemoteAddr().(*net.TCPAddr).IP) {
		refused = errProtected
	}
	if refused != nil {
		c.server.stats.rejected.Add(1)
		c.acquire()
		c.hangUp(refused)
		c.flush()
	}
	for c.attend() {
		if err := c.transport.receive(c); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			return
		}
	}
	if !c.killed.Load() {
		c.socket.linger()
	}
}

// open chooses the transport.
func (c *conn) open() (err error) {
	if c.server.config.TLS == nil {
		c.transport, err = plainTransport(c.socket)
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), handshakeTimeout)
	defer cancel()
	secure := tls.Server(c.socket, c.server.config.TLS)
	c.transport = &stream{Conn: secure}
	return secure.HandshakeContext(ctx)
}

// trusts is false for a remote client that nothing would ask for credentials.
func (config *Config) trusts(client net.IP) bool {
	return config.Password != "" || client.IsLoopback() ||
		config.TLS != nil && config.TLS.ClientAuth == tls.RequireAndVerifyClientCert
}

// longAgo is a deadline that ends a wait at once.
var longAgo = time.Unix(1, 0)

// interrupt has the connection's goroutine call attend. Any goroutine may call it.
func (c *conn) interrupt() {
	if !c.attention.Swap(true) {
		_ = c.socket.SetReadDeadline(longAgo) // fails only on a closed socket
	}
}

// kill drops the client and whatever it has not been sent. Any goroutine may call it.
func (c *conn) kill() {
	c.killed.Store(true)
	c.interrupt()
}

// attend does what interrupt was called for, and reports whether to go on reading.
// The deadline is cleared before the flag, and the flag before the work, so no call is missed.
func (c *conn) attend() bool {
	if c.closing || c.socket.SetReadDeadline(time.Time{}) != nil {
		return false
	}
	c.attention.Store(false)
	c.acquire()
	c.deliverPushes()
	c.flush()
	c.release()
	return !c.closing && !c.server.draining.Load()
}

// hangUp makes err the last reply.
func (c *conn) hangUp(err error) {
	c.refuse(err)
	c.closing = true
}

func (c *conn) close() {
	c.killed.Store(true)
	c.unsubscribeAll()
	c.stopTracking()
	c.endExport()
	c.change(c.emptyPushes)
	c.server.forget(c)
	c.hold(-int(c.heldBytes.Load()))
	_ = c.socket.Close() // the client is gone either way
}
