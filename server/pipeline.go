package server

import (
	"time"

	"feedline/engine"
	"feedline/engine/keyspace/stringtype"
)

const (
	// maxRunOps bounds one proposal, and so how long applying it keeps others waiting.
	maxRunOps = 512
	// maxGathered bounds the refusals that can wait behind a write.
	maxGathered = 16 * maxRunOps
)

// pipeline is where a connection stands with the writes in its workspace.
// Each is gathered, then submitted with its run, then answered, then durable.
type pipeline struct {
	gathered  int // commands that have no reply yet
	submitted int // how many of the gathered operations are in runs
	work      int // of the gathered operations, by Engine.Weigh
}

// writeBuffers is the memory of a pipeline.
type writeBuffers struct {
	commands []gathered
	ops      []engine.Op
	runs     []run           // submitted and not answered
	unsynced []engine.Future // answered in the output, and not yet known to be durable
}

// gathered is a write that waits for its reply, or a refusal that waits for its turn.
type gathered struct {
	write   pendingWrite
	call    call
	started time.Duration
	refused error
}

// run is one proposal. It covers the gathered commands up to end.
type run struct {
	future engine.Future
	end    int
}

func (p pipeline) waiting() bool { return p.gathered > 0 }

// gather adds a write to the current run.
func (c *conn) gather(cmd *command, args [][]byte) {
	w, err := c.callWrite(cmd, args)
	if err == nil && w.unbounded && !c.admitUnbounded(args[1]) {
		return
	}
	if err == nil { // here, so that a removal is not refused for the other writes of its run
		err = c.server.engine.CheckDisk(w.op)
	}
	var work int
	if err == nil {
		work, err = c.server.engine.Weigh(w.op, writeSize(cmd, args))
	}
	if err != nil {
		c.refuse(err)
		c.record(newCall(cmd, args), 0, err)
		return
	}
	if c.pipeline.waiting() && c.pipeline.work+work > engine.MaxSharedWork {
		c.settle() // so that others' writes get in between
	}
	c.pipeline.work += work
	writes := &c.work.writes
	writes.commands = append(writes.commands, gathered{write: w, call: newCall(cmd, args), started: c.clock})
	writes.ops = append(writes.ops, w.op)
	c.pipeline.gathered++
	if w.unbounded || work > engine.MaxSharedWork {
		c.settle()
	} else if len(writes.ops)-c.pipeline.submitted == maxRunOps {
		c.submit()
	}
}

// admitUnbounded has a write that replies with a key's string wait for the memory first, since it cannot be repeated.
func (c *conn) admitUnbounded(key []byte) bool {
	size, _ := stringtype.Len(c.cache, c.db, key) // the write itself reports any failure
	return size < flushBytes || c.reserveOrQueue(c.footprint()+loadCopies*size)
}

// refuse answers with an error, in turn, without waiting for earlier writes.
func (c *conn) refuse(err error) {
	if !c.pipeline.waiting() {
		c.fail(err)
		return
	}
	c.work.writes.commands = append(c.work.writes.commands, gathered{refused: err})
	if c.pipeline.gathered++; c.pipeline.gathered >= maxGathered {
		c.settle()
	}
}

func (c *conn) submit() {
	writes := &c.work.writes
	if ops := writes.ops[c.pipeline.submitted:]; len(ops) > 0 {
		writes.runs = append(writes.runs, run{future: c.propose(c.pipeline.work, ops[:len(ops):len(ops)]...)})
		c.pipeline.submitted = len(writes.ops)
	}
	writes.runs[len(writes.runs)-1].end = len(writes.commands)
}

// settle answers the gathered writes as soon as reads reflect them. The
// replies stay in the output until flush has seen them become durable.
func (c *conn) settle() { c.answer(c.awaitApplied) }

// awaitApplied waits for a proposal's results, and holds the output back until it is durable.
func (c *conn) awaitApplied(future engine.Future) error {
	c.committing = true
	err := future.Applied()
	c.committing = false
	if err == nil {
		c.work.writes.unsynced = append(c.work.writes.unsynced, future)
	}
	return err
}

// answer writes the replies of all gathered commands, calling wait for each run first.
func (c *conn) answer(wait func(engine.Future) error) {
	c.submit()
	writes := &c.work.writes
	start := 0
	for _, run := range writes.runs {
		failure := wait(run.future)
		c.readClocks()
		for i := start; i < run.end; i++ {
			if c.answerOne(&writes.commands[i], failure); len(c.out) >= flushBytes {
				c.sendDurable() // a write can have a large reply too
			}
		}
		start = run.end
	}
	writes.commands, writes.ops, writes.runs = emptied(writes.commands), emptied(writes.ops), emptied(writes.runs)
	c.pipeline = pipeline{}
}

func (c *conn) answerOne(g *gathered, err error) {
	if g.refused != nil {
		c.fail(g.refused)
		return
	}
	c.replyStart = len(c.out)
	if err == nil {
		err = c.callReply(g.write)
	}
	if err != nil {
		c.replaceReply(err)
	}
	c.record(g.call, c.clock-g.started, err)
}

// emptied keeps a slice's memory and lets go of what it pointed to.
func emptied[T any](s []T) []T {
	clear(s)
	return s[:0]
}
