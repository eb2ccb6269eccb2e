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

	"feedline/engine/refusal"
	"feedline/server/acl"
	"feedline/server/command"
	"feedline/server/pubsub"
	"feedline/server/resp"
	"feedline/server/transfers"
)

// handshakeTimeout frees the place of a client that never completes TLS.
const handshakeTimeout = 10 * time.Second

const errProtected = refusal.Error("DENIED Feedline is in protected mode: it has no password, so it serves " +
	"loopback clients only. Restart it with --requirepass (or FEEDLINE_REQUIREPASS) and have clients send AUTH, " +
	"or require client certificates with --tls-ca-cert-file.")

// Conn is one client. The goroutine that runs it alone uses it, except where a field or method says otherwise.
type Conn struct {
	command.Call // what handlers are given
	// Export is the dump that the client is reading, if any.
	Export interface{ Close() }

	server     *Server
	socket     *socket
	transport  transport  // a push sender writes to it too, under lock, while asleep is set and killed is not
	work       *workspace // nil while the client is idle
	pipeline   pipeline
	subscriber *pubsub.Subscriber
	connected  time.Duration // the server's uptime

	parser    resp.Parser
	in        []byte // input that has not run. During a turn it lies in the workspace, unless ownsInput is set.
	ownsInput bool

	transfer     transfers.Transfer
	transferring bool // transfer may be in use
	admitted     bool // the next request has waited for its memory
	repeatable   bool // the current command only reads, and none of its reply has left
	hasTurn      bool

	authenticated bool
	user          atomic.Pointer[acl.User] // Call.User, for other goroutines too
	muting        muting
	replyStart    int           // where the current reply begins in out, or replySent
	clock         time.Duration // the server's uptime when the current command began

	// lock guards pushes, and changes to profile, which other goroutines read.
	lock    sync.Mutex
	pushes  pushQueue
	profile Profile

	interrupted atomic.Bool // another goroutine has left something to do
	pushed      atomic.Bool // pushes are queued
	asleep      atomic.Bool // the goroutine has sent all its output and waits for input
	parked      atomic.Bool // no goroutine runs the connection, or is due to
	killed      atomic.Bool
	wakeup      atomic.Pointer[chan struct{}] // is told of an interrupt while a command waits for memory
	heldBytes   atomic.Int64                  // charged to the server's buffer budget
	lastActive  atomic.Int64                  // the server's uptime
	lastCommand atomic.Pointer[command.Command]
	blocked     atomic.Pointer[blocked]
}

func newConn(s *Server, tcp *net.TCPConn) (*Conn, error) {
	raw, err := tcp.SyscallConn()
	if err != nil {
		return nil, errors.Join(err, tcp.Close())
	}
	c := &Conn{Call: s.NewCall(), server: s, connected: s.Uptime()}
	c.actAsDefault()
	c.ID, c.Client, c.Output, c.transfer.Client = s.Counters.Connections.Add(1), c, c, c
	c.subscriber = s.Hub.NewSubscriber(c.ID, c)
	c.lastActive.Store(int64(c.connected))
	c.socket = &socket{TCPConn: tcp, raw: raw, owner: c}
	return c, nil
}

// start has an admitted connection served. It waits only for a TLS handshake.
func (c *Conn) start() {
	if c.opened() {
		c.parked.Store(true)
		c.wake()
	}
}

// refuseClient tells a new client why it is not served.
func (c *Conn) refuseClient(why error) {
	if c.opened() {
		c.server.Counters.Rejected.Add(1)
		c.Fail(why)
		if _, err := c.transport.Write(c.Out); err == nil {
			c.socket.linger()
		}
		c.close()
	}
}

// opened chooses the transport, or else closes the connection.
func (c *Conn) opened() bool {
	err := c.open()
	if err != nil {
		c.Logger.Debug().Err(err).Stringer("client", c.socket.RemoteAddr()).Msg("cannot open a connection")
		c.close()
	}
	return err == nil
}

