package acl

import (
	"fmt"
	"slices"

	"feedline/server/command"
	"feedline/server/glob"
)

// blindWrites show nothing of a value, so write access is enough for them. Any other write needs read access too.
var blindWrites = []string{
	"SET", "SETEX", "PSETEX", "SETNX", "MSET", "MSETNX", "APPEND", "SETRANGE", "DEL", "UNLINK", "EXPIRE", "PEXPIRE", "EXPIREAT",
	"PEXPIREAT", "PERSIST", "HSET", "HMSET", "HSETNX", "HDEL", "LPUSH", "RPUSH", "SADD", "SREM", "ZADD", "ZREM", "XADD", "PFADD",
}

// Denial is why a request may not run.
type Denial struct {
	user string
	kind string // "command", "key", "channel", or "" for what needs every key
	name []byte
}

// Brief is the text for the user, which repeats no key or channel.
func (d *Denial) Brief() string {
	if d.kind == "key" || d.kind == "channel" {
		return "No permissions to access a " + d.kind
	}
	return d.Detail()
}

// Detail is the text for ACL DRYRUN.
func (d *Denial) Detail() string {
	switch d.kind {
	case "":
		return fmt.Sprintf("User %s needs the key pattern * to run this '%s' command", d.user, d.name)
	case "command":
		return fmt.Sprintf("User %s has no permissions to run the '%s' command", d.user, d.name)
	}
	return fmt.Sprintf("User %s has no permissions to access the '%s' %s", d.user, command.Excerpt(d.name), d.kind)
}

// Check returns nil if a request of the right arity may run.
func (r *Rules) Check(cmd *command.Command, args [][]byte) *Denial {
	switch {
	case cmd.Has(command.BeforeAuth):
		return nil
	case !r.hasCommand(cmd, args):
		return &Denial{r.name, "command", []byte(cmd.Label)}
	}
	needed := neededAccess(cmd, args)
	if cmd.OfFeeds() && !r.hasKeys(needed) || readsByPattern(cmd, args) && !r.hasKeys(readAccess) {
		return &Denial{r.name, "", []byte(cmd.Label)}
	}
	names, arePatterns := cmd.Channels(args)
	for _, name := range names {
		if !r.hasChannel(name, arePatterns) {
			return &Denial{r.name, "channel", name}
		}
	}
	if cmd.Has(command.PubSub) { // a shard channel is a key only for routing
		return nil
	}
	for _, key := range cmd.KeysOf(args) {
		if !r.grants(needed, func(pattern string) bool { return glob.Match(pattern, string(key)) }) {
			return &Denial{r.name, "key", key}
		}
	}
	return nil
}

func (r *Rules) hasCommand(cmd *command.Command, args [][]byte) bool {
	return r.allowed[cmd.Index] || len(args) > 1 && slices.ContainsFunc(r.firstArguments, func(a firstArgument) bool {
		return a.command == cmd.Index && command.IsWord(args[1], a.word)
	})
}

func hasOption(options [][]byte, words ...string) bool {
	return slices.ContainsFunc(options, func(option []byte) bool {
		return slices.ContainsFunc(words, func(word string) bool { return command.IsWord(option, word) })
	})
}

func neededAccess(cmd *command.Command, args [][]byte) access {
	switch {
	case cmd.Write == nil || cmd.Has(command.Scripts) && cmd.Has(command.ReadsKeys):
		return readAccess
	case slices.Contains(blindWrites, cmd.Name) && !hasOption(args[2:], "GET", "INCR"):
		return writeAccess
	}
	return fullAccess
}

// readsByPattern reports whether a request reads keys that it does not name.
func readsByPattern(cmd *command.Command, args [][]byte) bool {
	return (cmd.Name == "SORT" || cmd.Name == "SORT_RO") && hasOption(args[2:], "BY", "GET")
}

func (r *Rules) hasKeys(needed access) bool {
	return r.grants(needed, func(pattern string) bool { return pattern == "*" })
}

func (r *Rules) grants(needed access, covers func(pattern string) bool) bool {
	for _, k := range r.keys {
		if k.access&needed != 0 && (k.pattern == "*" || covers(k.pattern)) {
			if needed &^= k.access; needed == 0 {
				return true
			}
		}
	}
	return false
}

// hasChannel allows a pattern only if a rule spells it the same.
func (r *Rules) hasChannel(name []byte, isPattern bool) bool {
	return slices.ContainsFunc(r.channels, func(rule string) bool {
		return rule == "*" || isPattern && rule == string(name) || !isPattern && glob.Match(rule, string(name))
	})
}
