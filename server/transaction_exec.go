package server

import (
	"feedline/engine"
	"feedline/engine/cache"
	"feedline/engine/refusal"
)

const (
	// maxDetachedBytes bounds the replies to a transaction's reads, which are held until it is over.
	maxDetachedBytes = 64 << 20
	// maxOverruns is how many reads may pass that before no more are run. Each copies its value in vain.
	maxOverruns = 2
	// maxScannedWriteBytes bounds the changed values that SCAN and KEYS have a commit write out ahead of its end.
	maxScannedWriteBytes = 16 << 20
)

var (
	errRepliesTooLarge = refusal.Errorf("ERR the reads of a transaction may return at most %d bytes", maxDetachedBytes)
	errScansTooCostly  = refusal.Errorf("ERR SCAN and KEYS in a transaction may follow at most %d bytes of its writes", maxScannedWriteBytes)
)

// execution is one EXEC. Writes become one operation. Reads of data run between
// them, inside the commit. Any other command, such as PUBLISH, runs after it.
type execution struct {
	stand *conn // parses the writes and runs the reads, on whichever goroutine commits
	steps []step
	multi engine.Multi

	reads, feedReads int
	next             int // the first step that readUpTo has not passed

	overruns, scannedWriteBytes int
}

// step is one queued command.
type step struct {
	queued
	db         int
	opsBefore  int
	write      write
	err        error
	start, end int // a read's reply, in the stand-in's output
}

func (s *step) readsData() bool { return s.cmd.write == nil && s.cmd.flags&flagData != 0 }

func runTransaction(c *conn, _ [][]byte) error {
	if !c.transaction.open {
		return refusal.Error("ERR EXEC without MULTI")
	}
	t := c.endTransaction()
	if t.spoiled {
		return refusal.Error("EXECABORT Transaction discarded because of previous errors.")
	}
	x := &execution{stand: c.detached(), multi: engine.Multi{Watches: t.watches}}
	for _, q := range t.queue {
		if err := c.admitQueued(q.cmd); err != nil {
			return execAborted(err)
		}
		c.trackRead(q.cmd, q.args) // before the moment that the reads will see
		x.plan(q)
	}
	ran, err := x.run(c)
	switch {
	case err != nil:
	case ran:
		x.answer(c)
	default:
		c.nullArray()
	}
	return err
}

func (x *execution) plan(q queued) {
	s := step{queued: q, db: x.stand.db, opsBefore: len(x.multi.Ops)}
	switch {
	case q.cmd.write != nil:
		if s.write, s.err = x.stand.callWrite(q.cmd, q.args); s.err == nil {
			x.multi.Ops = append(x.multi.Ops, s.write.op)
		}
	case s.readsData():
		if x.reads++; q.cmd.flags&flagCache == 0 {
			x.feedReads++
		}
	case q.cmd.label == "select":
		_ = x.stand.callRead(q.cmd, q.args) // it runs again, for its reply, on the connection itself
	}
	x.steps = append(x.steps, s)
}

// run reports false if a watched key had changed.
func (x *execution) run(c *conn) (ran bool, err error) {
	e := c.server.engine
	if x.reads > 0 || len(x.multi.Watches) > 0 {
		if err := e.BeginRead(); err != nil {
			return false, err
		}
	}
	switch {
	case len(x.multi.Ops) > 0:
		x.multi.Interleave(func(applied int, tx engine.Tx) { x.readUpTo(applied, &tx) })
		if err := c.awaitApplied(e.Submit(engine.Op{Multi: &x.multi})); err != nil {
			return false, err
		}
		return !x.multi.Aborted(), nil
	case x.feedReads > 0 && x.reads > 1:
		e.Still(func() {
			x.stand.feeds = e.Feeds.Urgent()
			ran, err = x.runReads()
		})
		return ran, err
	}
	return x.runReads()
}

// runReads runs a transaction that writes nothing, without the log.
func (x *execution) runReads() (ran bool, err error) {
	err = x.stand.cache.Frozen(func(frozen cache.Reader) (err error) {
		if ran, err = frozen.Unchanged(x.multi.Watches, x.stand.now); ran && err == nil {
			x.stand.cache = frozen
			x.readUpTo(0, nil)
		}
		return err
	})
	return ran, err
}

// readUpTo runs the reads that come before the next operation, against tx if there is one.
func (x *execution) readUpTo(applied int, tx *engine.Tx) {
	stand := x.stand
	for ; x.next < len(x.steps) && x.steps[x.next].opsBefore == applied; x.next++ {
		s := &x.steps[x.next]
		switch {
		case !s.readsData():
			continue
		case tx != nil && s.cmd.flags&flagCache != 0:
			stand.cache = tx.Cache.View()
		case tx != nil:
			stand.feeds = tx.Feeds.View()
		}
		stand.db, s.start = s.db, len(stand.out)
		if s.err = x.read(s, tx); s.err != nil {
			stand.out = stand.out[:s.start]
		}
		s.end = len(stand.out)
	}
}

// read runs one read, within the limits that keep a commit short and small.
func (x *execution) read(s *step, tx *engine.Tx) error {
	if x.overruns == maxOverruns {
		return errRepliesTooLarge
	}
	if tx != nil && (s.cmd.label == "scan" || s.cmd.label == "keys") {
		if x.scannedWriteBytes <= maxScannedWriteBytes {
			x.scannedWriteBytes += tx.Cache.UnwrittenBytes()
		}
		if x.scannedWriteBytes > maxScannedWriteBytes {
			return errScansTooCostly
		}
	}
	err := x.stand.callRead(s.cmd, s.args)
	if len(x.stand.out) > maxDetachedBytes {
		x.overruns++
		return errRepliesTooLarge
	}
	return err
}

func (x *execution) answer(c *conn) {
	held := cap(x.stand.out)
	c.hold(held)
	defer c.hold(-held)
	c.array(len(x.steps))
	for i := 0; i < len(x.steps) && c.spill(); i++ {
		switch s := &x.steps[i]; {
		case s.err != nil, s.cmd.write != nil:
			c.answerOne(&gathered{write: s.write, call: newCall(s.cmd, s.args), started: c.clock}, s.err)
		case s.readsData():
			c.out = append(c.out, x.stand.out[s.start:s.end]...)
			c.record(newCall(s.cmd, s.args), 0, nil)
		default:
			c.runRead(s.cmd, s.args)
		}
	}
}
