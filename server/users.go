package server

import (
	"feedline/server/acl"
	"feedline/server/command"
)

// LoadUsers must come before Start, with the same table.
func (s *Server) LoadUsers(table *command.Table) error { return s.Users.Start(table, s.disconnect) }

func (s *Server) disconnect(user *acl.User, onlySubscribers bool) {
	for _, c := range s.Clients() {
		if c.ActsFor(user) && (!onlySubscribers || c.subscriber.Subscribed()) {
			c.Kill()
		}
	}
}

// Users is the node's.
func (c *Conn) Users() *acl.Users { return &c.server.Users }

// ActsFor reports whether the connection is the user's. Any goroutine may call it.
func (c *Conn) ActsFor(user *acl.User) bool { return c.user.Load() == user }

// Authenticated reports whether the client has given a password, or needs none.
func (c *Conn) Authenticated() bool { return c.authenticated }

// Authenticate makes the connection a user's. A wrong password changes nothing.
func (c *Conn) Authenticate(name, password []byte) error {
	user, err := c.Users().Authenticate(name, password)
	if err == nil {
		c.actAs(user, true)
	}
	return err
}

func (c *Conn) actAsDefault() { c.actAs(&c.Users().Default, c.Users().Default.Open()) }

func (c *Conn) actAs(user *acl.User, authenticated bool) {
	c.user.Store(user)
	c.User, c.authenticated = user, authenticated
}
