package feedcmd

import (
	"feedline/engine/feed/notify"
	"feedline/engine/feed/write"
	"feedline/server/command"
)

func notificationCommands() []command.Command {
	return command.Group("notifications", 0, []command.Command{{
		Name: "FNOTIFY", Syntax: "user actor verb object", Summary: "Adds an actor to a user's group for a verb and object. Replies 1 or 0.",
		Cost: "O(1)", Arity: 5, Keys: command.FirstKey, Write: fnotify,
	}, {
		Name: "FUNNOTIFY", Syntax: "user actor verb object", Summary: "Takes an actor out of a group. Replies 1 or 0.",
		Cost: "O(1)", Arity: 5, Keys: command.FirstKey, Write: funnotify,
	}, {
		Name: "FNOTIFICATIONS", Syntax: "user [COUNT n] [BEFORE cursor]", Summary: "Replies with a page of a user's groups, latest activity first.",
		Cost: "O(COUNT); with mutes or blocks, up to 1,000 actors a group", Arity: -2, Flags: command.ReadsData, Keys: command.FirstKey, Read: fnotifications, Sees: sees(timelineAspects | write.Notifications),
	}, {
		Name: "FMARKREAD", Syntax: "user verb object", Summary: "Marks a group as read until it has a new actor. Replies 1 or 0.",
		Cost: "O(1)", Arity: 4, Keys: command.FirstKey, Write: fmarkread,
	}})
}

func fnotify(c *command.Call, args [][]byte) (command.Write, error) {
	a := argsOf(c, args)
	return a.write(&write.Notify{User: a.name("user"), Actor: a.name("actor"), Verb: a.name("verb"), Object: a.name("object")}, answerNumber)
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
	user, q := a.name("user"), a.nameQuery("BEFORE", nil)
	if a.err != nil {
		return a.err
	}
	page, err := notify.Read(session(c), user, q.Cursor, q.Count)
	c.Array(3)
	c.BulkOrNull(page.Older)
	c.BulkOrNull(page.Newer)
	c.Out = append(c.Out, page.Groups...)
	return err
}
