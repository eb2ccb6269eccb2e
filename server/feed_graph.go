package server

import (
	"feedline/engine/feed/query"
	"feedline/engine/feed/timeline"
	"feedline/engine/feed/write"
)

const namesSyntax = " [COUNT n] [CURSOR cursor]"

func init() {
	register("follows", []command{
		{
			name: "FFOLLOW", syntax: "user feed [feed ...]", summary: "Follows up to 10,000 feeds, whose whole history shows at once. Replies with how many are new.",
			cost: "O(N) for N feeds", arity: -3, keys: firstKey, write: ffollow,
		},
		{
			name: "FUNFOLLOW", syntax: "user feed [feed ...]", summary: "Unfollows up to 10,000 feeds, whose posts go at once. Replies with how many were removed.",
			cost: "O(N) for N feeds", arity: -3, keys: firstKey, write: funfollow,
		},
		{
			name: "FFOLLOWING", syntax: "user" + namesSyntax, summary: "Replies with the next cursor and the feeds that a user follows.",
			cost: "O(COUNT)", arity: -2, flags: flagData, keys: firstKey, read: listNames("user", query.Following),
		},
		{
			name: "FFOLLOWERS", syntax: "feed" + namesSyntax, summary: "Replies with the next cursor and a feed's followers.",
			cost: "O(COUNT)", arity: -2, flags: flagData, keys: firstKey, read: listNames("feed", query.Followers),
		},
		{
			name: "FRELATION", syntax: "user other [other ...]",
			summary: "Replies, for each other, with those that hold of following, follower, muted, blocking and blocked.",
			cost:    "O(N) for N others", arity: -3, flags: flagData, keys: firstKey, read: frelation,
		},
		{
			name: "FSTATS", syntax: "user", summary: "Replies with a map of followers, following, posts, active and delivery.",
			cost: "O(1)", arity: 2, flags: flagData | flagFast, keys: firstKey, read: fstats,
		},
		{
			name: "FLISTADD", syntax: "user list feed [feed ...]", summary: "Adds up to 10,000 feeds to a user's list. Replies with how many are new.",
			cost: "O(N) for N feeds", arity: -4, keys: firstKey, write: editList(true),
		},
		{
			name: "FLISTREM", syntax: "user list feed [feed ...]", summary: "Removes up to 10,000 feeds from a user's list. Replies with how many were removed.",
			cost: "O(N) for N feeds", arity: -4, keys: firstKey, write: editList(false),
		},
		{
			name: "FLISTS", syntax: "user [list]", summary: "Replies with a user's list names, or one list's members, sorted.",
			cost: "O(N log N) for N names", arity: -2, flags: flagData, keys: firstKey, read: flists,
		},
		{
			name: "FERASE", syntax: "user", summary: "Deletes a user's posts, follows both ways, lists, filters, reactions and notifications.",
			cost: "O(1), then a sweep in the background", arity: 2, keys: firstKey, write: ferase,
		},
	})
}

func ffollow(_ *conn, args [][]byte) (pendingWrite, error) {
	a := argsOf(args)
	return a.write(&write.Follow{User: a.name("user"), Feeds: a.names("feed")}, answerNumber)
}

func funfollow(_ *conn, args [][]byte) (pendingWrite, error) {
	a := argsOf(args)
	return a.write(&write.Unfollow{User: a.name("user"), Feeds: a.names("feed")}, answerNumber)
}

func editList(add bool) writeHandler {
	return func(_ *conn, args [][]byte) (pendingWrite, error) {
		a := argsOf(args)
		return a.write(&write.EditList{User: a.name("user"), List: a.name("list"), Feeds: a.names("feed"), Add: add}, answerNumber)
	}
}

func ferase(_ *conn, args [][]byte) (pendingWrite, error) {
	a := argsOf(args)
	return a.write(&write.Erase{User: a.name("user")}, answerOK)
}

func listNames(what string, list func(*timeline.Session, []byte, query.Listing) (query.Names, error)) readHandler {
	return func(c *conn, args [][]byte) error {
		a := argsOf(args)
		name, q := a.name(what), a.nameQuery("CURSOR", nil)
		if a.err != nil {
			return a.err
		}
		return c.names(list(c.session(), name, q))
	}
}

func frelation(c *conn, args [][]byte) error {
	a := argsOf(args)
	user, others := a.name("user"), a.names("other")
	if a.err != nil {
		return a.err
	}
	relations, err := query.Relation(c.session(), user, others)
	c.array(len(relations))
	for _, words := range relations {
		c.bulkStrings(words...)
	}
	return err
}

func fstats(c *conn, args [][]byte) error {
	a := argsOf(args)
	user := a.name("user")
	if a.err != nil {
		return a.err
	}
	stats, err := query.Account(c.session(), user)
	c.mapOf(5)
	c.integerField("followers", stats.Followers)
	c.integerField("following", stats.Following)
	c.integerField("posts", stats.Posts)
	c.bulkString("active")
	c.boolean(stats.Active)
	c.textField("delivery", stats.Delivery.String())
	return err
}

func flists(c *conn, args [][]byte) error {
	var list []byte
	a := argsOf(args)
	user := a.name("user")
	if a.more() {
		list = a.name("list")
	}
	if err := a.end(); err != nil {
		return err
	}
	if list != nil {
		if members, err := query.ListSize(c.session(), user, list); err != nil || !c.expect(int(members)*listedNameBytes) {
			return err
		}
	}
	names, err := query.Lists(c.session(), user, list)
	c.allNames(names)
	return err
}

// listedNameBytes is about what a member takes while a list is sorted.
const listedNameBytes = 64