// run serves the connection until it parks or ends. It starts with a turn.
func (c *Conn) run() {
	c.server.goroutines.Add(1)
	defer c.server.goroutines.Add(-1)
	c.asleep.Store(false)
	for c.serveInterrupts() {
		if c.Needs == 0 {
			if err := c.transport.receive(c); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
				c.close()
				return
			}
		}
		if !c.Closing && (c.Needs > 0 || c.server.shouldPark()) {
			c.park()
			return
		}
	}
	if c.endWait(); !c.killed.Load() {
		c.release()
		c.socket.linger()
	}
	c.close()
}

func (c *Conn) open() (err error) {
	if c.server.Config.TLS == nil {
		c.transport, err = plainTransport(c.socket)
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), handshakeTimeout)
	defer cancel()
	secure := tls.Server(c.socket, c.server.Config.TLS)
	c.transport = &stream{Conn: secure, socket: c.socket}
	return secure.HandshakeContext(ctx)
}

// Trusts is false for a remote client that nothing would ask for credentials.
func (s *Server) Trusts(client net.IP) bool {
	config := &s.Config
	return !s.Users.Default.Open() || client.IsLoopback() ||
		config.TLS != nil && config.TLS.ClientAuth == tls.RequireAndVerifyClientCert
}

// longAgo is a deadline that ends a wait at once.
var longAgo = time.Unix(1, 0)

// Interrupt has the connection's goroutine call serveInterrupts. Any goroutine may call it.
func (c *Conn) Interrupt() {
	if !c.interrupted.Swap(true) {
		_ = c.socket.SetReadDeadline(longAgo) // fails only on a closed socket
	}
	if wakeup := c.wakeup.Load(); wakeup != nil {
		select {
		case *wakeup <- struct{}{}:
		default:
		}
	}
	c.wake()
}

// Kill drops the client and whatever it has not been sent. Any goroutine may call it.
func (c *Conn) Kill() {
	c.killed.Store(true)
	_ = c.socket.SetWriteDeadline(longAgo) // fails only on a closed socket
	c.Interrupt()
}

// Drop kills a client for holding too much, or for too long. Any goroutine may call it.
func (c *Conn) Drop(why string) {
	if !c.killed.Swap(true) {
		c.server.Counters.Dropped.Add(1)
		c.Logger.Warn().Stringer("client", c.socket.RemoteAddr()).Msg(why)
	}
	c.Kill()
}

// serveInterrupts does what Interrupt was called for, and reports whether to go on. It keeps the turn.
// The deadline is cleared before the flag, and the flag before the work, so no call is missed.
func (c *Conn) serveInterrupts() bool {
	if c.Closing || c.socket.SetReadDeadline(time.Time{}) != nil {
		return false
	}
	c.interrupted.Store(false)
	c.acquire()
	c.WritePushes()
	c.flush()
	if c.Needs > 0 && c.server.transfers.Granted(&c.transfer) {
		c.Needs, c.admitted = 0, true
		c.serveInput()
		c.release()
	}
	if b := c.blocked.Load(); b != nil {
		c.resume(b)
	}
	return !c.Closing && !c.server.draining.Load()
}

// hangUp makes err the last reply.
func (c *Conn) hangUp(err error) {
	c.refuse(err)
	c.Closing = true
}

func (c *Conn) close() {
	c.killed.Store(true)
	c.endWait()
	c.subscriber.Reset()
	c.EndExport()
	c.discardPushes()
	c.in, c.Out, c.Needs = nil, c.Out[:0], 0
	c.release()
	c.server.transfers.Finish(&c.transfer)
	c.server.forget(c)
	c.Hold(-int(c.heldBytes.Load()))
	_ = c.socket.Close() // the client is gone either way
	c.server.running.Done()
}

func (c *Conn) discardPushes() {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.emptyPushesLocked()
}
