package admincmd

import (
	"bytes"

	"feedline/engine/keyspace"
	"feedline/engine/refusal"
	"feedline/server"
	"feedline/server/command"
)

// databases is how many SELECT offers, as in Redis.
const databases = keyspace.Databases

func (a *Admin) connectionCommands() []command.Command {
	const onConnection = command.Fast | command.BeforeAuth | command.NeedsClient
	return command.Group("connection", 0, []command.Command{{
		Name: "PING", Syntax: "[message]", Arity: -1, Flags: command.Fast | command.Stateless | command.WhileSubscribed, Read: ping,
		Summary: "Replies PONG, or with the message.", Cost: "O(1)",
	}, {
		Name: "ECHO", Syntax: "message", Arity: 2, Flags: command.Fast | command.Stateless, Read: echo,
		Summary: "Replies with the message.", Cost: "O(1)",
	}, {
		Name: "HELLO", Syntax: "[protover [AUTH username password] [SETNAME clientname]]", Arity: -1,
		Flags: onConnection | command.NoTransaction, Read: a.hello,
		Summary: "Chooses RESP2 or RESP3, and describes the server.", Cost: "O(1)",
	}, {
		Name: "AUTH", Syntax: "[username] password", Arity: -2, Flags: onConnection, Read: a.auth,
		Summary: "Acts as a user from now on. Without a name, that is `default`.", Cost: "O(1)",
	}, {
		Name: "SELECT", Syntax: "index", Arity: 2, Flags: command.Fast | command.Selects, Read: selectDatabase,
		Summary: "Chooses one of 16 databases of cache keys. Feeds are the same in all.", Cost: "O(1)",
	}, {
		Name: "RESET", Arity: 1, Flags: onConnection | command.WhileSubscribed | command.NeverQueued, Read: reset,
		Summary: "Makes the connection as it was when new.", Cost: "O(subscriptions)",
	}, {
		Name: "QUIT", Arity: -1, Flags: onConnection | command.WhileSubscribed | command.NeverQueued, Read: quit,
		Summary: "Closes the connection.", Cost: "O(1)",
	}})
}

func ping(c *command.Call, args [][]byte) error {
	switch {
	case len(args) > 2:
		return c.Command.WrongArity()
	case c.Client != nil && server.ConnOf(c).OnlySubscribes():
		c.Array(2)
		c.BulkString("pong")
		c.Bulk(bytes.Join(args[1:], nil))
	case len(args) == 2:
		c.Bulk(args[1])
	default:
		c.Status("PONG")
	}
	return nil
}

func echo(c *command.Call, args [][]byte) error {
	c.Bulk(args[1])
	return nil
}

func quit(c *command.Call, _ [][]byte) error {
	c.OK()
	c.Closing = true
	return nil
}

func reset(c *command.Call, _ [][]byte) error {
	server.ConnOf(c).Reset()
	c.Status("RESET")
	return nil
}

func selectDatabase(c *command.Call, args [][]byte) error {
	index, err := command.ParseInteger(args[1])
	if err != nil {
		return err
	}
	if index < 0 || index >= databases {
		return refusal.Error("ERR DB index is out of range")
	}
	c.DB = int(index)
	c.OK()
	return nil
}

func (a *Admin) auth(c *command.Call, args [][]byte) error {
	user := []byte("default")
	switch {
	case len(args) > 3:
		return command.ErrSyntax
	case len(args) == 3:
		user = args[1]
	case a.Server.Users.Default.Open():
		return refusal.Error("ERR AUTH <password> called without any password configured for the default user. " +
			"Are you sure your configuration is correct?")
	}
	return okUnless(c, server.ConnOf(c).Authenticate(user, args[len(args)-1]))
}

// greeting is a parsed HELLO.
type greeting struct {
	server.Profile
	credentials [][]byte
}

func parseHello(profile server.Profile, args [][]byte) (greeting, error) {
	g := greeting{Profile: profile}
	if len(args) == 1 {
		return g, nil
	}
	version, err := command.ParseInteger(args[1])
	if err != nil {
		return g, refusal.Error("ERR Protocol version is not an integer or out of range")
	}
	if version != 2 && version != 3 {
		return g, refusal.Error("NOPROTO unsupported protocol version")
	}
	g.RESP3 = version == 3
	for rest := args[2:]; len(rest) > 0; {
		switch {
		case command.IsWord(rest[0], "AUTH") && len(rest) >= 3:
			g.credentials, rest = rest[1:3], rest[3:]
		case command.IsWord(rest[0], "SETNAME") && len(rest) >= 2:
			if err := checkLabel("Client names", rest[1]); err != nil {
				return g, err
			}
			g.Name, rest = string(rest[1]), rest[2:]
		default:
			return g, refusal.Errorf("ERR Syntax error in HELLO option '%s'", command.Excerpt(rest[0]))
		}
	}
	return g, nil
}

// maxLabelBytes bounds what a client can have the server remember about it.
const maxLabelBytes = 1024

// checkLabel keeps CLIENT LIST parseable.
func checkLabel(what string, label []byte) error {
	if len(label) > maxLabelBytes {
		return refusal.Errorf("ERR %s cannot be longer than %d bytes.", what, maxLabelBytes)
	}
	for _, b := range label {
		if b < '!' || b > '~' {
			return refusal.Errorf("ERR %s cannot contain spaces, newlines or special characters.", what)
		}
	}
	return nil
}

func (a *Admin) hello(c *command.Call, args [][]byte) error {
	client := server.ConnOf(c)
	g, err := parseHello(client.Profile(), args)
	if err == nil && g.credentials != nil {
		err = client.Authenticate(g.credentials[0], g.credentials[1])
	}
	if err != nil {
		return err
	}
	if !client.Authenticated() {
		return refusal.Error("NOAUTH HELLO must be called with the client already authenticated, otherwise the " +
			"HELLO <proto> AUTH <user> <pass> option can be used to authenticate the client and select the RESP " +
			"protocol version at the same time")
	}
	client.SetProfile(g.Profile)
	c.Map(7)
	c.TextField("server", "redis") // some clients refuse any other name
	c.TextField("version", redisVersion)
	c.IntegerField("proto", c.Protocol())
	c.IntegerField("id", c.ID)
	c.TextField("mode", a.mode())
	c.TextField("role", "master")
	c.BulkString("modules")
	c.Array(0)
	return nil
}
