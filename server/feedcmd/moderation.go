package feedcmd

import (
	"math"
	"slices"
	"strconv"

	"feedline/engine/feed/query"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/write"
	"feedline/server/command"
)

const alterationCost = "O(1), then events in the background"

func moderationCommands() []command.Command {
	return command.Group("moderation", 0, []command.Command{{
		Name: "FPRIVATE", Syntax: "feed yes|no", Summary: "Keeps a feed's posts to its followers, and makes following it a request. Replies 1 if it changed.",
		Cost: alterationCost, Arity: 3, Keys: command.FirstKey, Write: fprivate,
	}, {
		Name: "FREQUESTS", Syntax: "feed" + namesSyntax, Summary: "Replies with the next cursor and those who have asked to follow a feed, newest first.",
		Cost: "O(COUNT)", Arity: -2, Flags: command.ReadsData, Keys: command.FirstKey, Read: listNames("feed", query.Requests),
	}, {
		Name: "FACCEPT", Syntax: "feed user [user ...]", Summary: "Accepts requests to follow a feed. Replies with how many became followers.",
		Cost: "O(N) for N users", Arity: -3, Keys: command.FirstKey, Write: faccept,
	}, {
		Name: "FSUSPEND", Syntax: "user", Summary: "Hides a user and all that they have made, and refuses what they would add. Replies 1 or 0.",
		Cost: alterationCost, Arity: 2, Keys: command.FirstKey, Write: suspend(true),
	}, {
		Name: "FUNSUSPEND", Syntax: "user", Summary: "Ends a suspension. Replies 1 or 0.",
		Cost: alterationCost, Arity: 2, Keys: command.FirstKey, Write: suspend(false),
	}, {
		Name: "FTAKEDOWN", Syntax: "id", Summary: "Hides a post from everyone, and keeps its reactions, reposts and replies. Replies 1 or 0.",
		Cost: alterationCost, Arity: 2, Keys: command.FirstKey, Write: takeDown(true),
	}, {
		Name: "FREINSTATE", Syntax: "id", Summary: "Ends a takedown. Replies 1 or 0.",
		Cost: alterationCost, Arity: 2, Keys: command.FirstKey, Write: takeDown(false),
	}, {
		Name: "FINSPECT", Syntax: "id", Summary: "For moderators: replies with a map of all that is stored about a post, whoever may see it, or nil.",
		Cost: "O(1)", Arity: 2, Flags: command.ReadsData, Keys: command.FirstKey, Read: finspect,
	}, {
		Name: "FSCAN", Syntax: "cursor [MATCH pattern] [COUNT n]", Summary: "Goes through the names of users and feeds, as SCAN does through keys.",
		Cost: "O(COUNT)", Arity: -2, Flags: command.ReadsData, Read: fscan,
	}})
}

func fprivate(c *command.Call, args [][]byte) (command.Write, error) {
	a := argsOf(c, args)
	return a.write(&write.SetPrivate{Feed: a.name("feed"), On: a.oneOf("the setting", "no", "yes") == 1}, answerNumber)
}

func faccept(c *command.Call, args [][]byte) (command.Write, error) {
	a := argsOf(c, args)
	return a.write(&write.Accept{Feed: a.name("feed"), Users: a.names("user")}, answerNumber)
}

func suspend(on bool) command.WriteHandler {
	return func(c *command.Call, args [][]byte) (command.Write, error) {
		a := argsOf(c, args)
		return a.write(&write.Suspend{User: a.name("user"), On: on}, answerNumber)
	}
}

func takeDown(on bool) command.WriteHandler {
	return func(c *command.Call, args [][]byte) (command.Write, error) {
		a := argsOf(c, args)
		return a.write(&write.TakeDown{ID: a.name("id"), On: on}, answerNumber)
	}
}

func finspect(c *command.Call, args [][]byte) error {
	a := argsOf(c, args)
	id := a.name("id")
	if a.err != nil {
		return a.err
	}
	p, err := query.Inspect(session(c), id)
	if p == nil {
		c.Null()
		return err
	}
	optional := func(field string, value []byte, present bool) {
		if c.BulkString(field); present && len(value) > 0 {
			c.Bulk(value)
		} else {
			c.Null()
		}
	}
	array := func(field string, values []string) {
		c.BulkString(field)
		c.BulkStrings(values...)
	}
	labels := make([]string, len(p.Labels))
	for i, label := range p.Labels {
		labels[i] = string(label)
	}
	c.Map(19)
	optional("id", p.ID, true)
	optional("author", p.AuthorName, true)
	c.IntegerField("time", p.Time)
	c.TextField("body", string(p.Body))
	optional("replyto", p.TargetID, p.Is(schema.IsReply))
	optional("root", p.Root, true)
	optional("addressee", p.Addressee, true)
	optional("repostof", p.TargetID, p.Is(schema.IsRepost))
	optional("quoteof", p.QuoteID, true)
	array("to", p.ToNames)
	array("mentions", p.MentionNames)
	array("labels", labels)
	c.TextField("audience", p.Audience())
	optional("list", p.List, true)
	optional("audienceof", p.SetterID, true)
	c.TextField("replies", schema.ReplyPolicies[p.Replies])
	c.IntegerField("edited", p.Edited)
	c.IntegerField("expires", p.Expires)
	c.BulkString("takendown")
	c.Boolean(p.Is(schema.TakenDown))
	return err
}

// defaultScanCount is SCAN's.
const defaultScanCount = 10

func fscan(c *command.Call, args [][]byte) error {
	a := argsOf(c, args)
	from, err := strconv.ParseUint(string(a.value("cursor")), 10, 32)
	if err != nil {
		a.failf("ERR invalid cursor")
	}
	pattern, count := []byte("*"), defaultScanCount
	for a.nextOption() {
		switch {
		case a.is("MATCH"):
			pattern = a.value("MATCH")
		case a.is("COUNT"):
			count = int(min(a.positive("COUNT", math.MaxInt64), query.MaxCount))
		default:
			a.unknown()
		}
	}
	if a.err != nil {
		return a.err
	}
	next, names, err := query.Scan(session(c), uint32(from), count)
	c.Array(2)
	c.BulkString(strconv.FormatUint(uint64(next), 10))
	c.BulkStrings(slices.DeleteFunc(names, func(name string) bool { return !c.Matches(pattern, []byte(name)) })...)
	return err
}
