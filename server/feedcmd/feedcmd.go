// Package feedcmd has the handlers of the feed commands, a file for each family.
//
// A handler parses its arguments, calls the engine once and replies. It keeps no state,
// takes no lock and needs no connection. A page is read and encoded without allocating.
package feedcmd

import (
	"slices"

	"feedline/engine/feed/timeline"
	"feedline/engine/feed/write"
	"feedline/server/command"
)

// Commands returns the feed commands, in the order of the reference.
func Commands() []command.Command {
	return slices.Concat(discoveryCommands(), filterCommands(), followCommands(), moderationCommands(), notificationCommands(), postCommands(), rankingCommands(), reactionCommands(), threadCommands(), timelineCommands())
}

// session begins a read of feeds.
func session(c *command.Call) *timeline.Session {
	if c.Session == nil {
		c.Session = new(timeline.Session)
	}
	return c.Session.Begin(c.Feeds, c.Now)
}

// sees says that a read depends on these aspects of the user whom it names first, and on reactions if it has WITHCOUNTS.
func sees(aspects write.Aspects) func(args [][]byte) write.Scope {
	return func(args [][]byte) write.Scope {
		scope := write.Scope{Aspects: aspects, User: args[1]}
		if slices.ContainsFunc(args, func(arg []byte) bool { return command.IsWord(arg, "WITHCOUNTS") }) {
			scope.Aspects |= write.Reactions
		}
		return scope
	}
}
