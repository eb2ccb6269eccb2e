package command

import (
	"maps"
	"slices"
	"strings"
)

// User is whom a connection acts for.
type User interface {
	// Permit returns why the user may not run a request of the right arity, or nil.
	Permit(cmd *Command, args [][]byte) error
	// Restrictions is the user's name and rules, for a script to take to other nodes. It is "" if the user may do everything.
	Restrictions() string
}

// redisGroups gives the ACL category, if any, of each of Redis's groups. Every other group of data commands is of feeds.
var redisGroups = map[string]string{
	"generic": "keyspace", "string": "string", "hash": "hash", "list": "list", "set": "set", "sorted-set": "sortedset",
	"stream": "stream", "bitmap": "bitmap", "hyperloglog": "hyperloglog", "geo": "geo", "pubsub": "pubsub",
	"transactions": "transaction", "scripting": "scripting", "connection": "connection", "server": "", "cluster": "",
}

// dangerous is the commands that Redis calls so, beside those with Admin.
var dangerous = []string{"FLUSHALL", "FLUSHDB", "SWAPDB", "KEYS", "SORT", "SORT_RO", "INFO", "ROLE", "LASTSAVE"}

// Categories lists every ACL category.
func Categories() []string {
	all := slices.AppendSeq([]string{"read", "write", "feed", "admin", "dangerous", "fast", "slow", "blocking"}, maps.Values(redisGroups))
	return slices.Sorted(slices.Values(WordsThatHold(all...)))
}

// Categories derives a command's from its group and flags.
func (cmd *Command) Categories() []string {
	return WordsThatHold(
		If("read", cmd.readsData()), If("write", cmd.writesData()), redisGroups[cmd.Group], If("feed", cmd.OfFeeds()),
		If("admin", cmd.Has(Admin)), If("fast", cmd.Has(Fast)), If("slow", !cmd.Has(Fast)), If("blocking", cmd.Has(Blocks)),
		If("dangerous", cmd.Has(Admin) || slices.Contains(dangerous, cmd.Name)),
	)
}

func (cmd *Command) writesData() bool { return cmd.Write != nil && !cmd.Has(Scripts) }

func (cmd *Command) readsData() bool {
	return cmd.Write == nil && cmd.Has(ReadsData) && !cmd.Has(Admin|NeverQueued) && cmd.Group != "cluster"
}

// OfFeeds reports whether the command reads or writes feeds.
func (cmd *Command) OfFeeds() bool { return cmd.traits.ofFeeds }

// Publishes reports whether the command sends a message to a channel.
func (cmd *Command) Publishes() bool { return cmd.traits.publishes }

// RunsInScripts reports whether the command does the same on every node, or can wait until the commit is made.
func (cmd *Command) RunsInScripts() bool { return cmd.traits.inScripts }

// Channels picks the channels or the patterns out of a request that listens or publishes.
func (cmd *Command) Channels(args [][]byte) (names [][]byte, arePatterns bool) {
	switch first, _, _ := strings.Cut(cmd.Syntax, " "); {
	case cmd.Publishes():
		return args[1:2], false
	case cmd.Has(PubSub) && (first == "pattern" || strings.HasSuffix(first, "channel") && first[0] != '['):
		return args[1:], first == "pattern"
	}
	return nil, false
}

// traits is what NewTable derives from a row.
type traits struct {
	ofFeeds, publishes, inScripts bool
	// countAt is the position of numkeys, or 0.
	countAt         int
	streams, stores bool
}

func (cmd *Command) deriveTraits() {
	_, ofRedis := redisGroups[cmd.Group]
	data, t := cmd.readsData() || cmd.writesData(), &cmd.traits
	t.ofFeeds = data && !ofRedis && !cmd.Has(ReadsKeys)
	t.publishes = cmd.Has(PubSub) && strings.HasSuffix(cmd.Syntax, "channel message")
	t.inScripts = t.publishes || !cmd.Has(Admin|NeedsClient|Scripts) && (data || cmd.Has(Selects|Stateless))
	if i := slices.Index(strings.Fields(cmd.Syntax), "numkeys"); i >= 0 {
		t.countAt = len(strings.Fields(cmd.Name)) + i
	}
	t.streams, t.stores = strings.Contains(cmd.Syntax, "STREAMS "), strings.Contains(cmd.Syntax, "STORE destination")
}

// KeysOf picks the keys out of a request of the right arity: those of Keys, and those that its
// syntax places after numkeys, STREAMS or STORE. The result may share memory with args.
func (cmd *Command) KeysOf(args [][]byte) [][]byte {
	t := cmd.traits
	switch {
	case t.countAt > 0:
		count, _ := ParseInteger(args[t.countAt]) // the handler refuses a wrong one
		counted := args[t.countAt+1:]
		counted = counted[:max(0, min(count, int64(len(counted))))]
		if cmd.Keys.First > 0 && cmd.Keys.First < t.countAt {
			return slices.Concat(args[cmd.Keys.First:t.countAt], counted)
		}
		return counted
	case t.streams:
		for i := 1; i < len(args); i++ {
			if IsWord(args[i], "GROUP") {
				i += 2 // a group or a consumer may be called STREAMS
			} else if IsWord(args[i], "STREAMS") {
				return args[i+1:][:(len(args)-i-1)/2]
			}
		}
		return nil
	}
	keys := slices.Clip(cmd.Keys.Of(args))
	for i := 2; t.stores && i+1 < len(args); i++ {
		if IsWord(args[i], "STORE") {
			keys = append(keys, args[i+1])
		}
	}
	return keys
}

func (cmd *Command) hasMovableKeys() bool {
	return cmd.traits.countAt > 0 || cmd.traits.streams || cmd.traits.stores
}
