package server

import (
	"feedline/engine"
	"feedline/engine/refusal"
)

var errTooManyWatches = refusal.Errorf("ERR a connection may watch at most %d keys", engine.MaxWork)

// propose submits operations whose work, by Engine.Weigh, adds up to this much.
func (c *conn) propose(work int, ops ...engine.Op) engine.Future {
	if work <= engine.MaxSharedWork {
		return c.server.engine.Submit(ops...)
	}
	c.committing = true
	future := c.server.engine.SubmitLarge(ops...)
	c.committing = false
	return future
}
