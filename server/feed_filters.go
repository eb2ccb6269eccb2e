package server

import (
	"feedline/engine/feed/query"
	"feedline/engine/feed/write"
)

// maxMuteSeconds is about a thousand years, and far from overflowing a time.
const maxMuteSeconds = 1 << 35

func init() {
	register("filters", []command{
		{
			name: "FMUTE", syntax: "user other [REPOSTS] [EX seconds]",
			summary: "Hides another's posts, or only their reposts, for good or for a time. Replies 1 if it changed anything.",
			cost:    "O(1)", arity: -3, keys: firstKey, write: fmute,
		},
		{
			name: "FUNMUTE", syntax: "user other", summary: "Ends a mute. Replies 1 or 0.",
			cost: "O(1)", arity: 3, keys: firstKey, write: funmute,
		},
		{
			name: "FBLOCK", syntax: "user other", summary: "Hides two users from each other and removes their follows. Replies 1 or 0.",
			cost: "O(1)", arity: 3, keys: firstKey, write: fblock,
		},
		{
			name: "FUNBLOCK", syntax: "user other", summary: "Ends a block. Replies 1 or 0.",
			cost: "O(1)", arity: 3, keys: firstKey, write: funblock,
		},
		{
			name: "FMUTED", syntax: "user" + namesSyntax, summary: "Replies with the next cursor and those whom a user mutes.",
			cost: "O(COUNT)", arity: -2, flags: flagData, keys: firstKey, read: listNames("user", query.Muted),
		},
		{
			name: "FBLOCKED", syntax: "user" + namesSyntax, summary: "Replies with the next cursor and those whom a user blocks.",
			cost: "O(COUNT)", arity: -2, flags: flagData, keys: firstKey, read: listNames("user", query.Blocked),
		},
	})
}

func fmute(_ *conn, args [][]byte) (pendingWrite, error) {
	a := argsOf(args)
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

func funmute(_ *conn, args [][]byte) (pendingWrite, error) {
	a := argsOf(args)
	return a.write(&write.Unmute{User: a.name("user"), Other: a.name("other")}, answerNumber)
}

func fblock(_ *conn, args [][]byte) (pendingWrite, error) {
	a := argsOf(args)
	return a.write(&write.Block{User: a.name("user"), Other: a.name("other")}, answerNumber)
}

func funblock(_ *conn, args [][]byte) (pendingWrite, error) {
	a := argsOf(args)
	return a.write(&write.Unblock{User: a.name("user"), Other: a.name("other")}, answerNumber)
}
