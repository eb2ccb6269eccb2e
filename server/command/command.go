// Package command defines what a command is and runs one without a socket: the table, the
// Call that a handler is given, and transactions.
//
// A read handler writes its reply to the call. A write handler only parses: it returns an
// operation, and a function that replies once the caller has had it applied. So a connection
// can propose many writes at once, and a transaction can run the same handlers in one commit.
//
// A table does not change once it is made. A Call belongs to one goroutine at a time and
// has no lock. Callers learn what a command may do from its row, never from its name.
package command

import (
	"strings"

	"feedline/engine"
	"feedline/engine/feed/write"
	"feedline/engine/refusal"
)

// Command is one row of the table that drives dispatch, COMMAND, statistics and docs/commands.md.
type Command struct {
	Name    string // upper case; "CLIENT LIST" is a subcommand of CLIENT
	Syntax  string // what follows the name, such as "key [EX seconds | PERSIST] [field ...]"
	Summary string
	Cost    string // time complexity
	// Arity counts the name and subcommand too. A negative one is a minimum.
	Arity int
	Flags Flags
	Keys  KeyRange
	// Sees gives what a read of feeds depends on. Without it, that is everything. In a transaction, the less the faster.
	Sees func(args [][]byte) write.Scope
	// Preload is set for a read so small that, in a pipeline, looking ahead at the next keys pays.
	Preload func(c *Call, keys [][]byte)

	// Waits is set for a command with the flag Blocks of which only some requests wait. The others run as usual.
	Waits func(c *Call, args [][]byte) bool
	// Await is what a read with the flag Blocks waits for. It may replace arguments, and Read then gets those.
	// While Call.TurnAt is set, a Read that finds nothing writes nothing, and the wait goes on.
	Await func(c *Call, args [][]byte) (*Wait, error)

	// A command has one of these. Both get the whole request, with the name in args[0].
	Read  ReadHandler
	Write WriteHandler
	// AsRead is for a write that some requests make a read.
	AsRead *ReadForm

	Group string // set by Group
	// Set by NewTable.
	Label       string // as Redis spells it: "client|list"
	Index       int    // in Table.All
	subcommands map[string]*Command
	traits      traits
}

// ReadForm replaces a row's flags and handler for the requests that When accepts.
type ReadForm struct {
	When  func(args [][]byte) bool
	Flags Flags
	Read  ReadHandler
}

// ReadHandler writes a reply to c, after the caller's earlier writes have been applied.
// If it returns an error, that replaces whatever it wrote. It must not keep args.
type ReadHandler func(c *Call, args [][]byte) error

// WriteHandler only parses. The operation may point into the arguments, which
// stay as they are until the reply is written, but must not keep the args slice itself.
type WriteHandler func(c *Call, args [][]byte) (Write, error)

// Replier writes the result of an operation that has been applied, or returns its refusal.
type Replier = func(c *Call, op engine.Op) error

// Write is a parsed write command.
type Write struct {
	Op    engine.Op
	Reply Replier
	// Unbounded is set if the reply is the first key's value, so that such replies do not pile up.
	Unbounded bool
	// ReplyBytes estimates any other reply that may be large.
	ReplyBytes int
	// StoredBytes estimates how much of the stored values it goes through, so that a long write takes its turn.
	StoredBytes int
	// Wait is set by a command with the flag Blocks.
	Wait *Wait

	bytes int // by writeSize, with StoredBytes
}

// KeyRange gives the positions of a command's keys. A negative Last counts from the end.
type KeyRange struct{ First, Last, Step int }

// The usual ranges.
var (
	FirstKey = KeyRange{1, 1, 1}
	EveryKey = KeyRange{1, -1, 1}
)

// Of picks the keys out of a request of the right arity. The result may share memory with args.
func (r KeyRange) Of(args [][]byte) (keys [][]byte) {
	if r.Last < 0 {
		r.Last += len(args)
	}
	if r.Step == 1 {
		return args[r.First : r.Last+1]
	}
	for i := r.First; i > 0 && i <= r.Last; i += r.Step {
		keys = append(keys, args[i])
	}
	return keys
}

// Flags say what a command does and where it may run. Nothing else tells commands apart.
type Flags uint32

const (
	// ReadsData marks a read of feeds or cache keys, which a node that is behind refuses.
	ReadsData Flags = 1 << iota
	// ReadsKeys goes with ReadsData on a read of cache keys, which CLIENT TRACKING follows.
	ReadsKeys
	// Fast, Admin and PubSub are Redis's categories of those names.
	Fast
	Admin
	PubSub
	// NeedsClient marks a command that uses Call.Client, and so runs only on a connection.
	NeedsClient
	// BeforeAuth allows a command before AUTH.
	BeforeAuth
	// WhileSubscribed allows a command on a RESP2 connection that has subscriptions.
	WhileSubscribed
	// Grows marks a write that is refused when cache keys are out of memory.
	Grows
	// NeverQueued runs a command at once, even after MULTI.
	NeverQueued
	// NoTransaction refuses a command after MULTI, because it would break up the reply to EXEC.
	NoTransaction
	// Splices marks a write that adds a whole chunk of a string to the commit, however little it changes.
	Splices
	// Selects marks a command that changes the database of those after it.
	Selects
	// KeepsCaching marks a command that does not use up a CLIENT CACHING before it.
	KeepsCaching
	// Blocks marks a write that waits, on a connection, until it can take an element.
	Blocks
	// Scripts marks a command that runs or stores scripts. What a script may do is checked as it runs.
	Scripts
	// Stateless lets scripts call a command that depends on nothing but its arguments and the call's time.
	Stateless
	// endsTransaction marks a command that discards the transaction even if it is rejected.
	endsTransaction
)

// Has reports whether the command has any of the flags.
func (cmd *Command) Has(flags Flags) bool { return cmd.Flags&flags != 0 }

// Usage is the name and the syntax.
func (cmd *Command) Usage() string { return strings.TrimSpace(cmd.Name + " " + cmd.Syntax) }

// WrongArity is the error for a request with too few or too many arguments.
func (cmd *Command) WrongArity() error {
	return refusal.Errorf("ERR wrong number of arguments for '%s' command", cmd.Label)
}

// Group gives commands their heading in the reference, and the flags that all of them have.
func Group(name string, shared Flags, rows []Command) []Command {
	for i := range rows {
		rows[i].Group = name
		rows[i].Flags |= shared
	}
	return rows
}
