package command

import (
	"cmp"
	"slices"
	"sync/atomic"

	"feedline/engine"
	"feedline/engine/feed/write"
	"feedline/engine/refusal"
)

// execution is one EXEC. Writes become one operation, and the engine fits the reads
// of data in between them. Any other command, such as PUBLISH, runs afterwards.
type execution struct {
	// inner is the call that parses the writes, and the pattern for those that run the reads.
	inner Call
	steps []step
	multi engine.Multi
	reads engine.Reads
	// readSteps has the index in steps of each read.
	readSteps   []int
	storedBytes int // of the writes

	budget               ReplyBudget
	replyBytes, overruns atomic.Int64
}

// step is one queued command.
type step struct {
	queued
	db    int
	write Write
	reply []byte // of a read
	err   error
}

func (s *step) readsData() bool { return s.cmd.Write == nil && s.cmd.Has(ReadsData) }

func runTransaction(c *Call, _ [][]byte) error {
	t := c.transaction
	if !t.open {
		return refusal.Error("ERR EXEC without MULTI")
	}
	budget := c.Client.AdmitTransaction()
	if budget == nil {
		return nil
	}
	if c.EndTransaction(); t.doomed {
		return refusal.Error("EXECABORT Transaction discarded because of previous errors.")
	}
	x := &execution{budget: budget, multi: engine.Multi{Watches: t.watches}}
	x.inner = Call{Env: c.Env, Feeds: c.Feeds, Cache: c.Cache, Now: c.Now, DB: c.DB, ID: c.ID, User: c.User, InTransaction: true}
	x.inner.RESP3, x.reads.Now, x.reads.Run = c.RESP3, c.Now, x.read
	for _, q := range t.queue {
		if err := c.admitQueued(q.cmd); err != nil {
			return execAborted(err)
		}
		if err := c.User.Permit(q.cmd, q.args); err != nil { // the rules may have changed since it was queued
			return execAborted(err)
		}
		c.Client.TrackRead(q.cmd, q.args) // before the moment that the reads will see
		x.plan(q)
	}
	work, err := c.Engine.Weigh(engine.Op{Multi: &x.multi}, t.written+x.storedBytes)
	if err != nil {
		return execAborted(err)
	}
	ran, err := c.Engine.Transact(&x.multi, &x.reads, func(op engine.Op) error { return c.AwaitApplied(c.Propose(work, op)) })
	switch budget.Keep(int(x.replyBytes.Load())); {
	case err != nil:
	case ran:
		x.answer(c)
	default:
		c.NullArray()
	}
	return err
}

func (x *execution) plan(q queued) {
	s := step{queued: q, db: x.inner.DB}
	switch {
	case q.cmd.Write != nil:
		if s.write, s.err = x.inner.ParseWrite(q.cmd, q.args); s.err == nil {
			x.multi.Ops, x.storedBytes = append(x.multi.Ops, s.write.Op), x.storedBytes+s.write.StoredBytes
		}
	case s.readsData():
		read := describeRead(q.cmd, q.args)
		read.Follows = len(x.multi.Ops)
		x.reads.List, x.readSteps = append(x.reads.List, read), append(x.readSteps, len(x.steps))
	case q.cmd.Has(Selects):
		_ = x.inner.Read(q.cmd, q.args) // it runs again, for its reply, on the client's own call
	}
	x.steps = append(x.steps, s)
}

func describeRead(cmd *Command, args [][]byte) engine.Read {
	switch {
	case cmd.Has(ReadsKeys) && cmd.Has(Fast):
		return engine.Read{Keys: max(1, len(args)-1)}
	case cmd.Has(ReadsKeys):
		return engine.Read{}
	}
	read := engine.Read{Feeds: write.Scope{Aspects: write.AllAspects}}
	if read.WithKeys = slices.ContainsFunc(args, func(arg []byte) bool { return IsWord(arg, "PROFILES") }); cmd.Sees != nil {
		read.Feeds = cmd.Sees(args)
	}
	return read
}

func (x *execution) answer(c *Call) {
	for i, read := range x.reads.List {
		s := &x.steps[x.readSteps[i]]
		s.err, s.write.Reply = cmp.Or(read.Err, s.err), s.sendReply
	}
	c.Array(len(x.steps))
	for i := 0; i < len(x.steps) && c.Spill(); i++ {
		if s := &x.steps[i]; s.cmd.Write != nil || s.readsData() {
			c.Client.Answer(s.cmd, s.args, s.write, s.err)
		} else {
			c.Client.RunRead(s.cmd, s.args)
		}
	}
}

// sendReply sends the reply of a read, without copying all of it.
func (s *step) sendReply(c *Call, _ engine.Op) error {
	for rest := s.reply; len(rest) > 0 && c.Spill(); {
		n := min(len(rest), FlushBytes)
		c.Out, rest = append(c.Out, rest[:n]...), rest[n:]
	}
	return nil
}
