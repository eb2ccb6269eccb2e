package feedcmd

import (
	"feedline/engine/feed/query"
	"feedline/engine/feed/write"
	"feedline/server/command"
)

// maxMuteSeconds is about a thousand years, and far from overflowing a time.
const maxMuteSeconds = 1 << 35

func filterCommands() []command.Command {
	return command.Group("filters", 0, []command.Command{{
		Name: "FMUTE", Syntax: "user other [REPOSTS] [EX seconds]",
		Summary: "Hides another's posts, or only their reposts, for good or for a time. Replies 1 if it changed anything.",
		Cost:    "O(1)", Arity: -3, Keys: command.FirstKey, Write: fmute,
	}, {
		Name: "FUNMUTE", Syntax: "user other", Summary: "Ends a mute. Replies 1 or 0.",
		Cost: "O(1)", Arity: 3, Keys: command.FirstKey, Write: funmute,
	}, {
		Name: "FBLOCK", Syntax: "user other", Summary: "Hides two users from each other and removes their follows. Replies 1 or 0.",
		Cost: "O(1)", Arity: 3, Keys: command.FirstKey, Write: fblock,
	}, {
		Name: "FUNBLOCK", Syntax: "user other", Summary: "Ends a block. Replies 1 or 0.",
		Cost: "O(1)", Arity: 3, Keys: command.FirstKey, Write: funblock,
	}, {
		Name: "FMUTED", Syntax: "user" + namesSyntax, Summary: "Replies with the next cursor and those whom a user mutes.",
		Cost: "O(COUNT)", Arity: -2, Flags: command.ReadsData, Keys: command.FirstKey, Read: listNames("user", query.Muted),
	}, {
		Name: "FBLOCKED", Syntax: "user" + namesSyntax, Summary: "Replies with the next cursor and those whom a user blocks.",
		Cost: "O(COUNT)", Arity: -2, Flags: command.ReadsData, Keys: command.FirstKey, Read: listNames("user", query.Blocked),
	}})
}

func fmute(c *command.Call, args [][]byte) (command.Write, error) {
	a := argsOf(c, args)
	op := &write.Mute{User: a.name("user"), Other: a.name("other")}
	for a.nextOption() {
		switch {
		case a.is("REPOSTS"):
			op.RepostsOnly = true
		case a.is("EX"):
			op.ForMs = 1000 * a.positive("EX", maxMuteSeconds)
		default:
			a.unknown()
		}
	}
	return a.write(op, answerNumber)
}

func funmute(c *command.Call, args [][]byte) (command.Write, error) {
	a := argsOf(c, args)
	return a.write(&write.Unmute{User: a.name("user"), Other: a.name("other")}, answerNumber)
}

func fblock(c *command.Call, args [][]byte) (command.Write, error) {
	a := argsOf(c, args)
	return a.write(&write.Block{User: a.name("user"), Other: a.name("other")}, answerNumber)
}

func funblock(c *command.Call, args [][]byte) (command.Write, error) {
	a := argsOf(c, args)
	return a.write(&write.Unblock{User: a.name("user"), Other: a.name("other")}, answerNumber)
}
