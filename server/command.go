package server

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"feedline/engine"
	"feedline/engine/feed/write"
	"feedline/engine/refusal"
)

// command is one row of the table that drives dispatch, COMMAND, statistics and docs/commands.md.
type command struct {
	name    string // upper case; "CLIENT LIST" is a subcommand of CLIENT
	syntax  string // what follows the name, such as "key [EX seconds | PERSIST] [field ...]"
	summary string
	cost    string // time complexity
	// arity counts the name and subcommand too. A negative one is a minimum.
	arity int
	flags commandFlags
	keys  keyRange
	// sees is what a read of feeds depends on: these aspects of the user whom it names first, and reactions
	// if it has WITHCOUNTS. None stands for all, of anyone. In a transaction, the fewer the faster.
	sees write.Aspects
	// preload is set for a read so small that, in a pipeline, looking ahead at the next keys pays.
	preload func(c *conn, keys [][]byte)

	// A command has one of these. Both get the whole request, with the name in args[0].
	read  readHandler
	write writeHandler

	// Set by register.
	group       string
	label       string // as Redis spells it: "client|list"
	index       int    // in commandTable.all
	subcommands map[string]*command
}

// readHandler writes a reply to c, after the connection's earlier writes have been applied.
// If it returns an error, that replaces whatever it wrote. It must not keep args.
type readHandler func(c *conn, args [][]byte) error

// writeHandler only parses. The operation may point into the arguments, which
// stay as they are until the reply is written, but must not keep the args slice itself.
type writeHandler func(c *conn, args [][]byte) (pendingWrite, error)

// pendingWrite is a parsed write command.
type pendingWrite struct {
	op engine.Op
	// reply writes the result of op once it is applied, or returns its refusal.
	reply func(c *conn, op engine.Op) error
	// unbounded is set if the reply can be far larger than the request, so that such replies do not pile up.
	unbounded bool
}

// keyRange gives the positions of a command's keys. A negative last counts from the end.
type keyRange struct{ first, last, step int }

var (
	firstKey = keyRange{1, 1, 1}
	everyKey = keyRange{1, -1, 1}
)

type commandFlags uint16

const (
	// flagData marks a read of feeds or cache keys, which a node that is behind refuses.
	flagData commandFlags = 1 << iota
	flagFast
	flagAdmin
	flagPubSub
	// flagBeforeAuth allows a command before AUTH.
	flagBeforeAuth
	// flagSubscribed allows a command on a RESP2 connection that has subscriptions.
	flagSubscribed
	// flagCache marks a read of cache keys, which CLIENT TRACKING follows.
	flagCache
	// flagGrows marks a write that is refused when cache keys are out of memory.
	flagGrows
	// flagNeverQueued runs a command at once, even after MULTI.
	flagNeverQueued
	// flagNoTransaction refuses a command after MULTI, because it would break up the reply to EXEC.
	flagNoTransaction
	// flagSplices marks a write that adds a whole chunk of a string to the commit, however little it changes.
	flagSplices
	// flagSelects marks a command that changes the database of those after it.
	flagSelects
)

// maxNameBytes is longer than the name of any command or subcommand.
const maxNameBytes = 24

type commandTable struct {
	byName map[string]*command // by lower-case name
	all    []*command          // subcommands too, in the order of declaration
}

var commands = commandTable{byName: map[string]*command{}}

// register adds a family of commands. Each family calls it from its own file's init.
func register(group string, family []command) {
	for _, declared := range family {
		name, sub, isSub := strings.Cut(strings.ToLower(declared.name), " ")
		cmd := commands.entry(commands.byName, name, name, group)
		if isSub {
			cmd = commands.subcommand(cmd, sub)
		}
		if cmd.read != nil || cmd.write != nil {
			panic("command declared twice: " + declared.name)
		}
		declared.group, declared.label, declared.index, declared.subcommands = group, cmd.label, cmd.index, cmd.subcommands
		*cmd = declared
	}
}

// entry finds or adds a row. A new one is a bare container until register fills it.
func (t *commandTable) entry(names map[string]*command, name, label, group string) *command {
	if names[name] == nil {
		names[name] = &command{
			name: strings.ToUpper(strings.ReplaceAll(label, "|", " ")), summary: "A container for subcommands.",
			arity: -2, group: group, label: label, index: len(t.all),
		}
		t.all = append(t.all, names[name])
	}
	return names[name]
}

func (t *commandTable) subcommand(parent *command, name string) *command {
	if parent.subcommands == nil {
		parent.subcommands = map[string]*command{}
		help := t.subcommand(parent, "help")
		help.summary, help.cost, help.arity = "Lists the subcommands.", "O(1)", 2
		help.read = func(c *conn, _ [][]byte) error { return listSubcommands(c, parent) }
	}
	return t.entry(parent.subcommands, name, parent.label+"|"+name, parent.group)
}

func listSubcommands(c *conn, parent *command) error {
	c.array(2 * len(parent.subcommands))
	for _, sub := range sortedCommands(parent.subcommands) {
		c.status(sub.usage())
		c.status("    " + sub.summary)
	}
	return nil
}

func sortedCommands(names map[string]*command) []*command {
	return slices.SortedFunc(maps.Values(names), func(a, b *command) int { return strings.Compare(a.label, b.label) })
}

func (cmd *command) usage() string { return strings.TrimSpace(cmd.name + " " + cmd.syntax) }

// resolve finds a request's command and checks its arity.
func resolve(args [][]byte) (*command, error) {
	cmd := lookup(commands.byName, args[0])
	if cmd == nil {
		return nil, unknownCommand(args)
	}
	if cmd.subcommands != nil && len(args) > 1 {
		parent := cmd
		if cmd = lookup(parent.subcommands, args[1]); cmd == nil {
			return nil, refusal.Errorf("ERR unknown subcommand '%s'. Try %s HELP.", excerpt(args[1]), parent.name)
		}
	}
	if len(args) != cmd.arity && (cmd.arity > 0 || len(args) < -cmd.arity) {
		return cmd, wrongArity(cmd.label)
	}
	return cmd, nil
}

func lookup(names map[string]*command, name []byte) *command {
	var lower [maxNameBytes]byte
	if len(name) > len(lower) {
		return nil
	}
	for i, b := range name {
		lower[i] = lowerASCII(b)
	}
	return names[string(lower[:len(name)])]
}

// unknownCommand has Redis's wording, which clients match.
func unknownCommand(args [][]byte) error {
	var quoted []byte
	for _, arg := range args[1:] {
		if len(quoted) >= maxExcerptBytes {
			break
		}
		quoted = fmt.Appendf(quoted, "'%s' ", arg[:min(len(arg), maxExcerptBytes-len(quoted))])
	}
	return refusal.Errorf("ERR unknown command '%s', with args beginning with: %s", excerpt(args[0]), quoted)
}
