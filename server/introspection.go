package server

import (
	"bytes"
	"slices"
	"strings"

	"feedline/engine/refusal"
)

func init() {
	register("server", []command{
		{
			name: "COMMAND", arity: -1, read: commandInfo,
			summary: "Describes every command's arity, flags and keys.", cost: "O(commands)",
		},
		{
			name: "COMMAND INFO", syntax: "[name ...]", arity: -2, read: commandInfo,
			summary: "Describes these commands' arity, flags and keys.", cost: "O(commands)",
		},
		{
			name: "COMMAND DOCS", syntax: "[name ...]", arity: -2, read: commandDocs,
			summary: "Gives the summaries and arguments from which redis-cli makes its hints.", cost: "O(commands)",
		},
		{
			name: "COMMAND COUNT", arity: 2, read: commandCount,
			summary: "Counts the commands.", cost: "O(1)",
		},
		{
			name: "COMMAND LIST", syntax: "[FILTERBY PATTERN pattern]", arity: -2, read: commandList,
			summary: "Lists the names of commands and subcommands.", cost: "O(commands)",
		},
		{
			name: "COMMAND GETKEYS", syntax: "command [argument ...]", arity: -3, read: commandGetKeys,
			summary: "Picks the keys out of a request.", cost: "O(arguments)",
		},
	})
}

// namedCommands finds what a COMMAND request names, with nil for an unknown name, or else every command.
func namedCommands(args [][]byte) []*command {
	if len(args) <= 2 {
		return sortedCommands(commands.byName)
	}
	var found []*command
	for _, label := range args[2:] {
		name, sub, isSub := bytes.Cut(label, []byte("|"))
		cmd := lookup(commands.byName, name)
		if cmd != nil && isSub {
			cmd = lookup(cmd.subcommands, sub)
		}
		found = append(found, cmd)
	}
	return found
}

func commandInfo(c *conn, args [][]byte) error {
	found := namedCommands(args)
	c.array(len(found))
	for i := 0; i < len(found) && c.spill(); i++ {
		c.commandInfo(found[i])
	}
	return nil
}

func (r *reply) commandInfo(cmd *command) {
	if cmd == nil {
		r.null()
		return
	}
	r.array(10)
	r.bulkString(cmd.label)
	r.integer(int64(cmd.arity))
	r.statusSet(cmd.flagNames())
	r.integer(int64(cmd.keys.first))
	r.integer(int64(cmd.keys.last))
	r.integer(int64(cmd.keys.step))
	r.setOf(0) // ACL categories
	r.setOf(0) // routing tips
	r.setOf(0) // key specifications, which the three positions make needless
	r.array(len(cmd.subcommands))
	for _, sub := range sortedCommands(cmd.subcommands) {
		r.commandInfo(sub)
	}
}

// namedFlag is a word of a set that is there when its condition holds.
type namedFlag struct {
	name string
	set  bool
}

func setNames(flags ...namedFlag) (names []string) {
	for _, flag := range flags {
		if flag.set {
			names = append(names, flag.name)
		}
	}
	return names
}

func (cmd *command) flagNames() []string {
	return setNames(
		namedFlag{"write", cmd.write != nil},
		namedFlag{"readonly", cmd.write == nil && cmd.flags&flagData != 0},
		namedFlag{"denyoom", cmd.flags&flagGrows != 0},
		namedFlag{"admin", cmd.flags&flagAdmin != 0},
		namedFlag{"pubsub", cmd.flags&flagPubSub != 0},
		namedFlag{"fast", cmd.flags&flagFast != 0},
		namedFlag{"no_auth", cmd.flags&flagBeforeAuth != 0},
	)
}

func (r *reply) statusSet(words []string) {
	r.setOf(len(words))
	for _, word := range words {
		r.status(word)
	}
}

func commandDocs(c *conn, args [][]byte) error {
	found := slices.DeleteFunc(namedCommands(args), func(cmd *command) bool { return cmd == nil })
	c.mapOf(len(found))
	for i := 0; i < len(found) && c.spill(); i++ {
		c.commandDocs(found[i])
	}
	return nil
}

// commandDocs writes one pair of a map.
func (r *reply) commandDocs(cmd *command) {
	arguments := parseSyntax(cmd.syntax)
	r.bulkString(cmd.label)
	r.mapOf(2 + min(len(cmd.cost), 1) + min(len(arguments), 1) + min(len(cmd.subcommands), 1))
	r.textField("summary", strings.ReplaceAll(cmd.summary, "`", ""))
	r.textField("group", cmd.group)
	if cmd.cost != "" {
		r.textField("complexity", cmd.cost)
	}
	r.argumentsField(arguments)
	if cmd.subcommands != nil {
		r.bulkString("subcommands")
		r.mapOf(len(cmd.subcommands))
		for _, sub := range sortedCommands(cmd.subcommands) {
			r.commandDocs(sub)
		}
	}
}

// argumentsField writes one pair of a map, or nothing for no arguments.
func (r *reply) argumentsField(arguments []argument) {
	if len(arguments) == 0 {
		return
	}
	r.bulkString("arguments")
	r.array(len(arguments))
	for _, arg := range arguments {
		flags := setNames(namedFlag{"optional", arg.optional}, namedFlag{"multiple", arg.multiple},
			namedFlag{"multiple_token", arg.tokenRepeats})
		r.mapOf(3 + min(len(arg.token), 1) + min(len(arg.parts), 1))
		r.textField("name", arg.name)
		r.textField("type", arg.kind)
		if arg.token != "" {
			r.textField("token", arg.token)
		}
		r.bulkString("flags")
		r.statusSet(flags)
		r.argumentsField(arg.parts)
	}
}

func commandCount(c *conn, _ [][]byte) error {
	c.integer(int64(len(commands.byName)))
	return nil
}

func commandList(c *conn, args [][]byte) error {
	pattern := "*"
	if len(args) == 5 && isWord(args[2], "FILTERBY") && isWord(args[3], "PATTERN") {
		pattern = strings.ToLower(string(args[4]))
	} else if len(args) > 2 {
		return errSyntax
	}
	var labels []string
	for _, cmd := range commands.all {
		if matchGlob(pattern, cmd.label) {
			labels = append(labels, cmd.label)
		}
	}
	slices.Sort(labels)
	c.bulkStrings(labels...)
	return nil
}

func commandGetKeys(c *conn, args [][]byte) error {
	request := args[2:]
	cmd, err := resolve(request)
	switch {
	case cmd == nil:
		return refusal.Error("ERR Invalid command specified")
	case cmd.keys.first == 0:
		return refusal.Error("ERR The command has no key arguments")
	case err != nil:
		return refusal.Error("ERR Invalid number of arguments specified for command")
	}
	first, last, step := cmd.keys.first, cmd.keys.last, cmd.keys.step
	if last < 0 {
		last += len(request)
	}
	c.array((last-first)/step + 1)
	for i := first; i <= last; i += step {
		c.bulk(request[i])
	}
	return nil
}
