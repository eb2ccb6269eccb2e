package command

import (
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"

	"feedline/engine"
	"feedline/engine/feed/timeline"
	"feedline/engine/keyspace"
	"feedline/engine/refusal"
	"feedline/server/resp"
)

// FlushBytes is how much of a reply gathers before it is sent, when memory has no slack.
const FlushBytes = 64 << 10

const (
	errPanic    = refusal.Error("ERR internal error; the server's log has the details")
	errNoClient = refusal.Error("ERR this command runs only on a connection")
)

// Env is what all calls on a node share.
type Env struct {
	Engine *engine.Engine
	Table  *Table
	Logger zerolog.Logger
	// ScanShare, if set, says which of how many equal shares of the keys SCAN and DBSIZE cover on this node.
	ScanShare func() (index, shares int, err error)

	writeLimit atomic.Int64
	readers    sync.Pool // of *transactionReader
}

// Call is what a handler reads from and replies to. One serves a series of commands.
type Call struct {
	resp.Writer
	*Env
	Command *Command // the one whose handler is running

	// What reads see: the present, or a moment inside a transaction.
	Feeds   timeline.Source
	Cache   keyspace.Reader
	Session *timeline.Session // scratch memory for reads of feeds
	Now     int64             // Unix milliseconds
	DB      int
	ID      int64 // the client's, or 0

	Output Output // nil lets a reply gather whole
	User   User   // nil may do everything
	Client Client // nil without a connection
	// Slack is how much more than FlushBytes may gather in Out.
	Slack int
	// Pinned is how many bytes the current reply is written from. A handler sets it before it calls Spill.
	Pinned int
	// Needs is the memory that the request waits for. If it is set, the request has had no effect and will run again.
	Needs int
	// InTransaction is set for a command that is part of a larger commit.
	InTransaction bool
	// Script is set, with InTransaction, for a command that a script calls. Its handler must do the same on every node.
	Script *Scripted
	// TurnAt holds the one key that a blocking write may take from, while it is parsed for that.
	TurnAt [][]byte
	// Closing is set when no further command is to run.
	Closing bool

	hurried     bool // writers may be waiting for the read, so it must not wait for the archive
	committing  bool // the goroutine may be applying other clients' writes too
	transaction transaction
}

// Output bounds the memory of large replies. After false, the handler returns at once.
type Output interface {
	// Overflow is told that Out is full, and may send it.
	Overflow() bool
	// Reserve is told that a handler will load this many bytes, at least FlushBytes, in one piece.
	Reserve(bytes int) bool
}

// Client is the connection behind a call.
type Client interface {
	// Hold charges memory that is kept between commands, or gives it back if negative. Any goroutine may call it.
	Hold(bytes int)
	// SendAfter holds the output back until a proposal is durable.
	SendAfter(engine.Future)
	// SendLarge is Call.AppendLarge.
	SendLarge(size int, render func(dst []byte) ([]byte, error)) (more bool, err error)
	// TrackRead comes before a read, for CLIENT TRACKING.
	TrackRead(cmd *Command, args [][]byte)
	// RunRead runs a command that is not a write, and counts it.
	RunRead(cmd *Command, args [][]byte)
	// Answer writes w's reply, or else err, and counts the command.
	Answer(cmd *Command, args [][]byte, w Write, err error)
	// AdmitTransaction returns nil, having set Needs, if EXEC must wait for memory.
	AdmitTransaction() ReplyBudget
}

// NewCall returns a call that sees the present and has no connection.
func (e *Env) NewCall() Call {
	return Call{Env: e, Feeds: e.Engine.Feeds.Present(), Cache: e.Engine.Cache.Reader()}
}

// Run runs one request by itself, for a caller with no connection, and appends its reply or error to Out.
func (c *Call) Run(args [][]byte) {
	start := len(c.Out)
	c.Now = c.Engine.Now()
	if err := c.run(args); err != nil {
		c.Out = c.Out[:start]
		c.Fail(err)
	}
}

func (c *Call) run(args [][]byte) error {
	cmd, err := c.Table.Resolve(args)
	switch {
	case err != nil:
		return err
	case cmd.Has(NeedsClient):
		return errNoClient
	case cmd.Write == nil:
		return c.Read(cmd, args)
	}
	w, err := c.ParseWrite(cmd, args)
	var work int
	if err == nil {
		work, err = c.Weigh(w)
	}
	if err == nil {
		err = c.Propose(work, w.Op).Durable()
	}
	if err != nil {
		return err
	}
	return c.ReplyTo(w)
}

