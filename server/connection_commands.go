package server

import (
	"bytes"
	"crypto/sha256"
	"crypto/subtle"

	"feedline/engine/keyspace"
	"feedline/engine/refusal"
)

// databases is how many SELECT offers, as in Redis.
const databases = keyspace.Databases

func init() {
	register("connection", []command{
		{
			name: "PING", syntax: "[message]", arity: -1, flags: flagFast | flagSubscribed, read: ping,
			summary: "Replies PONG, or with the message.", cost: "O(1)",
		},
		{
			name: "ECHO", syntax: "message", arity: 2, flags: flagFast, read: echo,
			summary: "Replies with the message.", cost: "O(1)",
		},
		{
			name: "HELLO", syntax: "[protover [AUTH username password] [SETNAME clientname]]", arity: -1,
			flags: flagFast | flagBeforeAuth | flagNoTransaction, read: hello,
			summary: "Chooses RESP2 or RESP3, and describes the server.", cost: "O(1)",
		},
		{
			name: "AUTH", syntax: "[username] password", arity: -2, flags: flagFast | flagBeforeAuth, read: auth,
			summary: "Gives the server's password. The only username is `default`.", cost: "O(1)",
		},
		{
			name: "SELECT", syntax: "index", arity: 2, flags: flagFast | flagSelects, read: selectDatabase,
			summary: "Chooses one of 16 databases of cache keys. Feeds are the same in all.", cost: "O(1)",
		},
		{
			name: "RESET", arity: 1, flags: flagFast | flagBeforeAuth | flagSubscribed | flagNeverQueued, read: reset,
			summary: "Makes the connection as it was when new.", cost: "O(subscriptions)",
		},
		{
			name: "QUIT", arity: -1, flags: flagFast | flagBeforeAuth | flagSubscribed | flagNeverQueued, read: quit,
			summary: "Closes the connection.", cost: "O(1)",
		},
	})
}

func ping(c *conn, args [][]byte) error {
	switch {
	case len(args) > 2:
		return wrongArity("ping")
	case c.onlySubscribes():
		c.array(2)
		c.bulkString("pong")
		c.bulk(bytes.Join(args[1:], nil))
	case len(args) == 2:
		c.bulk(args[1])
	default:
		c.status("PONG")
	}
	return nil
}

func echo(c *conn, args [][]byte) error {
	c.bulk(args[1])
	return nil
}

func quit(c *conn, _ [][]byte) error {
	c.ok()
	c.closing = true
	return nil
}

func reset(c *conn, _ [][]byte) error {
	c.unsubscribeAll()
	c.stopTracking()
	c.endTransaction()
	c.deliverPushes()
	c.change(func() { c.db, c.resp3, c.profile.name = 0, false, "" })
	c.authenticated = c.server.config.Password == ""
	c.status("RESET")
	return nil
}

func selectDatabase(c *conn, args [][]byte) error {
	index, err := parseInteger(args[1])
	if err != nil {
		return err
	}
	if index < 0 || index >= databases {
		return refusal.Error("ERR DB index is out of range")
	}
	c.change(func() { c.db = int(index) })
	c.ok()
	return nil
}

// change alters fields that other goroutines read.
func (c *conn) change(alter func()) {
	c.lock.Lock()
	defer c.lock.Unlock()
	alter()
}

func auth(c *conn, args [][]byte) error {
	user := []byte("default")
	switch {
	case len(args) > 3:
		return errSyntax
	case len(args) == 3:
		user = args[1]
	case c.server.config.Password == "":
		return refusal.Error("ERR AUTH <password> called without any password configured for the default user. " +
			"Are you sure your configuration is correct?")
	}
	if err := c.authenticate(user, args[len(args)-1]); err != nil {
		return err
	}
	c.ok()
	return nil
}

// authenticate compares digests, so that its time gives away neither the password nor its length.
func (c *conn) authenticate(user, password []byte) error {
	wanted := c.server.config.Password
	want, got := sha256.Sum256([]byte(wanted)), sha256.Sum256(password)
	if string(user) != "default" || wanted != "" && subtle.ConstantTimeCompare(want[:], got[:]) != 1 {
		return refusal.Error("WRONGPASS invalid username-password pair or user is disabled.")
	}
	c.authenticated = true
	return nil
}

// greeting is a parsed HELLO.
type greeting struct {
	resp3       bool
	credentials [][]byte
	name        string
}

func parseHello(c *conn, args [][]byte) (greeting, error) {
	g := greeting{resp3: c.resp3, name: c.profile.name}
	if len(args) == 1 {
		return g, nil
	}
	version, err := parseInteger(args[1])
	if err != nil {
		return g, refusal.Error("ERR Protocol version is not an integer or out of range")
	}
	if version != 2 && version != 3 {
		return g, refusal.Error("NOPROTO unsupported protocol version")
	}
	g.resp3 = version == 3
	for rest := args[2:]; len(rest) > 0; {
		switch {
		case isWord(rest[0], "AUTH") && len(rest) >= 3:
			g.credentials, rest = rest[1:3], rest[3:]
		case isWord(rest[0], "SETNAME") && len(rest) >= 2:
			if err := checkLabel("Client names", rest[1]); err != nil {
				return g, err
			}
			g.name, rest = string(rest[1]), rest[2:]
		default:
			return g, refusal.Errorf("ERR Syntax error in HELLO option '%s'", excerpt(rest[0]))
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

func hello(c *conn, args [][]byte) error {
	g, err := parseHello(c, args)
	if err == nil && g.credentials != nil {
		err = c.authenticate(g.credentials[0], g.credentials[1])
	}
	if err != nil {
		return err
	}
	if !c.authenticated {
		return refusal.Error("NOAUTH HELLO must be called with the client already authenticated, otherwise the " +
			"HELLO <proto> AUTH <user> <pass> option can be used to authenticate the client and select the RESP " +
			"protocol version at the same time")
	}
	c.change(func() { c.resp3, c.profile.name = g.resp3, g.name })
	c.mapOf(7)
	c.textField("server", "redis") // some clients refuse any other name
	c.textField("version", redisVersion)
	c.integerField("proto", c.protocol())
	c.integerField("id", c.id)
	c.textField("mode", c.server.mode())
	c.textField("role", "master")
	c.bulkString("modules")
	c.array(0)
	return nil
}
