package admincmd

import (
	"maps"
	"slices"
	"strings"

	"feedline/engine/refusal"
	"feedline/server"
	"feedline/server/command"
)

func (a *Admin) clientCommands() []command.Command {
	return command.Group("connection", command.NeedsClient|command.KeepsCaching, []command.Command{{
		Name: "CLIENT ID", Arity: 2, Read: clientID,
		Summary: "Replies with the connection's id.", Cost: "O(1)",
	}, {
		Name: "CLIENT SETNAME", Syntax: "name", Arity: 3, Read: clientSetName,
		Summary: "Names the connection.", Cost: "O(1)",
	}, {
		Name: "CLIENT GETNAME", Arity: 2, Read: clientGetName,
		Summary: "Replies with the connection's name, or nil.", Cost: "O(1)",
	}, {
		Name: "CLIENT SETINFO", Syntax: "<LIB-NAME name | LIB-VER version>", Arity: 4, Read: clientSetInfo,
		Summary: "Records the client library's name or version.", Cost: "O(1)",
	}, {
		Name: "CLIENT INFO", Arity: 2, Read: clientInfo,
		Summary: "Describes this connection.", Cost: "O(1)",
	}, {
		Name: "CLIENT LIST", Syntax: "[TYPE type | ID id [id ...]]", Arity: -2, Flags: command.Admin, Read: a.clientList,
		Summary: "Describes the connections. A type is `normal` or `pubsub`.", Cost: "O(clients)",
	}, {
		Name: "CLIENT UNBLOCK", Syntax: "id [TIMEOUT | ERROR]", Arity: -3, Flags: command.Admin, Read: a.clientUnblock,
		Summary: "Ends a connection's blocking command as a timeout would, or with an error.", Cost: "O(clients)",
	}, {
		Name: "CLIENT KILL", Arity: -3, Flags: command.Admin, Read: a.clientKill,
		Syntax:  "<address | [ID id] [ADDR address] [LADDR address] [TYPE type] [USER username] [SKIPME yes-or-no]>",
		Summary: "Closes the connections that pass every filter.", Cost: "O(clients)",
	}})
}

func clientID(c *command.Call, _ [][]byte) error {
	c.Integer(c.ID)
	return nil
}

func clientSetName(c *command.Call, args [][]byte) error {
	profile := server.ConnOf(c).Profile()
	return setLabel(c, "Client names", &profile, &profile.Name, args[2])
}

// setLabel changes a field of profile, which then becomes the client's.
func setLabel(c *command.Call, what string, profile *server.Profile, field *string, label []byte) error {
	err := checkLabel(what, label)
	if err == nil {
		*field = string(label)
		server.ConnOf(c).SetProfile(*profile)
	}
	return okUnless(c, err)
}

func clientGetName(c *command.Call, _ [][]byte) error {
	if name := server.ConnOf(c).Profile().Name; name == "" {
		c.Null()
	} else {
		c.BulkString(name)
	}
	return nil
}

func clientSetInfo(c *command.Call, args [][]byte) error {
	switch profile := server.ConnOf(c).Profile(); {
	case command.IsWord(args[2], "LIB-NAME"):
		return setLabel(c, "lib-name", &profile, &profile.LibraryName, args[3])
	case command.IsWord(args[2], "LIB-VER"):
		return setLabel(c, "lib-ver", &profile, &profile.LibraryVersion, args[3])
	}
	return refusal.Errorf("ERR Unrecognized option '%s'", command.Excerpt(args[2]))
}

func clientInfo(c *command.Call, _ [][]byte) error {
	c.Verbatim(server.ConnOf(c).Describe(nil))
	return nil
}

// clientFilter chooses connections.
type clientFilter func(*server.Conn) bool

func (a *Admin) clientsPassing(filters ...clientFilter) []*server.Conn {
	return slices.DeleteFunc(a.Server.Clients(), func(c *server.Conn) bool {
		return c.Killed() || slices.ContainsFunc(filters, func(passes clientFilter) bool { return !passes(c) })
	})
}

func filterByType(name []byte) (clientFilter, error) {
	switch strings.ToLower(string(name)) {
	case "normal":
		return func(c *server.Conn) bool { return !c.Subscriber().Subscribed() }, nil
	case "pubsub":
		return func(c *server.Conn) bool { return c.Subscriber().Subscribed() }, nil
	case "master", "replica", "slave":
		return func(*server.Conn) bool { return false }, nil
	}
	return nil, refusal.Errorf("ERR Unknown client type '%s'", command.Excerpt(name))
}

