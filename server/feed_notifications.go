package server

import (
	"feedline/engine/feed/notify"
	"feedline/engine/feed/write"
)

func init() {
	register("notifications", []command{
		{
			name: "FNOTIFY", syntax: "user actor verb object", summary: "Adds an actor to a user's group for a verb and object. Replies 1 or 0.",
			cost: "O(1)", arity: 5, keys: firstKey, write: fnotify,
		},
		{
			name: "FUNNOTIFY", syntax: "user actor verb object", summary: "Takes an actor out of a group. Replies 1 or 0.",
			cost: "O(1)", arity: 5, keys: firstKey, write: funnotify,
		},
		{
			name: "FNOTIFICATIONS", syntax: "user [COUNT n] [BEFORE cursor]", summary: "Replies with a page of a user's groups, latest activity first.",
			cost: "O(COUNT); with mutes or blocks, up to 1,000 actors a group", arity: -2, flags: flagData, keys: firstKey, read: fnotifications,
			sees: timelineAspects | write.Notifications,
		},
		{
			name: "FMARKREAD", syntax: "user verb object", summary: "Marks a group as read until it has a new actor. Replies 1 or 0.",
			cost: "O(1)", arity: 4, keys: firstKey, write: fmarkread,
		},
	})
}

func fnotify(_ *conn, args [][]byte) (pendingWrite, error) {
	a := argsOf(args)
	return a.write(&write.Notify{User: a.name("user"), Actor: a.name("actor"), Verb: a.name("verb"), Object: a.name("object")}, answerNumber)
}

func funnotify(_ *conn, args [][]byte) (pendingWrite, error) {
	a := argsOf(args)
	return a.write(&write.Unnotify{User: a.name("user"), Actor: a.name("actor"), Verb: a.name("verb"), Object: a.name("object")}, answerNumber)
}

func fmarkread(_ *conn, args [][]byte) (pendingWrite, error) {
	a := argsOf(args)
	return a.write(&write.MarkRead{User: a.name("user"), Verb: a.name("verb"), Object: a.name("object")}, answerNumber)
}

func fnotifications(c *conn, args [][]byte) error {
	a := argsOf(args)
	user, q := a.name("user"), a.nameQuery("BEFORE", nil)
	if a.err != nil {
		return a.err
	}
	page, err := notify.Read(c.session(), user, q.Cursor, q.Count)
	c.array(3)
	c.cursor(page.Older)
	c.cursor(page.Newer)
	c.array(len(page.Groups))
	for _, g := range page.Groups {
		c.array(6)
		c.bulk(g.Verb)
		c.bulk(g.Object)
		c.integer(g.Count)
		c.bulkStrings(g.Actors...)
		c.integer(g.Time)
		c.bulkString(g.State)
	}
	return err
}
