package feedcmd

import (
	"feedline/engine/feed/query"
	"feedline/engine/feed/timeline"
	"feedline/engine/feed/write"
	"feedline/server/command"
)

func followCommands() []command.Command {
	return command.Group("follows", 0, []command.Command{{
		Name: "FFOLLOW", Syntax: "user feed [feed ...]", Summary: "Follows up to 10,000 feeds, whose whole history shows at once, and asks to follow the private ones. Replies with how many follows are new.",
		Cost: "O(N) for N feeds", Arity: -3, Keys: command.FirstKey, Write: ffollow,
	}, {
		Name: "FUNFOLLOW", Syntax: "user feed [feed ...]", Summary: "Unfollows up to 10,000 feeds, whose posts go at once, and ends requests to follow them. Replies with how many were removed.",
		Cost: "O(N) for N feeds", Arity: -3, Keys: command.FirstKey, Write: funfollow,
	}, {
		Name: "FFOLLOWING", Syntax: "user" + namesSyntax, Summary: "Replies with the next cursor and the feeds that a user follows.",
		Cost: "O(COUNT)", Arity: -2, Flags: command.ReadsData, Keys: command.FirstKey, Read: listNames("user", query.Following),
	}, {
		Name: "FFOLLOWERS", Syntax: "feed" + namesSyntax, Summary: "Replies with the next cursor and a feed's followers.",
		Cost: "O(COUNT)", Arity: -2, Flags: command.ReadsData, Keys: command.FirstKey, Read: listNames("feed", query.Followers),
	}, {
		Name: "FRELATION", Syntax: "user other [other ...]",
		Summary: "Replies, for each other, with those that hold of following, follower, muted, blocking, blocked, requested and requester.",
		Cost:    "O(N) for N others", Arity: -3, Flags: command.ReadsData, Keys: command.FirstKey, Read: frelation,
	}, {
		Name: "FSTATS", Syntax: "user", Summary: "Replies with a map of followers, following, posts, active, delivery, received, requests, private and suspended.",
		Cost: "O(1)", Arity: 2, Flags: command.ReadsData | command.Fast, Keys: command.FirstKey, Read: fstats,
	}, {
		Name: "FLISTADD", Syntax: "user list feed [feed ...]", Summary: "Adds up to 10,000 feeds to a user's list. Replies with how many are new.",
		Cost: "O(N) for N feeds", Arity: -4, Keys: command.FirstKey, Write: editList(true),
	}, {
		Name: "FLISTREM", Syntax: "user list feed [feed ...]", Summary: "Removes up to 10,000 feeds from a user's list. Replies with how many were removed.",
		Cost: "O(N) for N feeds", Arity: -4, Keys: command.FirstKey, Write: editList(false),
	}, {
		Name: "FLISTS", Syntax: "user [list]", Summary: "Replies with a user's list names, or one list's members, sorted.",
		Cost: "O(N log N) for N names", Arity: -2, Flags: command.ReadsData, Keys: command.FirstKey, Read: flists,
	}, {
		Name: "FERASE", Syntax: "user", Summary: "Deletes a user's posts, follows both ways, lists, filters, reactions and notifications.",
		Cost: "O(1), then a sweep in the background", Arity: 2, Keys: command.FirstKey, Write: ferase,
	}})
}

func ffollow(c *command.Call, args [][]byte) (command.Write, error) {
	a := argsOf(c, args)
	return a.write(&write.Follow{User: a.name("user"), Feeds: a.names("feed")}, answerNumber)
}

func funfollow(c *command.Call, args [][]byte) (command.Write, error) {
	a := argsOf(c, args)
	return a.write(&write.Unfollow{User: a.name("user"), Feeds: a.names("feed")}, answerNumber)
}

func editList(add bool) command.WriteHandler {
	return func(c *command.Call, args [][]byte) (command.Write, error) {
		a := argsOf(c, args)
		return a.write(&write.EditList{User: a.name("user"), List: a.name("list"), Feeds: a.names("feed"), Add: add}, answerNumber)
	}
}

func ferase(c *command.Call, args [][]byte) (command.Write, error) {
	a := argsOf(c, args)
	return a.write(&write.Erase{User: a.name("user")}, answerOK)
}

func listNames(what string, list func(*timeline.Session, []byte, query.Listing) (query.Names, error)) command.ReadHandler {
	return func(c *command.Call, args [][]byte) error {
		a := argsOf(c, args)
		name, q := a.name(what), a.listing(0)
		if a.err != nil {
			return a.err
		}
		return reply{c}.names(list(session(c), name, q))
	}
}

func frelation(c *command.Call, args [][]byte) error {
	a := argsOf(c, args)
	user, others := a.name("user"), a.names("other")
	if a.err != nil {
		return a.err
	}
	relations, err := query.Relation(session(c), user, others)
	c.Array(len(relations))
	for _, words := range relations {
		c.BulkStrings(words...)
	}
	return err
}

func fstats(c *command.Call, args [][]byte) error {
	a := argsOf(c, args)
	user := a.name("user")
	if a.err != nil {
		return a.err
	}
	stats, err := query.Account(session(c), user)
	if c.Script != nil {
		c.Map(7) // active and delivery differ between nodes
	} else {
		c.Map(9)
	}
	c.IntegerField("followers", stats.Followers)
	c.IntegerField("following", stats.Following)
	c.IntegerField("posts", stats.Posts)
	if c.Script == nil {
		c.BulkString("active")
		c.Boolean(stats.Active)
		c.TextField("delivery", stats.Delivery.String())
	}
	c.IntegerField("received", stats.Received)
	c.IntegerField("requests", stats.Requests)
	c.BulkString("private")
	c.Boolean(stats.Private)
	c.BulkString("suspended")
	c.Boolean(stats.Suspended)
	return err
}

func flists(c *command.Call, args [][]byte) error {
	var list []byte
	a := argsOf(c, args)
	user := a.name("user")
	if a.more() {
		list = a.name("list")
	}
	if err := a.end(); err != nil {
		return err
	}
	if list != nil {
		if members, err := query.ListSize(session(c), user, list); err != nil || !c.Expect(int(members)*listedNameBytes) {
			return err
		}
	}
	names, err := query.Lists(session(c), user, list)
	reply{c}.allNames(names)
	return err
}

// listedNameBytes is about what a member takes while a list is sorted.
const listedNameBytes = 64
