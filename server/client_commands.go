package server

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"feedline/engine/refusal"
)

func init() {
	register("connection", []command{
		{
			name: "CLIENT ID", arity: 2, read: clientID,
			summary: "Replies with the connection's id.", cost: "O(1)",
		},
		{
			name: "CLIENT SETNAME", syntax: "name", arity: 3, read: clientSetName,
			summary: "Names the connection.", cost: "O(1)",
		},
		{
			name: "CLIENT GETNAME", arity: 2, read: clientGetName,
			summary: "Replies with the connection's name, or nil.", cost: "O(1)",
		},
		{
			name: "CLIENT SETINFO", syntax: "<LIB-NAME name | LIB-VER version>", arity: 4, read: clientSetInfo,
			summary: "Records the client library's name or version.", cost: "O(1)",
		},
		{
			name: "CLIENT INFO", arity: 2, read: clientInfo,
			summary: "Describes this connection.", cost: "O(1)",
		},
		{
			name: "CLIENT LIST", syntax: "[TYPE type | ID id [id ...]]", arity: -2, flags: flagAdmin, read: clientList,
			summary: "Describes the connections. A type is `normal` or `pubsub`.", cost: "O(clients)",
		},
		{
			name: "CLIENT KILL", arity: -3, flags: flagAdmin, read: clientKill,
			syntax:  "<address | [ID id] [ADDR address] [LADDR address] [TYPE type] [USER username] [SKIPME yes-or-no]>",
			summary: "Closes the connections that pass every filter.", cost: "O(clients)",
		},
	})
}

func clientID(c *conn, _ [][]byte) error {
	c.integer(c.id)
	return nil
}

func clientSetName(c *conn, args [][]byte) error {
	return c.setLabel("Client names", &c.profile.name, args[2])
}

func clientGetName(c *conn, _ [][]byte) error {
	if c.profile.name == "" {
		c.null()
	} else {
		c.bulkString(c.profile.name)
	}
	return nil
}

func clientSetInfo(c *conn, args [][]byte) error {
	switch {
	case isWord(args[2], "LIB-NAME"):
		return c.setLabel("lib-name", &c.profile.libraryName, args[3])
	case isWord(args[2], "LIB-VER"):
		return c.setLabel("lib-ver", &c.profile.libraryVersion, args[3])
	}
	return refusal.Errorf("ERR Unrecognized option '%s'", excerpt(args[2]))
}

func (c *conn) setLabel(what string, field *string, label []byte) error {
	if err := checkLabel(what, label); err != nil {
		return err
	}
	c.change(func() { *field = string(label) })
	c.ok()
	return nil
}

func clientInfo(c *conn, _ [][]byte) error {
	c.verbatim(c.describe(nil))
	return nil
}

// describe appends the connection's line of CLIENT LIST. Any goroutine may call it.
func (c *conn) describe(text []byte) []byte {
	now, last, flags := c.server.uptime(), "NULL", "N"
	if cmd := c.lastCommand.Load(); cmd != nil {
		last = cmd.label
	}
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.subscribed.total > 0 {
		flags = "P"
	}
	return fmt.Appendf(text, "id=%d addr=%s laddr=%s name=%s age=%d idle=%d flags=%s db=%d sub=%d psub=%d "+
		"omem=%d tot-mem=%d cmd=%s user=default resp=%d lib-name=%s lib-ver=%s\n",
		c.id, c.socket.RemoteAddr(), c.socket.LocalAddr(), c.profile.name,
		(now-c.profile.connected)/time.Second, (now-time.Duration(c.lastActive.Load()))/time.Second, flags, c.db,
		len(c.subscribed.topics[channelTopic]), len(c.subscribed.topics[patternTopic]),
		len(c.pushes.out), c.heldBytes.Load(), last, c.protocol(), c.profile.libraryName, c.profile.libraryVersion)
}