func filterByID(args ...[]byte) (clientFilter, error) {
	ids := map[int64]bool{}
	for _, arg := range args {
		id, err := command.ParseInteger(arg)
		if err != nil || id < 1 {
			return nil, refusal.Error("ERR client-id should be greater than 0")
		}
		ids[id] = true
	}
	return func(c *server.Conn) bool { return ids[c.ID] }, nil
}

func filterByAddress(address []byte) clientFilter {
	return func(c *server.Conn) bool { return c.RemoteAddr().String() == string(address) }
}

func otherThan(c *command.Call) clientFilter {
	return func(other *server.Conn) bool { return other.ID != c.ID }
}

func anyClient(*server.Conn) bool { return true }

func (a *Admin) clientList(c *command.Call, args [][]byte) (err error) {
	filter := anyClient
	switch {
	case len(args) == 4 && command.IsWord(args[2], "TYPE"):
		filter, err = filterByType(args[3])
	case len(args) >= 4 && command.IsWord(args[2], "ID"):
		filter, err = filterByID(args[3:]...)
	case len(args) > 2:
		err = command.ErrSyntax
	}
	if err != nil {
		return err
	}
	var text []byte
	for _, client := range a.clientsPassing(filter) {
		text = client.Describe(text)
	}
	c.Verbatim(text)
	return nil
}

func (a *Admin) clientUnblock(c *command.Call, args [][]byte) error {
	if len(args) > 4 {
		return refusal.Errorf("ERR unknown subcommand or wrong number of arguments for '%s'. Try CLIENT HELP.", args[1])
	}
	withError := len(args) == 4 && command.IsWord(args[3], "ERROR")
	if len(args) == 4 && !withError && !command.IsWord(args[3], "TIMEOUT") {
		return refusal.Error("ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR")
	}
	id, err := command.ParseInteger(args[2])
	if err != nil {
		return err
	}
	found := a.clientsPassing(func(other *server.Conn) bool { return other.ID == id })
	c.Boolean(len(found) > 0 && found[0].Unblock(withError))
	return nil
}

func (a *Admin) clientKill(c *command.Call, args [][]byte) error {
	if len(args) == 3 {
		if a.killClients(c, filterByAddress(args[2])) == 0 {
			return refusal.Error("ERR No such client")
		}
		c.OK()
		return nil
	}
	if len(args)%2 != 0 {
		return command.ErrSyntax
	}
	// A later filter replaces an earlier one of its kind.
	filters := map[string]clientFilter{"skipme": otherThan(c)}
	for pair := range slices.Chunk(args[2:], 2) {
		kind := strings.ToLower(string(pair[0]))
		filter, err := parseKillFilter(c, kind, pair[1])
		if err != nil {
			return err
		}
		filters[kind] = filter
	}
	c.Integer(a.killClients(c, slices.Collect(maps.Values(filters))...))
	return nil
}

func parseKillFilter(c *command.Call, kind string, value []byte) (clientFilter, error) {
	switch {
	case kind == "id":
		return filterByID(value)
	case kind == "type":
		return filterByType(value)
	case kind == "addr":
		return filterByAddress(value), nil
	case kind == "laddr":
		return func(c *server.Conn) bool { return c.LocalAddr().String() == string(value) }, nil
	case kind == "user":
		user := server.ConnOf(c).Users().Find(string(value))
		if user == nil {
			return nil, refusal.Errorf("ERR No such user '%s'", command.Excerpt(value))
		}
		return func(c *server.Conn) bool { return c.ActsFor(user) }, nil
	case kind == "skipme" && command.IsWord(value, "no"):
		return anyClient, nil
	case kind == "skipme" && command.IsWord(value, "yes"):
		return otherThan(c), nil
	}
	return nil, command.ErrSyntax
}

// killClients lets c itself reply first.
func (a *Admin) killClients(c *command.Call, filters ...clientFilter) int64 {
	victims := a.clientsPassing(filters...)
	for _, victim := range victims {
		if victim.ID == c.ID {
			c.Closing = true
		} else {
			victim.Kill()
		}
	}
	return int64(len(victims))
}
