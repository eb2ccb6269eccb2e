package acl

import (
	"fmt"
	"math"
	"slices"

	"feedline/server/command"
	"feedline/server/glob"
)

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
	denial, _ := r.CheckWithin(cmd, args, math.MaxInt)
	return denial
}

// CheckWithin counts its work as glob.MatchWithin does. Past the limit, no pattern matches.
func (r *Rules) CheckWithin(cmd *command.Command, args [][]byte, limit int) (denial *Denial, work int) {
	c := check{Rules: r, limit: limit, work: ruleWork * (len(r.keys) + len(r.firstArguments))}
	denial = c.request(cmd, args)
	return denial, c.work
}

// ruleWork is what looking at a rule costs, beside matching it.
const ruleWork = 4

// check is one request on its way through the rules.
type check struct {
	*Rules
	limit, work int
}

func (c *check) request(cmd *command.Command, args [][]byte) *Denial {
	switch {
	case cmd.Has(command.BeforeAuth):
		return nil
	case !c.hasCommand(cmd, args):
		return &Denial{c.name, "command", []byte(cmd.Label)}
	}
	needs := neededAccess(cmd, args)
	if cmd.OfFeeds() && !c.hasKeys(needs.first) || readsByPattern(cmd, args) && !c.hasKeys(readAccess) {
		return &Denial{c.name, "", []byte(cmd.Label)}
	}
	names, arePatterns := cmd.Channels(args)
	for _, name := range names {
		if arePatterns && !c.hasChannelPattern(string(name)) || !arePatterns && !c.hasChannel(name) {
			return &Denial{c.name, "channel", name}
		}
	}
	if cmd.Has(command.PubSub) { // a shard channel is a key only for routing
		return nil
	}
	needed := needs.first
	for _, key := range cmd.KeysOf(args) {
		if !c.hasKey(key, needed) {
			return &Denial{c.name, "key", key}
		}
		needed = needs.rest
	}
	return nil
}

func (c *check) hasKey(key []byte, needed access) bool {
	return slices.ContainsFunc(c.keys, func(k keyPattern) bool {
		c.work += ruleWork
		return k.grants(needed) && c.matches(k.pattern, key)
	})
}

func (c *check) hasChannel(name []byte) bool {
	return slices.ContainsFunc(c.channels, func(rule string) bool {
		c.work += ruleWork
		return c.matches(rule, name)
	})
}

func (c *check) matches(pattern string, name []byte) bool {
	matched, work := glob.MatchWithin(pattern, name, c.limit-c.work)
	c.work += work
	return matched
}

func (r *Rules) hasCommand(cmd *command.Command, args [][]byte) bool {
	return r.allowed[cmd.Index] || len(args) > 1 && slices.ContainsFunc(r.firstArguments, func(a firstArgument) bool {
		return a.command == cmd.Index && command.IsWord(args[1], a.word)
	})
}

func (r *Rules) hasKeys(needed access) bool {
	return slices.ContainsFunc(r.keys, func(k keyPattern) bool { return k.pattern == "*" && k.grants(needed) })
}

// hasChannelPattern allows a pattern only if a rule spells it the same.
func (r *Rules) hasChannelPattern(pattern string) bool {
	return slices.ContainsFunc(r.channels, func(rule string) bool { return rule == "*" || rule == pattern })
}
