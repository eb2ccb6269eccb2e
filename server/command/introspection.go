package command

import (
	"bytes"
	"slices"
	"strings"

	"feedline/engine/refusal"
	"feedline/server/glob"
	"feedline/server/resp"
)

// Introspection returns COMMAND and its subcommands, which describe the table.
func Introspection() []Command {
	return Group("server", 0, []Command{{
		Name: "COMMAND", Arity: -1, Read: commandInfo,
		Summary: "Describes every command's arity, flags and keys.", Cost: "O(commands)",
	}, {
		Name: "COMMAND INFO", Syntax: "[name ...]", Arity: -2, Read: commandInfo,
		Summary: "Describes these commands' arity, flags and keys.", Cost: "O(commands)",
	}, {
		Name: "COMMAND DOCS", Syntax: "[name ...]", Arity: -2, Read: commandDocs,
		Summary: "Gives the summaries and arguments from which redis-cli makes its hints.", Cost: "O(commands)",
	}, {
		Name: "COMMAND COUNT", Arity: 2, Read: commandCount,
		Summary: "Counts the commands.", Cost: "O(1)",
	}, {
		Name: "COMMAND LIST", Syntax: "[FILTERBY PATTERN pattern]", Arity: -2, Read: commandList,
		Summary: "Lists the names of commands and subcommands.", Cost: "O(commands)",
	}, {
		Name: "COMMAND GETKEYS", Syntax: "command [argument ...]", Arity: -3, Read: commandGetKeys,
		Summary: "Picks the keys out of a request.", Cost: "O(arguments)",
	}})
}

// namedCommands finds what a COMMAND request names, with nil for an unknown name, or else every command.
func (t *Table) namedCommands(args [][]byte) []*Command {
	if len(args) <= 2 {
		return sortedCommands(t.byName)
	}
	var found []*Command
	for _, label := range args[2:] {
		name, sub, isSub := bytes.Cut(label, []byte("|"))
		cmd := lookup(t.byName, name)
		if cmd != nil && isSub {
			cmd = lookup(cmd.subcommands, sub)
		}
		found = append(found, cmd)
	}
	return found
}

func commandInfo(c *Call, args [][]byte) error {
	found := c.Table.namedCommands(args)
	c.Array(len(found))
	for i := 0; i < len(found) && c.Spill(); i++ {
		writeInfo(&c.Writer, found[i])
	}
	return nil
}

func writeInfo(r *resp.Writer, cmd *Command) {
	if cmd == nil {
		r.Null()
		return
	}
	r.Array(10)
	r.BulkString(cmd.Label)
	r.Integer(int64(cmd.Arity))
	writeStatuses(r, cmd.flagNames())
	r.Integer(int64(cmd.Keys.First))
	r.Integer(int64(cmd.Keys.Last))
	r.Integer(int64(cmd.Keys.Step))
	categories := cmd.Categories()
	r.Set(len(categories))
	for _, category := range categories {
		r.Status("@" + category)
	}
	r.Set(0) // routing tips
	r.Set(0) // key specifications, which the three positions make needless
	r.Array(len(cmd.subcommands))
	for _, sub := range sortedCommands(cmd.subcommands) {
		writeInfo(r, sub)
	}
}

// If returns the word if the condition holds, or else "".
func If(word string, holds bool) string {
	if holds {
		return word
	}
	return ""
}

// WordsThatHold lists the results of If that are not empty.
func WordsThatHold(words ...string) []string {
	return slices.DeleteFunc(words, func(word string) bool { return word == "" })
}

func (cmd *Command) flagNames() []string {
	return WordsThatHold(
		If("write", cmd.writesData()),
		If("readonly", cmd.Write == nil && cmd.Has(ReadsData) || cmd.Has(Scripts) && cmd.Has(ReadsKeys)),
		If("denyoom", cmd.Has(Grows)),
		If("admin", cmd.Has(Admin)),
		If("pubsub", cmd.Has(PubSub)),
		If("fast", cmd.Has(Fast)),
		If("no_auth", cmd.Has(BeforeAuth)),
		If("movablekeys", cmd.hasMovableKeys()),
	)
}

func writeStatuses(r *resp.Writer, words []string) {
	r.Set(len(words))
	for _, word := range words {
		r.Status(word)
	}
}

func commandDocs(c *Call, args [][]byte) error {
	found := slices.DeleteFunc(c.Table.namedCommands(args), func(cmd *Command) bool { return cmd == nil })
	c.Map(len(found))
	for i := 0; i < len(found) && c.Spill(); i++ {
		writeDocs(&c.Writer, found[i])
	}
	return nil
}

// writeDocs writes one pair of a map.
func writeDocs(r *resp.Writer, cmd *Command) {
	arguments := parseSyntax(cmd.Syntax)
	r.BulkString(cmd.Label)
	r.Map(2 + min(len(cmd.Cost), 1) + min(len(arguments), 1) + min(len(cmd.subcommands), 1))
	r.TextField("summary", strings.ReplaceAll(cmd.Summary, "`", ""))
	r.TextField("group", cmd.Group)
	if cmd.Cost != "" {
		r.TextField("complexity", cmd.Cost)
	}
	writeArguments(r, arguments)
	if cmd.subcommands != nil {
		r.BulkString("subcommands")
		r.Map(len(cmd.subcommands))
		for _, sub := range sortedCommands(cmd.subcommands) {
			writeDocs(r, sub)
		}
	}
}

// writeArguments writes one pair of a map, or nothing for no arguments.
func writeArguments(r *resp.Writer, arguments []argument) {
	if len(arguments) == 0 {
		return
	}
	r.BulkString("arguments")
	r.Array(len(arguments))
	for _, arg := range arguments {
		flags := WordsThatHold(If("optional", arg.optional), If("multiple", arg.multiple),
			If("multiple_token", arg.tokenRepeats))
		r.Map(3 + min(len(arg.token), 1) + min(len(arg.parts), 1))
		r.TextField("name", arg.name)
		r.TextField("type", arg.kind)
		if arg.token != "" {
			r.TextField("token", arg.token)
		}
		r.BulkString("flags")
		writeStatuses(r, flags)
		writeArguments(r, arg.parts)
	}
}

func commandCount(c *Call, _ [][]byte) error {
	c.Integer(int64(len(c.Table.byName)))
	return nil
}

func commandList(c *Call, args [][]byte) error {
	pattern := "*"
	if len(args) == 5 && IsWord(args[2], "FILTERBY") && IsWord(args[3], "PATTERN") {
		pattern = strings.ToLower(string(args[4]))
	} else if len(args) > 2 {
		return ErrSyntax
	}
	var labels []string
	for _, cmd := range c.Table.All {
		if glob.Match(pattern, cmd.Label) {
			labels = append(labels, cmd.Label)
		}
	}
	slices.Sort(labels)
	c.BulkStrings(labels...)
	return nil
}

func commandGetKeys(c *Call, args [][]byte) error {
	request := args[2:]
	cmd, err := c.Table.Resolve(request)
	switch {
	case cmd == nil:
		return refusal.Error("ERR Invalid command specified")
	case cmd.Keys.First == 0 && !cmd.hasMovableKeys():
		return refusal.Error("ERR The command has no key arguments")
	case err != nil:
		return refusal.Error("ERR Invalid number of arguments specified for command")
	}
	keys := cmd.KeysOf(request)
	c.Array(len(keys))
	for _, key := range keys {
		c.Bulk(key)
	}
	return nil
}
