package server

import (
	"runtime/debug"

	"feedline/engine/refusal"
)

const (
	errNoAuth = refusal.Error("NOAUTH Authentication required.")
	errPanic  = refusal.Error("ERR internal error; the server's log has the details")
)

// execute runs or gathers one request. If it sets needs, the request has had no effect and must run again.
func (c *conn) execute(r *request) {
	c.takeTurn() // a large reply before it has given it up
	cmd, args, err := r.cmd, r.args, r.err
	if err == nil {
		err = c.permit(cmd)
	}
	switch {
	case err != nil:
		c.reject(cmd, err)
	case c.transaction.open && cmd.flags&flagNeverQueued == 0:
		c.enqueue(cmd, args)
	case cmd.write != nil:
		c.gather(cmd, args)
	default:
		c.repeatable = cmd.flags&(flagData|flagAdmin|flagNeverQueued) == flagData
		c.runRead(cmd, args)
		c.repeatable, c.pinned = false, 0
	}
	if c.needs == 0 {
		c.endChoice(cmd)
	}
}

// permit returns why the connection may not run cmd in its present state.
func (c *conn) permit(cmd *command) error {
	if !c.authenticated && cmd.flags&flagBeforeAuth == 0 {
		return errNoAuth
	}
	if c.onlySubscribes() && cmd.flags&flagSubscribed == 0 {
		return refusal.Errorf("ERR Can't execute '%s': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET "+
			"are allowed in this context", cmd.label)
	}
	return nil
}

func (c *conn) runRead(cmd *command, args [][]byte) {
	if c.pipeline.waiting() {
		c.settle()
	}
	c.replyStart = len(c.out)
	var err error
	if cmd.flags&flagData != 0 {
		err = c.server.engine.BeginRead()
		c.trackRead(cmd, args)
	}
	if err == nil {
		err = c.callRead(cmd, args)
	}
	if err == nil && len(c.out) >= flushBytes {
		c.admitReply(replyCopies * len(c.out))
	}
	if c.needs > 0 {
		c.out = c.out[:c.replyStart]
		return
	}
	if err != nil {
		c.replaceReply(err)
	}
	start := c.clock
	c.clock = c.server.uptime()
	c.record(newCall(cmd, args), c.clock-start, err)
}

func (c *conn) callRead(cmd *command, args [][]byte) (err error) {
	defer c.survive(&err)
	return cmd.read(c, args)
}

func (c *conn) callWrite(cmd *command, args [][]byte) (_ pendingWrite, err error) {
	defer c.survive(&err)
	if err := c.server.checkWriteSize(writeSize(cmd, args)); err != nil {
		return pendingWrite{}, err
	}
	return cmd.write(c, args)
}

func (c *conn) callReply(w pendingWrite) (err error) {
	defer c.survive(&err)
	return w.reply(c, w.op)
}

// survive turns a handler's panic into the end of its own connection. A panic
// in a commit must end the process, since other clients wait for that commit.
func (c *conn) survive(err *error) {
	if c.committing {
		return
	}
	if cause := recover(); cause != nil {
		c.server.logger.Error().Interface("panic", cause).Bytes("stack", debug.Stack()).Msg("a command panicked")
		*err, c.closing = errPanic, true
	}
}

// replySent is the replyStart of a reply that has partly left.
const replySent = -1

// replaceReply takes back the current reply and writes err.
func (c *conn) replaceReply(err error) {
	if c.replyStart == replySent {
		c.server.logger.Warn().Err(err).Msg("dropped a client whose reply failed halfway")
		c.abandon()
		return
	}
	c.out = c.out[:c.replyStart]
	c.fail(err)
}
