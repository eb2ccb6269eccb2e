package command

import (
	"errors"

	"feedline/engine/feed/timeline"
)

// Waiter is an Output or a ReplyBudget whose connection has something that others need.
type Waiter interface {
	// YieldDuring gives that up while wait runs.
	YieldDuring(wait func())
}

// WithBodies runs a read of feeds, and again for as long as it lacks archived bodies, which it fetches in between.
// A handler needs it only to send a part of its reply before a later read. It must then call DropBodies.
func (c *Call) WithBodies(read func() error) error { return c.refetch(read(), read) }

func (c *Call) refetch(err error, read func() error) error {
	for errors.Is(err, timeline.ErrUnfetched) && c.Script == nil && !c.hurried {
		fetch := func() { err = c.Session.Bodies.Fetch(c.Feeds.Archive) }
		if waiter, ok := c.Output.(Waiter); ok {
			waiter.YieldDuring(fetch)
		} else {
			fetch()
		}
		if err == nil {
			err = read()
		}
	}
	return err
}

// DropBodies frees the archived bodies that the command has fetched.
func (c *Call) DropBodies() {
	if c.Session != nil {
		c.Session.Bodies.Close()
	}
}

// readAgain follows a read that has failed, perhaps only for lack of archived bodies. Its reply began at start.
func (c *Call) readAgain(err error, args [][]byte, start int) error {
	defer c.DropBodies()
	return c.refetch(err, func() error {
		c.Out = c.Out[:start]
		return c.Command.Read(c, args)
	})
}

// YieldDuring is part of Waiter.
func (r *transactionReader) YieldDuring(wait func()) {
	if waiter, ok := r.x.budget.(Waiter); ok {
		waiter.YieldDuring(wait)
	} else {
		wait()
	}
}