func (c *conn) isSubscriber() bool {
	c.lock.Lock()
	defer c.lock.Unlock()
	return c.subscribed.total > 0
}

// clientFilter chooses connections.
type clientFilter func(*conn) bool

func (s *Server) clientsPassing(filters ...clientFilter) []*conn {
	return slices.DeleteFunc(s.clients(), func(c *conn) bool {
		return c.killed.Load() || slices.ContainsFunc(filters, func(passes clientFilter) bool { return !passes(c) })
	})
}

func filterByType(name []byte) (clientFilter, error) {
	switch strings.ToLower(string(name)) {
	case "normal":
		return func(c *conn) bool { return !c.isSubscriber() }, nil
	case "pubsub":
		return (*conn).isSubscriber, nil
	case "master", "replica", "slave":
		return func(*conn) bool { return false }, nil
	}
	return nil, refusal.Errorf("ERR Unknown client type '%s'", excerpt(name))
}

func filterByID(args ...[]byte) (clientFilter, error) {
	ids := map[int64]bool{}
	for _, arg := range args {
		id, err := parseInteger(arg)
		if err != nil || id < 1 {
			return nil, refusal.Error("ERR client-id should be greater than 0")
		}
		ids[id] = true
	}
	return func(c *conn) bool { return ids[c.id] }, nil
}

func filterByAddress(address []byte) clientFilter {
	return func(c *conn) bool { return c.socket.RemoteAddr().String() == string(address) }
}

func anyClient(*conn) bool { return true }

func clientList(c *conn, args [][]byte) (err error) {
	filter := anyClient
	switch {
	case len(args) == 4 && isWord(args[2], "TYPE"):
		filter, err = filterByType(args[3])
	case len(args) >= 4 && isWord(args[2], "ID"):
		filter, err = filterByID(args[3:]...)
	case len(args) > 2:
		err = errSyntax
	}
	if err != nil {
		return err
	}
	var text []byte
	for _, client := range c.server.clientsPassing(filter) {
		text = client.describe(text)
	}
	c.verbatim(text)
	return nil
}

func clientKill(c *conn, args [][]byte) error {
	if len(args) == 3 {
		if c.killClients(filterByAddress(args[2])) == 0 {
			return refusal.Error("ERR No such client")
		}
		c.ok()
		return nil
	}
	if len(args)%2 != 0 {
		return errSyntax
	}
	// A later filter replaces an earlier one of its kind.
	filters := map[string]clientFilter{"skipme": c.isOther}
	for pair := range slices.Chunk(args[2:], 2) {
		kind := strings.ToLower(string(pair[0]))
		filter, err := c.parseKillFilter(kind, pair[1])
		if err != nil {
			return err
		}
		filters[kind] = filter
	}
	c.integer(c.killClients(slices.Collect(maps.Values(filters))...))
	return nil
}

func (c *conn) isOther(other *conn) bool { return other.id != c.id }

func (c *conn) parseKillFilter(kind string, value []byte) (clientFilter, error) {
	switch {
	case kind == "id":
		return filterByID(value)
	case kind == "type":
		return filterByType(value)
	case kind == "addr":
		return filterByAddress(value), nil
	case kind == "laddr":
		return func(c *conn) bool { return c.socket.LocalAddr().String() == string(value) }, nil
	case kind == "user" && string(value) != "default":
		return nil, refusal.Errorf("ERR No such user '%s'", excerpt(value))
	case kind == "user", kind == "skipme" && isWord(value, "no"):
		return anyClient, nil
	case kind == "skipme" && isWord(value, "yes"):
		return c.isOther, nil
	}
	return nil, errSyntax
}

// killClients lets c itself reply first.
func (c *conn) killClients(filters ...clientFilter) int64 {
	victims := c.server.clientsPassing(filters...)
	for _, victim := range victims {
		if victim == c {
			c.closing = true
		} else {
			victim.kill()
		}
	}
	return int64(len(victims))
}
