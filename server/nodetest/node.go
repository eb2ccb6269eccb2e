// Package nodetest runs Feedline for tests: in this process on a file system
// that can lose power, or as the real program. Everything that it starts stops
// when the test ends.
package nodetest

import (
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"feedline/engine/feed"
	"feedline/persist/crashfs"
	"feedline/server/node"
)

// Patience is how long a test waits for something that should happen at once, even on a loaded machine.
const Patience = 60 * time.Second

// Option changes how a node is started.
type Option = func(*node.Options)

// Node is a node in this process. Its port changes with each restart; clients from Client follow it.
type Node struct {
	*node.Node // nil while stopped
	Endpoint
	// Clock stands still until the test moves it. An Option can set Now to time.Now instead.
	Clock *Clock
	// Disk holds the data folder. PowerLoss replaces it.
	Disk *crashfs.FS

	options []Option
}

// Start runs a node on an empty in-memory disk. An Option may wrap Options.FS, to inject faults.
func Start(t testing.TB, options ...Option) *Node {
	t.Helper()
	n := &Node{Endpoint: Endpoint{t: t}, Clock: NewClock(), Disk: crashfs.New()}
	t.Cleanup(n.Stop)
	n.Restart(options...)
	return n
}

// Addr is the node's present address.
func (n *Node) Addr() string { return n.Endpoint.Addr() }

// Stop shuts the node down cleanly, if it is running.
func (n *Node) Stop() {
	n.t.Helper()
	if running := n.Node; running != nil {
		n.Node = nil
		require.NoError(n.t, running.Close())
	}
}

// Restart stops the node and starts it on the same disk, with these options after its earlier ones.
func (n *Node) Restart(options ...Option) {
	n.t.Helper()
	n.Stop()
	n.options = append(n.options, options...)
	o := node.Options{
		Bind: "127.0.0.1", Port: FreePort(n.t), Dir: "data", FS: n.Disk, MaxMemory: 256 << 20,
		Feeds:      feed.Config{InboxSize: 512, QueueThreshold: 500, CelebrityThreshold: 5000, ActiveWindow: 168 * time.Hour},
		MaxClients: 20_000, WriteTimeout: Patience,
		Now: n.Clock.Now, Version: "test",
		Logger: zerolog.New(zerolog.NewTestWriter(n.t)).Level(zerolog.WarnLevel),
	}
	for _, option := range n.options {
		option(&o)
	}
	started, err := node.Start(o)
	require.NoError(n.t, err)
	n.Node = started
	n.setAddr(started.Addr())
}

// PowerLoss drops the clients and restarts the node on exactly what had been synced.
func (n *Node) PowerLoss() {
	n.t.Helper()
	n.PowerLossKeeping(0, nil)
}

// PowerLossKeeping is PowerLoss where each unsynced block survives with the given chance.
func (n *Node) PowerLossKeeping(percent int, random *rand.Rand) {
	n.t.Helper()
	n.Server.Abort()
	if n.Archive != nil { // or it would go on changing the bucket after the loss
		n.Archive.Close()
	}
	n.Disk = n.Disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: percent, RNG: random})
	n.Restart() // the old node shuts down onto the old disk
}

// Endpoint makes clients for a server.
type Endpoint struct {
	t       testing.TB
	address atomic.Pointer[string]
}

// Addr is the server's host and port.
func (e *Endpoint) Addr() string { return *e.address.Load() }

// Cleanup has a function called at the end of the test.
func (e *Endpoint) Cleanup(f func()) { e.t.Cleanup(f) }

func (e *Endpoint) setAddr(address string) { e.address.Store(&address) }

// Dial opens a raw connection, which speaks RESP2 until it sends HELLO 3.
func (e *Endpoint) Dial() *Conn {
	e.t.Helper()
	return Dial(e.t, e.Addr())
}

// Clock is a time that a test sets.
type Clock struct{ unixNano atomic.Int64 }

// NewClock starts at the beginning of 2026.
func NewClock() *Clock {
	c := &Clock{}
	c.Set(time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC))
	return c
}

// Now is the time that was last set.
func (c *Clock) Now() time.Time { return time.Unix(0, c.unixNano.Load()) }

// Set moves the clock to a time.
func (c *Clock) Set(now time.Time) { c.unixNano.Store(now.UnixNano()) }

// Advance moves the clock on, or back.
func (c *Clock) Advance(by time.Duration) { c.unixNano.Add(int64(by)) }
