package feedcmd

import (
	"feedline/engine/feed/notify"
	"feedline/engine/feed/query"
	"feedline/engine/feed/write"
	"feedline/server/command"
)

func notificationCommands() []command.Command {
	return command.Group("notifications", 0, []command.Command{{
		Name: "FNOTIFY", Syntax: "user actor verb object [POST id]", Summary: "Adds an actor to a user's group for a verb and object, which may be tied to a post. Replies 1 or 0.",
		Cost: "O(1)", Arity: -5, Keys: command.FirstKey, Write: fnotify,
	}, {
		Name: "FUNNOTIFY", Syntax: "user actor verb object", Summary: "Takes an actor out of a group. Replies 1 or 0.",
		Cost: "O(1)", Arity: 5, Keys: command.FirstKey, Write: funnotify,
	}, {
		Name: "FNOTIFICATIONS", Syntax: "user [COUNT n] [BEFORE cursor] [VERB verb]...", Summary: "Replies with a page of a user's groups, latest activity first.",
		Cost: "O(COUNT); with mutes or blocks, up to 1,000 actors a group", Arity: -2, Flags: command.ReadsData, Keys: command.FirstKey, Read: fnotifications, Sees: sees(timelineAspects | write.Notifications),
	}, {
		Name: "FACTORS", Syntax: "user verb object" + namesSyntax, Summary: "Replies with the next cursor and a group's actors, newest first.",
		Cost: "O(COUNT)", Arity: -4, Flags: command.ReadsData, Keys: command.FirstKey, Read: factors,
	}, {
		Name: "FMARKREAD", Syntax: "user verb object", Summary: "Marks a group as read until it has a new actor. Replies 1 or 0.",
		Cost: "O(1)", Arity: 4, Keys: command.FirstKey, Write: fmarkread,
	}})
}

func fnotify(c *command.Call, args [][]byte) (command.Write, error) {
	a := argsOf(c, args)
	op := &write.Notify{User: a.name("user"), Actor: a.name("actor"), Verb: a.name("verb"), Object: a.name("object")}
	for a.nextOption() {
		if a.is("POST") {
			op.Post = a.name("POST")
		} else {
			a.unknown()
		}
	}
	return a.write(op, answerNumber)
}

func funnotify(c *command.Call, args [][]byte) (command.Write, error) {
	a := argsOf(c, args)
	return a.write(&write.Unnotify{User: a.name("user"), Actor: a.name("actor"), Verb: a.name("verb"), Object: a.name("object")}, answerNumber)
}

func fmarkread(c *command.Call, args [][]byte) (command.Write, error) {
	a := argsOf(c, args)
	return a.write(&write.MarkRead{User: a.name("user"), Verb: a.name("verb"), Object: a.name("object")}, answerNumber)
}

func fnotifications(c *command.Call, args [][]byte) error {
	a := argsOf(c, args)
	user, q := a.name("user"), query.Listing{Count: defaultCount}
	var verbs [][]byte
	for a.nextOption() {
		if !a.listingOption(&q, "BEFORE", 0) && !a.repeated("VERB", &verbs, maxChoices) {
			a.unknown()
		}
	}
	if a.err != nil {
		return a.err
	}
	return notify.Read(session(c), user, q.Cursor, q.Count, verbs, func(page notify.Page) {
		c.Array(3)
		c.BulkOrNull(page.Older)
		c.BulkOrNull(page.Newer)
		c.Array(page.Len)
		c.Out = append(c.Out, page.Encoded...)
	})
}

func factors(c *command.Call, args [][]byte) error {
	a := argsOf(c, args)
	user, verb, object, q := a.name("user"), a.name("verb"), a.name("object"), a.listing(0)
	if a.err != nil {
		return a.err
	}
	return reply{c}.names(query.Actors(session(c), user, verb, object, q))
}