// Read runs a command that is not a write.
func (c *Call) Read(cmd *Command, args [][]byte) (err error) {
	if cmd.Has(ReadsData) && !c.InTransaction {
		if err := c.Engine.BeginRead(); err != nil {
			return err
		}
	}
	defer c.recoverPanic(&err)
	c.Command = cmd
	start := len(c.Out)
	if err = cmd.Read(c, args); err != nil {
		return c.readAgain(err, args, start)
	}
	return c.Spend(0) // Matches may have given up
}

// ParseWrite turns a request into an operation, and changes nothing.
func (c *Call) ParseWrite(cmd *Command, args [][]byte) (w Write, err error) {
	defer c.recoverPanic(&err)
	size := writeSize(cmd, args)
	if err := c.CheckWriteSize(size); err != nil {
		return w, err
	}
	c.Command = cmd
	w, err = cmd.Write(c, args)
	w.bytes = size + w.StoredBytes
	return w, err
}

// Weigh returns a write's work, or why it is refused. The disk is checked
// here, so that a removal is not refused for the other writes of its proposal.
func (c *Call) Weigh(w Write) (work int, err error) {
	if err := c.Engine.CheckDisk(w.Op); err != nil {
		return 0, err
	}
	return c.Engine.Weigh(w.Op, w.bytes)
}

// Propose submits operations whose work adds up to this much.
func (c *Call) Propose(work int, ops ...engine.Op) engine.Future {
	if work <= engine.MaxSharedWork {
		return c.Engine.Submit(ops...)
	}
	c.committing = true
	future := c.Engine.SubmitLarge(ops...)
	c.committing = false
	return future
}

// AwaitApplied waits for a proposal's results, and has the client hold its output back until it is durable.
func (c *Call) AwaitApplied(future engine.Future) error {
	c.committing = true
	err := future.Applied()
	c.committing = false
	if err == nil {
		c.Client.SendAfter(future)
	}
	return err
}

// ReplyTo writes the reply to a write that has been applied.
func (c *Call) ReplyTo(w Write) (err error) {
	defer c.recoverPanic(&err)
	return w.Reply(c, w.Op)
}

// recoverPanic turns a handler's panic into the end of its own connection. A panic
// in a commit must end the process, since other clients wait for that commit.
func (c *Call) recoverPanic(err *error) {
	if c.committing {
		return
	}
	if cause := recover(); cause != nil {
		c.Logger.Error().Interface("panic", cause).Bytes("stack", debug.Stack()).Msg("a command panicked")
		*err, c.Closing = errPanic, true
	}
}

// Spill sends the output if much has gathered. A read handler calls it between
// the parts of a reply that may be huge, holding no lock, since it waits for the
// client. After false, the rest need not be written: the client is gone, or the
// command will run again when there is memory for its reply.
func (c *Call) Spill() bool { return c.Needs == 0 && (len(c.Out) < FlushBytes || c.overflow()) }

// Full reports whether so much output has gathered that it is to be sent.
func (c *Call) Full() bool { return len(c.Out) >= FlushBytes+c.Slack }

// overflow applies the slack, so that Spill stays small enough to be inlined.
func (c *Call) overflow() bool { return !c.Full() || c.Output == nil || c.Output.Overflow() }

// Expect is for a handler that is about to load this many bytes in one piece. It must treat false as Spill's.
func (c *Call) Expect(bytes int) bool {
	return bytes < FlushBytes || c.Output == nil || c.Output.Reserve(bytes)
}

// AppendLarge writes a part of a reply, of about this size, that render can produce again.
func (c *Call) AppendLarge(size int, render func(dst []byte) ([]byte, error)) (more bool, err error) {
	if c.Client != nil {
		return c.Client.SendLarge(size, render)
	}
	if !c.Expect(size) {
		return false, nil
	}
	c.Out, err = render(c.Out)
	return err == nil && c.Spill(), err
}

// EmptyOut keeps the output's memory, unless a large reply has grown it.
func (c *Call) EmptyOut() {
	if c.Out = c.Out[:0]; cap(c.Out) > 2*(FlushBytes+c.Slack) {
		c.Out = nil
	}
}
