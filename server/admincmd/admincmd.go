// Package admincmd has the handlers that manage a connection, the node or the cluster:
// HELLO, CLIENT, CONFIG, INFO, SAVE, FEXPORT, CLUSTER and the like.
//
// A handler reaches a connection only through server.Conn's methods, and its row then
// has command.NeedsClient. No reply or log line shows the password.
package admincmd

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"feedline/server"
	"feedline/server/command"
	"feedline/server/stats"
)

// redisVersion is the release whose replies are matched. Clients choose features by it.
const redisVersion = "7.4.0"

// Config is what the commands manage.
type Config struct {
	Server  *server.Server
	Backups Backups
	Version string
	// Settings are offered by CONFIG, beside the server's own.
	Settings []Setting
	// Sections join those of INFO.
	Sections []stats.Section
	// Cluster is nil on a single node.
	Cluster Cluster
}

// Admin is the state of a node's administration.
type Admin struct {
	Config
	settings map[string]Setting // by name
	changing sync.Mutex         // orders CONFIG SETs
	exports  atomic.Int32       // running now

	saving, saveFailed atomic.Bool // one backup runs at a time
	saveFailures       atomic.Int64
	background         sync.WaitGroup
	stopping           context.Context
	stop               context.CancelFunc
}

// New must come before the server starts.
func New(config Config) *Admin {
	a := &Admin{Config: config, settings: map[string]Setting{}}
	a.stopping, a.stop = context.WithCancel(context.Background())
	for _, setting := range slices.Concat(a.ownSettings(), config.Settings) {
		a.settings[setting.Name] = setting
	}
	return a
}

// Commands returns the package's commands, and COMMAND.
func (a *Admin) Commands() []command.Command {
	return slices.Concat(a.clientCommands(), a.replyCommands(), a.connectionCommands(), a.backupCommands(), a.configCommands(),
		a.dumpCommands(), a.infoCommands(), command.Introspection(), a.Server.Slowlog.Commands(), a.clusterCommands())
}

// Interrupt ends a backup that waits for an object store, so that the server can close.
func (a *Admin) Interrupt() { a.stop() }

// Wait returns once no BGSAVE is running. The server must have closed.
func (a *Admin) Wait() { a.background.Wait() }

func okUnless(c *command.Call, err error) error {
	if err == nil {
		c.OK()
	}
	return err
}
