// Package server speaks the Redis protocol, RESP2 and RESP3, over an engine.
//
// One goroutine owns each connection: it reads, runs commands and writes, so a
// read command takes no lock and allocates nothing. Others reach a connection
// only by queueing a push or setting a flag, and then interrupting its wait or,
// while it sleeps, sending the push for it.
//
// Consecutive writes of a pipeline go to the engine as one proposal. No byte
// leaves a connection until every write before it is durable.
//
// redcon is the codec, but not the loop: its reader has no size limits, panics
// on some lengths and allocates for each command.
package server

import (
	"cmp"
	"crypto/tls"
	"errors"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"feedline/engine"
	"feedline/engine/refusal"
)

const (
	// redisVersion is the release whose replies are matched. Clients choose features by it.
	redisVersion = "7.2.0"
	// drainTimeout is how long a shutdown waits for clients to take their replies.
	drainTimeout = 5 * time.Second
	// acceptPause keeps a lack of file descriptors from spinning a core.
	acceptPause = 50 * time.Millisecond
)

// Config is what a server is given at start.
type Config struct {
	Engine  *engine.Engine
	Backups Backups
	Logger  zerolog.Logger
	Version string
	// Password is asked of every client. Without one, only loopback clients
	// and those with a verified certificate are served.
	Password string
	// TLS, if not nil, is required of every client.
	TLS        *tls.Config
	MaxClients int
	// WriteTimeout is how long a client may take none of its replies before it is dropped.
	WriteTimeout time.Duration
	// Settings are offered by CONFIG, beside the server's own.
	Settings []Setting
	// Cluster is nil on a single node.
	Cluster Cluster
}

// Server serves one listener.
type Server struct {
	config   Config
	engine   *engine.Engine
	logger   zerolog.Logger
	listener *net.TCPListener
	started  time.Time

	stats      stats
	exports    atomic.Int32 // running now
	backup     backupState
	slowlog    slowlog
	tracker    tracker
	buffers    bufferBudget
	writeLimit atomic.Int64
	hub        hub
	couriers   couriers
	settings   settings
	workspaces sync.Pool

	lock     sync.Mutex // guards conns
	conns    map[int64]*conn
	draining atomic.Bool
	running  sync.WaitGroup
}

// New prepares a server, which takes over the listener. It serves after Start.
func New(listener *net.TCPListener, config Config) *Server {
	s := &Server{
		config: config, engine: config.Engine, logger: config.Logger,
		listener: listener, started: time.Now(), conns: map[int64]*conn{},
	}
	s.stats.init()
	s.slowlog.init()
	s.tracker.init(s.engine.Cache)
	s.settings.init(s.ownSettings(), config.Settings)
	s.workspaces.New = func() any { return newWorkspace(s.stats.nextShard()) }
	return s
}

// Start accepts clients in the background.
func (s *Server) Start() { s.running.Go(s.accept) }

// Close stops accepting, lets each client finish the commands already read from
// it, and returns when no command is running.
func (s *Server) Close() {
	s.stop((*conn).interrupt)
	timer := time.AfterFunc(drainTimeout, s.Abort)
	defer timer.Stop()
	s.running.Wait()
}

// Abort drops every client without waiting. No write that becomes durable
// after it returns is acknowledged. Close must still be called.
func (s *Server) Abort() { s.stop((*conn).kill) }

func (s *Server) stop(tell func(*conn)) {
	s.draining.Store(true)
	_ = s.listener.Close() // fails only when it is closed already
	for _, c := range s.clients() {
		tell(c)
	}
}

func (s *Server) accept() {
	for {
		tcp, err := s.listener.AcceptTCP()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			s.logger.Warn().Err(err).Msg("cannot accept a client")
			time.Sleep(acceptPause)
		default:
			c := newConn(s, tcp)
			s.running.Go(c.serve)
		}
	}
}

// admit lists a connection, unless the server is full or stopping.
func (s *Server) admit(c *conn) error {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.draining.Load() {
		return refusal.Error("ERR the server is shutting down")
	}
	if len(s.conns) >= s.config.MaxClients {
		return refusal.Error("ERR max number of clients reached")
	}
	s.conns[c.id] = c
	return nil
}

func (s *Server) forget(c *conn) {
	s.lock.Lock()
	defer s.lock.Unlock()
	delete(s.conns, c.id)
}

// clients returns the open connections, oldest first.
func (s *Server) clients() []*conn {
	s.lock.Lock()
	conns := slices.Collect(maps.Values(s.conns))
	s.lock.Unlock()
	slices.SortFunc(conns, func(a, b *conn) int { return cmp.Compare(a.id, b.id) })
	return conns
}

// uptime is the monotonic clock that commands are timed by.
func (s *Server) uptime() time.Duration { return time.Since(s.started) }

func (s *Server) port() int { return s.listener.Addr().(*net.TCPAddr).Port }
