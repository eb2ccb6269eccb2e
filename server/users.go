package server

import (
	"feedline/server/acl"
	"feedline/server/command"
)

// LoadUsers must come before Start, with the same table.
func (s *Server) LoadUsers(table *command.Table) error { return s.Users.Start(table, s.enforce) }

// enforce ends the subscriptions and waits that a change no longer allows.
func (s *Server) enforce(change acl.Change) {
	for _, c := range s.Clients() {
		switch b := c.blocked.Load(); {
		case !c.ActsFor(change.User):
		case change.Deleted, change.LostChannels && c.subscriber.Subscribed():
			c.Kill()
		case b != nil:
			if err := change.User.Permit(b.cmd, b.args); err != nil {
				b.ending.Store(&err)
				c.Interrupt()
			}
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
