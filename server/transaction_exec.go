package server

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
	client *conn
	stand  *conn // parses the writes, and is the pattern for those that run the reads
	steps  []step
	multi  engine.Multi
	reads  engine.Reads
	// readSteps has the index in steps of each read.
	readSteps []int

	replyBytes, overruns atomic.Int64
	footprint            int         // the client's, without the replies
	waited               bool        // for memory
	reserves             atomic.Bool // a read has asked for memory
}

// step is one queued command.
type step struct {
	queued
	db    int
	write pendingWrite
	reply []byte // of a read
	err   error
}

func (s *step) readsData() bool { return s.cmd.write == nil && s.cmd.flags&flagData != 0 }

func runTransaction(c *conn, _ [][]byte) error {
	if !c.transaction.open {
		return refusal.Error("ERR EXEC without MULTI")
	}
	if !c.admitTransaction() {
		return nil
	}
	t := c.endTransaction()
	if t.spoiled {
		return refusal.Error("EXECABORT Transaction discarded because of previous errors.")
	}
	x := &execution{client: c, footprint: c.footprint(), stand: c.detached(), multi: engine.Multi{Watches: t.watches}}
	x.reads.Now, x.reads.Run = c.now, x.read
	for _, q := range t.queue {
		if err := c.admitQueued(q.cmd); err != nil {
			return execAborted(err)
		}
		c.trackRead(q.cmd, q.args) // before the moment that the reads will see
		x.plan(q)
	}
	e := c.server.engine
	work, err := e.Weigh(engine.Op{Multi: &x.multi}, t.written)
	if err != nil {
		return execAborted(err)
	}
	ran, err := e.Transact(&x.multi, &x.reads, func(op engine.Op) error { return c.awaitApplied(c.propose(work, op)) })
	switch x.settleMemory(); {
	case err != nil:
	case ran:
		x.answer(c)
	default:
		c.nullArray()
	}
	return err
}

func (x *execution) plan(q queued) {
	s := step{queued: q, db: x.stand.db}
	switch {
	case q.cmd.write != nil:
		if s.write, s.err = x.stand.callWrite(q.cmd, q.args); s.err == nil {
			x.multi.Ops = append(x.multi.Ops, s.write.op)
		}
	case s.readsData():
		read := describeRead(q.cmd, q.args)
		read.Follows = len(x.multi.Ops)
		x.reads.List, x.readSteps = append(x.reads.List, read), append(x.readSteps, len(x.steps))
	case q.cmd.flags&flagSelects != 0:
		_ = x.stand.callRead(q.cmd, q.args) // it runs again, for its reply, on the connection itself
	}
	x.steps = append(x.steps, s)
}

func describeRead(cmd *command, args [][]byte) engine.Read {
	switch {
	case cmd.flags&flagCache != 0 && cmd.flags&flagFast != 0:
		return engine.Read{Keys: max(1, len(args)-1)}
	case cmd.flags&flagCache != 0:
		return engine.Read{}
	case cmd.sees == 0:
		return engine.Read{Feeds: write.Scope{Aspects: write.AllAspects}}
	}
	scope := write.Scope{Aspects: cmd.sees, User: args[1]}
	if slices.ContainsFunc(args, func(arg []byte) bool { return isWord(arg, "WITHCOUNTS") }) {
		scope.Aspects |= write.Reactions
	}
	return engine.Read{Feeds: scope}
}

func (x *execution) answer(c *conn) {
	for i, read := range x.reads.List {
		s := &x.steps[x.readSteps[i]]
		s.err = cmp.Or(read.Err, s.err)
	}
	c.array(len(x.steps))
	for i := 0; i < len(x.steps) && c.spill(); i++ {
		switch s := &x.steps[i]; {
		case s.err != nil, s.cmd.write != nil:
			c.answerOne(&gathered{write: s.write, call: newCall(s.cmd, s.args), started: c.clock}, s.err)
		case s.readsData():
			c.sendReply(s.reply)
			c.record(newCall(s.cmd, s.args), 0, nil)
		default:
			c.runRead(s.cmd, s.args)
		}
	}
}
