// Package server accepts connections, runs their pipelines through a table of commands,
// and bounds the memory that they take. It knows no command by name.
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
// a turn holds a workspace (package turns), what waits on a client's speed is budgeted
// (package transfers), and idle connections give up their goroutines (parking.go).
//
// Locks nest in the order pubsub's or blocking's, Conn.lock, the transfers' lock, and then one of Server.lock,
// the turns' lock and pushSenders.lock. A method whose name ends in Locked needs its receiver's.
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
	"feedline/server/acl"
	"feedline/server/blocking"
	"feedline/server/command"
	"feedline/server/poller"
	"feedline/server/pubsub"
	"feedline/server/resp"
	"feedline/server/stats"
	"feedline/server/transfers"
	"feedline/server/turns"
)

// drainTimeout is how long a shutdown waits for clients to take their replies.
const drainTimeout = 5 * time.Second

// Config is what a server is given at start.
type Config struct {
	Engine *engine.Engine
	Logger zerolog.Logger
	// Password is the default user's, and ACLFile defines users. While the default user
	// needs no password, only loopback clients and those with a verified certificate are served.
	Password, ACLFile string
	// TLS, if not nil, is required of every client.
	TLS        *tls.Config
	MaxClients int
	// WriteTimeout is how long a client may take none of its replies before it is dropped.
	WriteTimeout time.Duration
}

// Server serves one listener.
type Server struct {
	command.Env
	Config   Config
	Hub      *pubsub.Hub
	Users    acl.Users
	Slowlog  *stats.Slowlog
	Counters *stats.Counters // set by Start
	Started  time.Time

	listener     *net.TCPListener
	buffers      bufferBudget
	turns        turns.Semaphore
	transfers    transfers.Budget
	pushSenders  pushSenders
	waiters      blocking.Lines
	workspaces   sync.Pool
	clientLimits resp.Limits
	largeBuffers chan []byte // see SendLarge

	poller                     *poller.Poller // nil where connections cannot park
	polling                    sync.WaitGroup
	goroutines, goroutineLimit atomic.Int64 // of connections

	lock     sync.Mutex // guards conns
	conns    map[int64]*Conn
	draining atomic.Bool
	running  sync.WaitGroup
}

// New prepares a server, which takes over the listener. It serves after Start.
func New(listener *net.TCPListener, config Config) *Server {
	s := &Server{Config: config, Slowlog: stats.NewSlowlog(), Started: time.Now(), listener: listener, conns: map[int64]*Conn{}}
	s.Engine, s.Logger, s.Hub = config.Engine, config.Logger, pubsub.NewHub(config.Engine, s.subscriber)
	s.Engine.Cache.Observe(s.waiters.Changed)
	s.Users.File, s.Users.Password = config.ACLFile, config.Password
	s.clientLimits = resp.Limits{
		Bytes: command.MaxRequestBytes, Arguments: maxRequestArguments,
		Admit: func(request resp.Outline) bool { return s.CheckOutline(request) == nil },
	}
	s.transfers.SetTimeout(transfers.LongestTimeout)
	s.largeBuffers = make(chan []byte, min(processors, maxLargeBuffers))
	for range cap(s.largeBuffers) {
		s.largeBuffers <- nil
	}
	s.SetBufferBytes(defaultShareBytes)
	s.workspaces.New = func() any { return &workspace{in: make([]byte, 0, firstInputBytes), stats: s.Counters.NextShard()} }
	return s
}

// Start accepts clients in the background, and runs their requests by the table.
func (s *Server) Start(table *command.Table) {
	s.Table, s.Counters = table, stats.New(table)
	if s.Config.TLS == nil { // TLS buffers input where no poller sees it
		if p, err := poller.New(); err == nil {
			s.poller = p
			s.polling.Go(func() { p.Run(s.wakeForInput) })
		} else if !errors.Is(err, errors.ErrUnsupported) {
			s.Logger.Warn().Err(err).Msg("cannot park idle connections, so fewer will fit in maxmemory")
		}
	}
	s.running.Go(s.accept)
}

// Close stops accepting, lets each client finish the commands already read from
// it, and returns when no command is running.
func (s *Server) Close() {
	s.stop((*Conn).Interrupt)
	timer := time.AfterFunc(drainTimeout, s.Abort)
	defer timer.Stop()
	s.running.Wait()
	if s.poller != nil {
		s.poller.Close()
		s.polling.Wait()
	}
}

// Abort drops every client without waiting. No write that becomes durable
// after it returns is acknowledged. Close must still be called.
func (s *Server) Abort() { s.stop((*Conn).Kill) }

func (s *Server) stop(tell func(*Conn)) {
	s.draining.Store(true)
	_ = s.listener.Close() // fails only when it is closed already
	for _, c := range s.Clients() {
		tell(c)
	}
}

// Draining reports whether Close or Abort has begun.
func (s *Server) Draining() bool { return s.draining.Load() }

// client returns nil for a connection that has closed.
func (s *Server) client(id int64) *Conn {
	s.lock.Lock()
	defer s.lock.Unlock()
	return s.conns[id]
}

func (s *Server) subscriber(id int64) *pubsub.Subscriber {
	if c := s.client(id); c != nil {
		return c.subscriber
	}
	return nil
}

// Clients returns the open connections, oldest first.
func (s *Server) Clients() []*Conn {
	s.lock.Lock()
	conns := slices.Collect(maps.Values(s.conns))
	s.lock.Unlock()
	slices.SortFunc(conns, func(a, b *Conn) int { return cmp.Compare(a.ID, b.ID) })
	return conns
}

// Uptime is the monotonic clock that commands are timed by.
func (s *Server) Uptime() time.Duration { return time.Since(s.Started) }

// Port is the one listened on.
func (s *Server) Port() int { return s.listener.Addr().(*net.TCPAddr).Port }
