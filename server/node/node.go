// Package node wires storage, the engine and the server into one running Feedline.
package node

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/rs/zerolog"

	"feedline/engine"
	"feedline/engine/archive"
	"feedline/engine/cluster"
	"feedline/engine/feed"
	"feedline/engine/keyspace"
	"feedline/engine/object"
	"feedline/persist"
	"feedline/server"
	"feedline/server/admincmd"
	"feedline/server/command"
	"feedline/server/pubsub"
)

// Options is everything that a node is given. The defaults are those of the serve command's flags.
type Options struct {
	Bind        string
	Port        int             // 0 takes any free port
	MetricsPort int             // 0 serves no metrics
	Pprof       bool            // serve profiles beside the metrics
	Console     *ConsoleOptions // nil serves no console

	Dir  string
	FS   vfs.FS // nil is the real file system
	Sync engine.SyncPolicy
	// SAVE keeps the newest BackupKeep backups in BackupDir, or else under Dir.
	BackupDir  string
	BackupKeep int
	// BackupStore, if set, takes the backups in BackupDir's place.
	BackupStore object.Store
	// BackupEvery is the time between scheduled backups, or 0 for none.
	BackupEvery time.Duration
	// Archive is nil if every body stays in Dir.
	Archive *archive.Options

	MaxMemory int64
	// OwnsProcess makes MaxMemory a bound on the whole process, whose Go collector the node then tunes.
	OwnsProcess bool

	Feeds feed.Config
	Cache keyspace.Config // without Bytes, keys are bounded by MaxMemory
	// KeyspaceEvents says which notifications are sent.
	KeyspaceEvents pubsub.KeyspaceEvents

	Cluster *ClusterOptions // nil for a single node
	// SplitScans has a member answer SCAN and DBSIZE for its share of the keys.
	SplitScans bool

	Password     string
	ACLFile      string
	TLS          *tls.Config
	MaxClients   int
	WriteTimeout time.Duration

	Now     func() time.Time
	Logger  zerolog.Logger
	Version string
	// Commands are served beside the built-in ones.
	Commands []command.Command
}

// Node is a running Feedline.
type Node struct {
	Store  *persist.Store
	Engine *engine.Engine
	Server *server.Server
	Admin  *admincmd.Admin
	// Archive is nil without one.
	Archive *archive.Archive

	member     *cluster.Node // nil for a single node
	options    Options
	backups    backups
	address    net.Addr
	http       httpPorts
	maxMemory  atomic.Int64
	cacheSize  atomic.Int64 // 0 follows maxMemory
	stopTuning context.CancelFunc
}

// Start returns once the node is serving.
func Start(options Options) (*Node, error) {
	if err := options.checkMaxMemory(options.MaxMemory); err != nil {
		return nil, err
	}
	// Listening comes first, so that a taken port leaves no data folder behind.
	listener, err := listen(options.Bind, options.Port)
	if err != nil {
		return nil, err
	}
	n := &Node{options: options, address: listener.Addr()}
	if n.http, err = listenForHTTP(options); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	if err := n.openEngine(); err != nil {
		return nil, errors.Join(err, listener.Close(), n.http.close(), n.closeStores())
	}
	n.Server = server.New(listener, server.Config{
		Engine: n.Engine, Logger: options.Logger, Password: options.Password, ACLFile: options.ACLFile, TLS: options.TLS,
		MaxClients: options.MaxClients, WriteTimeout: options.WriteTimeout,
	})
	table, err := n.loadCommands() // before the log, whose scripts run commands
	if err == nil {
		err = n.startLog()
	}
	if err != nil {
		return nil, errors.Join(err, listener.Close(), n.http.close(), n.closeStores())
	}
	n.setMaxMemory(options.MaxMemory)
	var tuning context.Context
	if tuning, n.stopTuning = context.WithCancel(context.Background()); options.OwnsProcess {
		go keepHeadroom(tuning)
		go n.lendToClients(tuning)
	}
	if n.member != nil && options.SplitScans {
		n.Server.ScanShare = n.scanShare
	}
	n.Server.Hub.SetKeyspaceEvents(options.KeyspaceEvents)
	n.startBackups()
	if n.Archive != nil {
		n.Archive.Start()
	}
	n.Server.Start(table)
	n.serveHTTP()
	return n, nil
}

func listen(host string, port int) (*net.TCPListener, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(port)))
	if err != nil {
		return nil, err
	}
	return listener.(*net.TCPListener), nil
}

func (n *Node) openEngine() (err error) {
	o := n.options
	shares := n.splitMemory(o.MaxMemory)
	n.limitCollector(shares)
	n.cacheSize.Store(o.Cache.Bytes)
	o.Cache.Bytes = cmp.Or(o.Cache.Bytes, o.MaxMemory)
	n.Store, err = persist.Open(persist.Options{Dir: o.Dir, FS: o.FS, Logger: o.Logger, MemoryBytes: shares.store})
	if err != nil {
		return err
	}
	store, err := n.openMember(shares.log)
	if err != nil {
		return err
	}
	n.Engine, err = engine.Open(store, engine.Config{
		Now: o.Now, Logger: o.Logger, MemoryBytes: shares.engine, Feeds: o.Feeds, Cache: o.Cache,
	})
	if err != nil {
		return err
	}
	return n.openArchive(shares.archive)
}

// Addr is the host and port that clients connect to.
func (n *Node) Addr() string { return n.address.String() }

// Close drains the clients, saves what makes the next start warm, and releases the data folder.
func (n *Node) Close() error {
	if n.member != nil {
		n.member.Withdraw()
	}
	n.stopTuning()
	n.stopBackups()
	n.Server.Close()
	n.Admin.Wait()
	if n.Archive != nil {
		n.Archive.Close()
	}
	n.Store.Interrupt()
	return errors.Join(n.http.close(), n.Engine.Close(), n.Store.Close())
}
