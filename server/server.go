// Package server speaks the Redis protocol, RESP2 and RESP3, over an engine.
//
// One goroutine at a time owns each connection: it reads, runs commands and writes,
// so a read command takes no lock and allocates nothing. Others reach a connection
// only by queueing a push or setting a flag, and then interrupting its wait or,
// while it sleeps, sending the push for it.
//
// Consecutive writes of a pipeline go to the engine as one proposal. No byte
// leaves a connection until every write before it is durable.
//
// The clients' memory is bounded however many there are. Only a connection that has
// a turn holds a workspace (turns.go), what waits on a client's speed is budgeted
// (transfers.go), and idle connections give up their goroutines (parking.go).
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
	"feedline/server/resp"
)

const (
	// redisVersion is the release whose replies are matched. Clients choose features by it.
	redisVersion = "7.2.0"
	// drainTimeout is how long a shutdown waits for clients to take their replies.
	drainTimeout = 5 * time.Second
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
	turns      turns
	transfers  transfers
	writeLimit atomic.Int64
	hub        hub
	couriers   couriers
	settings   settings
	workspaces sync.Pool

	subscribedBytes atomic.Int64
	clientLimits    resp.Limits
	largeBuffers    chan []byte // see sendLarge

	poller                     *poller // nil where connections cannot park
	polling                    sync.WaitGroup
	goroutines, goroutineLimit atomic.Int64 // of connections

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
	s.clientLimits = s.newClientLimits()
	s.transfers.patience, s.transfers.fullPatience = longestPatience, longestPatience
	s.largeBuffers = make(chan []byte, min(processors, maxLargeBuffers))
	for range cap(s.largeBuffers) {
		s.largeBuffers <- nil
	}
	s.SetBufferBytes(defaultShareBytes)
	s.stats.init()
	s.slowlog.init()
	s.tracker.init(s.engine.Cache)
	s.settings.init(s.ownSettings(), config.Settings)
	s.workspaces.New = func() any { return newWorkspace(s.stats.nextShard()) }
	return s
}

// Start accepts clients in the background.
func (s *Server) Start() {
	if s.config.TLS == nil { // TLS buffers input where no poller sees it
		if poller, err := newPoller(); err == nil {
			s.poller = poller
			s.polling.Go(func() { poller.run(s.wakeForInput) })
		} else if !errors.Is(err, errors.ErrUnsupported) {
			s.logger.Warn().Err(err).Msg("cannot park idle connections, so fewer will fit in maxmemory")
		}
	}
	s.running.Go(s.accept)
}

// Close stops accepting, lets each client finish the commands already read from
// it, and returns when no command is running.
func (s *Server) Close() {
	s.stop((*conn).interrupt)
	timer := time.AfterFunc(drainTimeout, s.Abort)
	defer timer.Stop()
	s.running.Wait()
	if s.poller != nil {
		s.poller.close()
		s.polling.Wait()
	}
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
