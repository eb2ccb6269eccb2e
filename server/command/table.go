package command

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"feedline/engine/refusal"
)

// maxNameBytes is longer than the name of any command or subcommand.
const maxNameBytes = 24

// Table is every command that a node knows.
type Table struct {
	All    []*Command          // subcommands too, in the order of declaration
	byName map[string]*Command // by lower-case name
}

// NewTable panics if a name is declared twice.
func NewTable(families ...[]Command) *Table {
	t := &Table{byName: map[string]*Command{}}
	for _, row := range slices.Concat(families...) {
		name, sub, isSub := strings.Cut(strings.ToLower(row.Name), " ")
		cmd := t.entry(t.byName, name, name, row.Group)
		if isSub {
			if cmd.subcommands == nil {
				t.addHelp(cmd, row.Flags&KeepsCaching)
			}
			cmd = t.entry(cmd.subcommands, sub, name+"|"+sub, row.Group)
		}
		if cmd.Read != nil || cmd.Write != nil {
			panic("command declared twice: " + row.Name)
		}
		row.Label, row.Index, row.subcommands = cmd.Label, cmd.Index, cmd.subcommands
		*cmd = row
		cmd.deriveTraits()
	}
	return t
}

// entry finds or adds a row. A new one is a bare container until it is filled.
func (t *Table) entry(names map[string]*Command, name, label, group string) *Command {
	if names[name] == nil {
		names[name] = &Command{
			Name: strings.ToUpper(strings.ReplaceAll(label, "|", " ")), Summary: "A container for subcommands.",
			Arity: -2, Group: group, Label: label, Index: len(t.All),
		}
		t.All = append(t.All, names[name])
	}
	return names[name]
}

func (t *Table) addHelp(parent *Command, flags Flags) {
	parent.subcommands = map[string]*Command{}
	help := t.entry(parent.subcommands, "help", parent.Label+"|help", parent.Group)
	help.Summary, help.Cost, help.Arity, help.Flags = "Lists the subcommands.", "O(1)", 2, flags
	help.Read = func(c *Call, _ [][]byte) error {
		c.Array(2 * len(parent.subcommands))
		for _, sub := range sortedCommands(parent.subcommands) {
			c.Status(sub.Usage())
			c.Status("    " + sub.Summary)
		}
		return nil
	}
}

func sortedCommands(names map[string]*Command) []*Command {
	return slices.SortedFunc(maps.Values(names), func(a, b *Command) int { return strings.Compare(a.Label, b.Label) })
}

// Resolve finds a request's command and checks its arity.
func (t *Table) Resolve(args [][]byte) (*Command, error) {
	cmd := lookup(t.byName, args[0])
	if cmd == nil {
		return nil, unknownCommand(args)
	}
	if cmd.subcommands != nil && len(args) > 1 {
		parent := cmd
		if cmd = lookup(parent.subcommands, args[1]); cmd == nil {
			return nil, refusal.Errorf("ERR unknown subcommand '%s'. Try %s HELP.", Excerpt(args[1]), parent.Name)
		}
	}
	if len(args) != cmd.Arity && (cmd.Arity > 0 || len(args) < -cmd.Arity) {
		return cmd, cmd.WrongArity()
	}
	if form := cmd.AsRead; form != nil && form.When(args) {
		read := *cmd
		read.Write, read.Read, read.Flags = nil, form.Read, form.Flags
		return &read, nil
	}
	return cmd, nil
}

func lookup(names map[string]*Command, name []byte) *Command {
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
	return refusal.Errorf("ERR unknown command '%s', with args beginning with: %s", Excerpt(args[0]), quoted)
}
