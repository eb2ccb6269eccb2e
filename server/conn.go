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

	"feedline/engine/feed/timeline"
	"feedline/engine/keyspace"
	"feedline/engine/refusal"
	"feedline/server/resp"
)

// handshakeTimeout frees the place of a client that never completes TLS.
const handshakeTimeout = 10 * time.Second

const errProtected = refusal.Error("DENIED Feedline is in protected mode: it has no password, so it serves " +
	"loopback clients only. Restart it with --requirepass (or FEEDLINE_REQUIREPASS) and have clients send AUTH, " +
	"or require client certificates with --tls-ca-cert-file.")

// conn is one client. The goroutine that runs it alone uses it, except where a field says otherwise.
type conn struct {
	reply // handlers write here

	// What read handlers see. A transaction runs them on a detached copy that holds its own views.
	feeds timeline.Source
	cache keyspace.Reader
	now   int64 // Unix milliseconds
	db    int   // changed under lock

	server    *Server
	id        int64
	socket    *socket
	transport transport  // the courier writes to it too, under lock, while asleep is set and killed is not
	work      *workspace // nil while the client is idle
	pipeline  pipeline

	parser    resp.Parser
	in        []byte // input that has not run. During a turn it lies in the workspace, unless ownsInput is set.
	ownsInput bool

	transfer     transfer                   // under the lock of the server's transfers
	needs        int                        // bytes of transfer that the next request waits for
	pinned       int                        // bytes that the current reply is written from
	transferring bool                       // transfer may be in use
	admitted     bool                       // the next request has waited for its memory
	repeatable   bool                       // the current command only reads, and none of its reply has left
	affords      func(outputBytes int) bool // for a detached connection: whether it may gather so much
	hasTurn      bool

	transaction transaction
	tracking    tracking
	export      *export

	touched       byte // see parseBatch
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
	parked      atomic.Bool // no goroutine runs the connection, or is due to
	killed      atomic.Bool
	roused      atomic.Pointer[chan struct{}] // is told of an interrupt while a command waits for memory
	heldBytes   atomic.Int64                  // charged to the server's buffer budget
	lastActive  atomic.Int64                  // the server's uptime
	lastCommand atomic.Pointer[command]
}

// profile is what a client has said about itself.
type profile struct {
	name, libraryName, libraryVersion string
	connected                         time.Duration // the server's uptime
}

func newConn(s *Server, tcp *net.TCPConn) (*conn, error) {
	raw, err := tcp.SyscallConn()
	if err != nil {
		return nil, errors.Join(err, tcp.Close())
	}
	c := &conn{
		server: s, feeds: s.engine.Feeds.Present(), cache: s.engine.Cache.Reader(),
		id: s.stats.connections.Add(1), authenticated: s.config.Password == "",
		profile: profile{connected: s.uptime()},
	}
	c.lastActive.Store(int64(c.profile.connected))
	c.socket = &socket{TCPConn: tcp, raw: raw, owner: c}
	return c, nil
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

// start has an admitted connection served. It waits only for a TLS handshake.
func (c *conn) start() {
	if c.opened() {
		c.parked.Store(true)
		c.wake()
	}
}

// turnAway tells a new client why it is not served.
func (c *conn) turnAway(why error) {
	if c.opened() {
		c.server.stats.rejected.Add(1)
		c.fail(why)
		if _, err := c.transport.Write(c.out); err == nil {
			c.socket.linger()
		}
		c.close()
	}
}

// opened chooses the transport, or else closes the connection.
func (c *conn) opened() bool {
	err := c.open()
	if err != nil {
		c.server.logger.Debug().Err(err).Stringer("client", c.socket.RemoteAddr()).Msg("cannot open a connection")
		c.close()
	}
	return err == nil
}

// run serves the connection until it parks or ends. It starts with a turn.
func (c *conn) run() {
	c.server.goroutines.Add(1)
	defer c.server.goroutines.Add(-1)
	c.asleep.Store(false)
	for c.attend() {
		if c.needs == 0 {
			if err := c.transport.receive(c); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
				c.close()
				return
			}
		}
		if !c.closing && (c.needs > 0 || c.server.shouldPark()) {
			c.park()
			return
		}
	}
	if !c.killed.Load() {
		c.release()
		c.socket.linger()
	}
	c.close()
}

func (c *conn) open() (err error) {
	if c.server.config.TLS == nil {
		c.transport, err = plainTransport(c.socket)
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), handshakeTimeout)
	defer cancel()
	secure := tls.Server(c.socket, c.server.config.TLS)
	c.transport = &stream{Conn: secure, socket: c.socket}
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
	if roused := c.roused.Load(); roused != nil {
		select {
		case *roused <- struct{}{}:
		default:
		}
	}
	c.wake()
}

// kill drops the client and whatever it has not been sent. Any goroutine may call it.
func (c *conn) kill() {
	c.killed.Store(true)
	_ = c.socket.SetWriteDeadline(longAgo) // fails only on a closed socket
	c.interrupt()
}

// drop kills a client for holding too much, or for too long. Any goroutine may call it.
func (c *conn) drop(why string) {
	if !c.killed.Swap(true) {
		c.server.stats.dropped.Add(1)
		c.server.logger.Warn().Stringer("client", c.socket.RemoteAddr()).Msg(why)
	}
	c.kill()
}

// attend does what interrupt was called for, and reports whether to go on. It keeps the turn.
// The deadline is cleared before the flag, and the flag before the work, so no call is missed.
func (c *conn) attend() bool {
	if c.closing || c.socket.SetReadDeadline(time.Time{}) != nil {
		return false
	}
	c.attention.Store(false)
	c.acquire()
	c.deliverPushes()
	c.flush()
	if c.needs > 0 && c.server.transfers.granted(c) {
		c.needs, c.admitted = 0, true
		c.serveInput()
		c.release()
	}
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
	c.in, c.out, c.needs = nil, c.out[:0], 0
	c.release()
	c.server.transfers.finish(c)
	c.server.forget(c)
	c.hold(-int(c.heldBytes.Load()))
	_ = c.socket.Close() // the client is gone either way
	c.server.running.Done()
}
