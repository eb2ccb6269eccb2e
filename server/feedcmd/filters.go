package feedcmd

import (
	"bytes"

	"feedline/engine/feed/query"
	"feedline/engine/feed/schema/graph"
	"feedline/engine/feed/write"
	"feedline/server/command"
)

func filterCommands() []command.Command {
	return command.Group("filters", 0, []command.Command{{
		Name: "FMUTE", Syntax: "user other [REPOSTS] [EX seconds]",
		Summary: "Hides another's posts, or only their reposts, for good or for a time. Replies 1 if it changed anything.",
		Cost:    "O(1)", Arity: -3, Keys: command.FirstKey, Write: fmute,
	}, {
		Name: "FUNMUTE", Syntax: "user other", Summary: "Ends both kinds of mute. Replies 1 or 0.",
		Cost: "O(1)", Arity: 3, Keys: command.FirstKey, Write: funmute,
	}, {
		Name: "FBLOCK", Syntax: "user other", Summary: "Hides two users from each other and removes their follows, requests and places in lists. Replies 1 or 0.",
		Cost: "O(1)", Arity: 3, Keys: command.FirstKey, Write: fblock,
	}, {
		Name: "FUNBLOCK", Syntax: "user other", Summary: "Ends a block. Replies 1 or 0.",
		Cost: "O(1)", Arity: 3, Keys: command.FirstKey, Write: funblock,
	}, {
		Name: "FMUTED", Syntax: "user" + namesSyntax + " [DETAILS]", Summary: "Replies with the next cursor and those whom a user mutes.",
		Cost: "O(COUNT)", Arity: -2, Flags: command.ReadsData, Keys: command.FirstKey, Read: fmuted,
	}, {
		Name: "FBLOCKED", Syntax: "user" + namesSyntax, Summary: "Replies with the next cursor and those whom a user blocks.",
		Cost: "O(COUNT)", Arity: -2, Flags: command.ReadsData, Keys: command.FirstKey, Read: listNames("user", query.Blocked),
	}, {
		Name: "FFILTER", Syntax: "user WORD|LABEL|THREAD value [EX seconds]", Summary: "Hides the posts with a word, phrase or label, or those of a thread. Replies 1 if it changed anything.",
		Cost: "O(1)", Arity: -4, Keys: command.FirstKey, Write: filter(true),
	}, {
		Name: "FUNFILTER", Syntax: "user WORD|LABEL|THREAD value", Summary: "Ends a filter. Replies 1 or 0.",
		Cost: "O(1)", Arity: 4, Keys: command.FirstKey, Write: filter(false),
	}, {
		Name: "FFILTERS", Syntax: "user", Summary: "Replies with the kind, value and expiry of each of a user's filters.",
		Cost: "O(N log N) for N filters", Arity: 2, Flags: command.ReadsData, Keys: command.FirstKey, Read: ffilters,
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
			op.ForMs = a.forMs()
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

func fmuted(c *command.Call, args [][]byte) error {
	a := argsOf(c, args)
	user, q, details := a.name("user"), query.Listing{Count: defaultCount}, false
	for a.nextOption() {
		if a.is("DETAILS") {
			details = true
		} else if !a.listingOption(&q, "CURSOR", 0) {
			a.unknown()
		}
	}
	if a.err != nil {
		return a.err
	}
	page, err := query.Muted(session(c), user, q)
	if !details || err != nil {
		return reply{c}.names(page, err)
	}
	c.Array(2)
	c.BulkOrNull(page.Next)
	c.Array(len(page.Names))
	for i, m := range page.Mutes {
		if m.All.Holds(c.Now) {
			reply{c}.timed(page.Names[i], "all", m.All)
		} else {
			reply{c}.timed(page.Names[i], "reposts", m.Reposts)
		}
	}
	return nil
}

// timed writes two strings and an expiry.
func (c reply) timed(first, second string, until graph.Until) {
	c.Array(3)
	c.BulkString(first)
	c.BulkString(second)
	c.Integer(until.Expiry())
}

func filter(on bool) command.WriteHandler {
	return func(c *command.Call, args [][]byte) (command.Write, error) {
		a := argsOf(c, args)
		op := &write.Filter{User: a.name("user"), Kind: int64(a.oneOf("the kind of filter", graph.KeywordKinds[:]...)), Value: a.name("value"), On: on}
		if on && graph.KeywordKind(op.Kind) == graph.ByWord && len(bytes.TrimSpace(op.Value)) == 0 {
			a.failf("ERR a WORD filter needs more than white space")
		}
		for a.nextOption() {
			if a.is("EX") {
				op.ForMs = a.forMs()
			} else {
				a.unknown()
			}
		}
		return a.write(op, answerNumber)
	}
}

func ffilters(c *command.Call, args [][]byte) error {
	a := argsOf(c, args)
	user := a.name("user")
	if a.err != nil {
		return a.err
	}
	keywords, err := query.Keywords(session(c), user)
	c.Array(len(keywords))
	for _, k := range keywords {
		reply{c}.timed(graph.KeywordKinds[k.Kind], string(k.Value), k.Until)
	}
	return err
}
