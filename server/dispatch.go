package server

import (
	"time"

	"feedline/engine/refusal"
	"feedline/server/command"
	"feedline/server/stats"
)

const errNoAuth = refusal.Error("NOAUTH Authentication required.")

// execute runs or gathers one request. If it sets Needs, the request has had no effect and must run again.
func (c *Conn) execute(r *request) {
	c.takeTurn() // a large reply before it has given it up
	cmd, args, err := r.cmd, r.args, r.err
	if err == nil {
		err = c.permit(cmd, args)
	}
	switch {
	case err != nil:
		c.reject(cmd, err)
	case c.InMulti() && !cmd.Has(command.NeverQueued):
		if err := c.Enqueue(cmd, args); err != nil {
			c.reject(cmd, err)
		}
	case cmd.Has(command.Blocks) && (cmd.Waits == nil || cmd.Waits(&c.Call, args)):
		c.show(cmd, args)
		c.block(cmd, args)
	case cmd.Write != nil:
		c.gather(cmd, args)
		c.show(cmd, args)
	default:
		c.repeatable = cmd.Flags&(command.ReadsData|command.Admin|command.NeverQueued) == command.ReadsData
		c.RunRead(cmd, args)
		c.repeatable, c.Pinned = false, 0
	}
	if c.Needs == 0 {
		c.endRequest(cmd)
	}
}

func (c *Conn) endRequest(cmd *command.Command) {
	if !c.InMulti() {
		c.subscriber.EndCaching(cmd)
	}
	c.countMuted()
}

// show tells any monitors of a command, unless it is to run again.
func (c *Conn) show(cmd *command.Command, args [][]byte) {
	if hub := c.server.Hub; hub.Monitored() && c.Needs == 0 {
		hub.Show(time.Now(), c.DB, c.RemoteAddr(), cmd, args)
	}
}

// reject answers a request that will not run. cmd may be nil.
func (c *Conn) reject(cmd *command.Command, err error) { c.refuse(c.Rejected(cmd, err)) }

// permit returns why the connection may not run cmd in its present state.
func (c *Conn) permit(cmd *command.Command, args [][]byte) error {
	if !c.authenticated && !cmd.Has(command.BeforeAuth) {
		return errNoAuth
	}
	if err := c.user.Load().Permit(cmd, args); err != nil {
		return err
	}
	if c.OnlySubscribes() && !cmd.Has(command.WhileSubscribed) {
		return refusal.Errorf("ERR Can't execute '%s': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET "+
			"are allowed in this context", cmd.Label)
	}
	return nil
}

// RunRead runs a command that is not a write, once the writes before it are applied.
func (c *Conn) RunRead(cmd *command.Command, args [][]byte) {
	if c.pipeline.waiting() {
		c.answerApplied()
	}
	c.replyStart = len(c.Out)
	c.TrackRead(cmd, args)
	err := c.Read(cmd, args)
	if cmd.Has(command.Selects) {
		c.SetProfile(c.Profile())
	}
	if err == nil && c.Full() {
		c.admitReply(replyCopies * len(c.Out))
	}
	if c.Needs > 0 {
		c.Out = c.Out[:c.replyStart]
		return
	}
	if err != nil {
		c.replaceReply(err)
	}
	if c.TurnAt == nil { // a read that has waited was shown when it came
		c.show(cmd, args)
	}
	start := c.clock
	c.clock = c.server.Uptime()
	c.record(stats.NewRequest(cmd, args), c.clock-start, err)
}

// TrackRead notes the keys that a command is about to read, if the client may cache them.
func (c *Conn) TrackRead(cmd *command.Command, args [][]byte) { c.subscriber.TrackRead(cmd, args) }

// Answer writes the reply to one command of a transaction, or else err.
func (c *Conn) Answer(cmd *command.Command, args [][]byte, w command.Write, err error) {
	c.show(cmd, args)
	c.record(stats.NewRequest(cmd, args), 0, c.writeReply(w, err))
}

// writeReply returns the error that it has written in place of the reply, if any.
func (c *Conn) writeReply(w command.Write, err error) error {
	if c.replyStart = len(c.Out); err == nil {
		err = c.ReplyTo(w)
	}
	if err != nil {
		c.replaceReply(err)
	}
	return err
}

// record counts a finished command.
func (c *Conn) record(r stats.Request, took time.Duration, err error) {
	c.work.stats.Count(r.Command, took, err != nil)
	if log := c.server.Slowlog; log.Wants(took) {
		log.Add(r, c.Now/1000, took, c.RemoteAddr().String(), c.profile.Name)
	}
}

// replySent is the replyStart of a reply that has partly left.
const replySent = -1

// replaceReply takes back the current reply and writes err.
func (c *Conn) replaceReply(err error) {
	if c.replyStart == replySent {
		c.Logger.Warn().Err(err).Msg("dropped a client whose reply failed halfway")
		c.abandon()
		return
	}
	c.Out = c.Out[:c.replyStart]
	c.Fail(err)
}
