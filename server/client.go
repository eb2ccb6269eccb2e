package server

import (
	"fmt"
	"net"
	"time"

	"feedline/server/command"
	"feedline/server/pubsub"
	"feedline/server/resp"
)

// Profile is what a client has said about itself, and what it has chosen.
type Profile struct {
	Name, LibraryName, LibraryVersion string
	RESP3                             bool
	db                                int // a copy of the call's, for other goroutines
}

// ConnOf returns the connection behind a call whose command has NeedsClient.
func ConnOf(c *command.Call) *Conn { return c.Client.(*Conn) }

// Profile returns a copy.
func (c *Conn) Profile() Profile { return c.profile }

// SetProfile replaces it.
func (c *Conn) SetProfile(p Profile) {
	c.lock.Lock()
	defer c.lock.Unlock()
	p.db = c.DB
	c.profile, c.RESP3 = p, p.RESP3
}

// OnlySubscribes is true when replies could not be told from messages.
func (c *Conn) OnlySubscribes() bool { return !c.RESP3 && c.subscriber.Subscribed() }

// Reset makes the connection as it was when new.
func (c *Conn) Reset() {
	c.subscriber.Reset()
	if c.muting.on {
		c.Unmute()
	}
	c.EndTransaction()
	c.WritePushes()
	c.DB = 0
	c.actAsDefault()
	c.SetProfile(Profile{LibraryName: c.profile.LibraryName, LibraryVersion: c.profile.LibraryVersion})
}

// EndExport closes Export, if there is one.
func (c *Conn) EndExport() {
	if c.Export != nil {
		c.Export.Close()
		c.Export = nil
	}
}

// Subscriber is what the client listens to. Any goroutine may call it, and the methods below.
func (c *Conn) Subscriber() *pubsub.Subscriber { return c.subscriber }

// Killed reports whether the connection is closed or about to be.
func (c *Conn) Killed() bool { return c.killed.Load() }

// RemoteAddr is the client's address.
func (c *Conn) RemoteAddr() net.Addr { return c.socket.RemoteAddr() }

// LocalAddr is the address that it connected to.
func (c *Conn) LocalAddr() net.Addr { return c.socket.LocalAddr() }

// Describe appends the connection's line of CLIENT LIST.
func (c *Conn) Describe(text []byte) []byte {
	now, last, flags := c.server.Uptime(), "NULL", "N"
	if cmd := c.lastCommand.Load(); cmd != nil {
		last = cmd.Label
	}
	channels, patterns := c.subscriber.Counts()
	if channels+patterns > 0 {
		flags = "P"
	} else if c.Blocked() {
		flags = "b"
	}
	c.lock.Lock()
	defer c.lock.Unlock()
	p, protocol := c.profile, resp.Writer{RESP3: c.profile.RESP3}
	return fmt.Appendf(text, "id=%d addr=%s laddr=%s name=%s age=%d idle=%d flags=%s db=%d sub=%d psub=%d "+
		"omem=%d tot-mem=%d cmd=%s user=%s resp=%d lib-name=%s lib-ver=%s\n",
		c.ID, c.RemoteAddr(), c.LocalAddr(), p.Name,
		(now-c.connected)/time.Second, (now-time.Duration(c.lastActive.Load()))/time.Second, flags, p.db, channels, patterns,
		len(c.pushes.Out), c.heldBytes.Load(), last, c.user.Load().Name(), protocol.Protocol(), p.LibraryName, p.LibraryVersion)
}
