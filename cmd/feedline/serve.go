package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/rs/zerolog"

	"feedline/engine"
	"feedline/engine/feed"
	"feedline/engine/keyspace"
	"feedline/server/node"
	"feedline/server/pubsub"
)

// maxInboxSize keeps one reader's inbox well below the smallest memory budget.
const maxInboxSize = 65_536

type serveCommand struct {
	Bind        string        `default:"127.0.0.1" help:"Address to listen on. Remote clients need --requirepass or client certificates."`
	Port        uint16        `default:"6379" help:"Port for Redis clients; 0 takes any free one."`
	MetricsPort uint16        `placeholder:"PORT" help:"Also serve Prometheus /metrics and /healthz over HTTP on this port."`
	Pprof       bool          `help:"Also serve Go's profiles at /debug/pprof/ on the metrics port. They need no password."`
	ConsolePort uint16        `placeholder:"PORT" help:"Also serve the console, a read-only web page, on this port."`
	ConsoleHost []string      `placeholder:"NAME" help:"Names that the console answers to, beside localhost, IP addresses and those of the TLS certificate."`
	LogLevel    zerolog.Level `default:"info" help:"Least level that is logged: debug, info, warn or error."`

	Dir         string        `group:"Storage" default:"./data" help:"Data folder, made if it is missing."`
	Appendfsync string        `group:"Storage" default:"always" enum:"always,everysec" help:"Sync writes before each reply (always), or once a second (everysec)."`
	Retention   time.Duration `group:"Storage" placeholder:"DURATION" help:"Drop posts older than this, such as 365d. By default they are kept for good."`
	Maxmemory   *node.Size    `group:"Storage" placeholder:"SIZE" help:"Bound on the process's memory, such as 2gb. By default, half of the machine or container."`

	Archive archiveFlags `group:"Storage" embed:""`
	Backup  backupFlags  `group:"Backups" embed:"" prefix:"backup-"`

	CacheSize            node.Size             `group:"Cache keys" placeholder:"SIZE" help:"Bound on all cache keys, which may be far above --maxmemory, since memory only caches them. By default, --maxmemory."`
	MaxmemoryPolicy      keyspace.Policy       `group:"Cache keys" default:"noeviction" help:"At that bound: refuse writes to keys (noeviction), or evict (allkeys-lru, volatile-lru or volatile-ttl)."`
	NotifyKeyspaceEvents pubsub.KeyspaceEvents `group:"Cache keys" placeholder:"CLASSES" help:"Keyspace notifications to send, in Redis's letters, such as Ex."`

	InboxSize          int           `group:"Fan-out" default:"512" help:"Entries in an active reader's inbox. Deeper pages are pulled."`
	QueueThreshold     int           `group:"Fan-out" default:"500" help:"Active followers up to which a post is pushed before the reply."`
	CelebrityThreshold int           `group:"Fan-out" default:"5000" help:"Active followers from which posts are merged on read; 0 never pushes."`
	ActiveWindow       time.Duration `group:"Fan-out" default:"7d" help:"How long after a read a reader keeps an inbox."`

	Requirepass  string        `group:"Access" placeholder:"PASSWORD" help:"Password that clients must give. The variable keeps it out of the process list."`
	Aclfile      string        `group:"Access" placeholder:"FILE" help:"Users and what each may do, in the syntax of Redis's ACL files."`
	Maxclients   int           `group:"Access" default:"20000" help:"Most clients connected at once."`
	WriteTimeout time.Duration `group:"Access" default:"60s" help:"Drop a client that takes none of its waiting replies for this long."`
	TLS          tlsFlags      `group:"Access" embed:"" prefix:"tls-"`

	Cluster    clusterFlags `group:"Cluster" embed:""`
	SplitScans bool         `group:"Cluster" help:"Answer SCAN and DBSIZE for this node's share of the keys, for clients that add them up over all nodes."`
}

// Validate is called by kong after parsing.
func (s *serveCommand) Validate() error {
	switch {
	case s.Pprof && s.MetricsPort == 0:
		return errors.New("--pprof needs --metrics-port")
	case len(s.ConsoleHost) > 0 && s.ConsolePort == 0:
		return errors.New("--console-host needs --console-port")
	case s.InboxSize < 1 || s.InboxSize > maxInboxSize:
		return fmt.Errorf("--inbox-size must be 1 to %d", maxInboxSize)
	case s.QueueThreshold < 0 || s.CelebrityThreshold < 0:
		return errors.New("--queue-threshold and --celebrity-threshold must be 0 or more")
	case s.ActiveWindow <= 0:
		return errors.New("--active-window must be above 0")
	case s.Retention < 0:
		return errors.New("--retention must be 0 or more")
	case s.Maxclients < 1:
		return errors.New("--maxclients must be 1 or more")
	case s.Appendfsync != "always" && s.Cluster.Node != "":
		return errors.New("--appendfsync everysec is for a single node: a cluster syncs its log before every reply")
	case s.WriteTimeout <= 0:
		return errors.New("--write-timeout must be above 0")
	}
	return nil
}

func (s *serveCommand) Run() error {
	signalled, restoreSignals := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer restoreSignals()
	options, err := s.options()
	if err != nil {
		return err
	}
	n, err := node.Start(options)
	if err != nil {
		return err
	}
	logger := options.Logger
	logger.Info().Str("address", n.Addr()).Str("dir", s.Dir).Str("version", options.Version).
		Str("maxmemory", humanize.IBytes(uint64(options.MaxMemory))).Msg("ready")
	if url := n.ConsoleURL(); url != "" {
		logger.Info().Str("url", url).Msg("serving the console")
	}

	<-signalled.Done()
	restoreSignals() // a second signal ends the process at once
	logger.Info().Msg("shutting down")
	if err := n.Close(); err != nil {
		return err
	}
	logger.Info().Msg("stopped")
	return nil
}

func (s *serveCommand) options() (o node.Options, err error) {
	o = node.Options{
		Bind: s.Bind, Port: int(s.Port), MetricsPort: int(s.MetricsPort), Pprof: s.Pprof, Dir: s.Dir, OwnsProcess: true,
		SplitScans: s.SplitScans,
		Feeds: feed.Config{
			InboxSize: s.InboxSize, QueueThreshold: s.QueueThreshold, CelebrityThreshold: s.CelebrityThreshold,
			ActiveWindow: s.ActiveWindow, Retention: s.Retention,
		},
		Cache: keyspace.Config{Policy: s.MaxmemoryPolicy, Bytes: int64(s.CacheSize)}, KeyspaceEvents: s.NotifyKeyspaceEvents,
		Password: s.Requirepass, ACLFile: s.Aclfile, MaxClients: s.Maxclients, WriteTimeout: s.WriteTimeout,
		Now: time.Now, Logger: newLogger(s.LogLevel), Version: currentVersion(),
	}
	if s.ConsolePort != 0 {
		o.Console = &node.ConsoleOptions{Port: int(s.ConsolePort), Hosts: s.ConsoleHost}
	}
	if s.Appendfsync == "everysec" {
		o.Sync = engine.SyncEverySecond
	}
	if s.Maxmemory != nil {
		o.MaxMemory = int64(*s.Maxmemory)
	} else if o.MaxMemory, err = node.DefaultMaxMemory(); err != nil {
		return o, err
	}
	if err := s.Backup.apply(&o); err != nil {
		return o, err
	}
	if o.Archive, err = s.Archive.options(); err != nil {
		return o, err
	}
	if o.Cluster, err = s.Cluster.options(); err != nil {
		return o, err
	}
	o.TLS, err = s.TLS.config()
	return o, err
}
