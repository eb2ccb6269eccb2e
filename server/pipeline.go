package server

import (
	"time"

	"feedline/engine"
	"feedline/engine/keyspace/stringtype"
	"feedline/server/command"
	"feedline/server/stats"
)

const (
	// maxRunOps bounds one proposal, and so how long applying it keeps others waiting.
	maxRunOps = 512
	// maxGathered bounds the refusals that can wait behind a write.
	maxGathered = 16 * maxRunOps
	// maxResubmitted bounds how often an operation is logged only to be deferred.
	maxResubmitted = 16
)

// pipeline is where a connection stands with the writes in its workspace.
// Each is gathered, then submitted with its run, then answered, then durable.
type pipeline struct {
	gathered  int // commands that have no reply yet
	submitted int // how many of the gathered operations are in runs
	work      int // of the gathered operations, by Engine.Weigh

	openEnded bool // one of them is, so no run may follow its own until that is answered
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
	write   command.Write
	request stats.Request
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
func (c *Conn) gather(cmd *command.Command, args [][]byte) {
	w, err := c.ParseWrite(cmd, args)
	if err == nil && w.Unbounded {
		w.ReplyBytes, _ = stringtype.Len(c.Cache, c.DB, args[1]) // the write itself reports any failure
	}
	// A write cannot be repeated, so one with a large reply waits for the memory first.
	large := err == nil && w.ReplyBytes >= command.FlushBytes
	if large && !c.reserveOrQueue(c.footprint()+loadCopies*w.ReplyBytes) {
		return
	}
	var work int
	if err == nil {
		work, err = c.Weigh(w)
	}
	if err != nil {
		c.refuse(err)
		c.record(stats.NewRequest(cmd, args), 0, err)
		return
	}
	if c.pipeline.waiting() && c.pipeline.work+work > engine.MaxSharedWork {
		c.answerApplied() // so that others' writes get in between
	}
	c.pipeline.work += work
	writes := &c.work.writes
	writes.commands = append(writes.commands, gathered{write: w, request: stats.NewRequest(cmd, args), started: c.clock})
	writes.ops = append(writes.ops, w.Op)
	c.pipeline.gathered++
	c.pipeline.openEnded = c.pipeline.openEnded || w.Op.OpenEnded()
	full := len(writes.ops)-c.pipeline.submitted == maxRunOps
	if w.Unbounded || large || work > engine.MaxSharedWork || full && c.pipeline.openEnded {
		c.answerApplied()
	} else if full {
		c.submit()
	}
}

// refuse answers with an error, in turn, without waiting for earlier writes.
func (c *Conn) refuse(err error) {
	if !c.pipeline.waiting() {
		c.Fail(err)
		return
	}
	c.work.writes.commands = append(c.work.writes.commands, gathered{refused: err})
	if c.pipeline.gathered++; c.pipeline.gathered >= maxGathered {
		c.answerApplied()
	}
}

func (c *Conn) submit() {
	writes := &c.work.writes
	if ops := writes.ops[c.pipeline.submitted:]; len(ops) > 0 {
		writes.runs = append(writes.runs, run{future: c.Propose(c.pipeline.work, ops[:len(ops):len(ops)]...)})
		c.pipeline.submitted = len(writes.ops)
	}
	writes.runs[len(writes.runs)-1].end = len(writes.commands)
}

// answerApplied answers the gathered writes as soon as reads reflect them. The
// replies stay in the output until flush has seen them become durable.
func (c *Conn) answerApplied() { c.answer(c.AwaitApplied) }

// answer writes the replies of all gathered commands, calling wait for each run first.
func (c *Conn) answer(wait func(engine.Future) error) {
	c.submit()
	writes := &c.work.writes
	start, unanswered := 0, writes.ops
	for _, run := range writes.runs {
		failure := wait(run.future)
		c.readClocks()
		for i := start; i < run.end; i++ {
			if writes.commands[i].refused == nil {
				if unanswered[0].Deferred() {
					failure = wait(c.Engine.Resubmit(unanswered[:min(len(unanswered), maxResubmitted)]))
					c.readClocks()
				}
				unanswered = unanswered[1:]
			}
			if c.answerGathered(&writes.commands[i], failure); c.Full() {
				c.sendDurable() // a write can have a large reply too
			}
		}
		start = run.end
	}
	writes.commands, writes.ops, writes.runs = emptied(writes.commands), emptied(writes.ops), emptied(writes.runs)
	c.pipeline = pipeline{}
}

func (c *Conn) answerGathered(g *gathered, failure error) {
	if g.refused != nil {
		c.Fail(g.refused)
		return
	}
	err := c.writeReply(g.write, failure)
	c.record(g.request, c.clock-g.started, err)
}

// emptied keeps a slice's memory and lets go of what it pointed to.
func emptied[T any](s []T) []T {
	clear(s)
	return s[:0]
}
