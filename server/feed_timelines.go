package server

import (
	"feedline/engine/feed/notify"
	"feedline/engine/feed/query"
	"feedline/engine/feed/write"
)

const timelineCost = "O(COUNT) from an inbox; O(S + COUNT log S) for S sources when it must pull"

// timelineAspects is what decides which posts a timeline has.
const timelineAspects = write.Posts | write.Sources

func init() {
	register("timelines", []command{
		{
			name: "FTIMELINE", syntax: "user [COUNT n] [BEFORE cursor | AFTER cursor] [LIST name] [IDS] [WITHCOUNTS] [NOREPLIES] [NOREPOSTS]",
			summary: "Replies with a page of a user's home timeline, or of one of their lists.",
			cost:    timelineCost, arity: -2, flags: flagData, keys: firstKey, preload: preloadReaders, read: ftimeline,
			sees: timelineAspects,
		},
		{
			name: "FSEEN", syntax: "user [NOTIFICATIONS] [cursor]", summary: "Moves a user's seen mark up to a cursor, or to now.",
			cost: "O(1)", arity: -2, keys: firstKey, write: fseen,
		},
		{
			name: "FUNREAD", syntax: "user [NOTIFICATIONS]", summary: "Counts the entries or groups above the seen mark, up to 1,000.",
			cost: "O(N) for N unread", arity: -2, flags: flagData, keys: firstKey, preload: preloadReaders, read: funread,
			sees: timelineAspects | write.SeenMark | write.Notifications,
		},
		{
			name: "FEXPLAIN", syntax: "user id", summary: "Replies with a word and a sentence on why a post is or is not in a timeline.",
			cost: "O(1)", arity: 3, flags: flagData, keys: firstKey, read: fexplain,
			sees: timelineAspects,
		},
		{
			name: "FCHANGES", syntax: "user cursor [COUNT n]", summary: "Replies with the next cursor and the posts, edits and deletes since a cursor.",
			cost: "O(S + COUNT log S) for S sources", arity: -3, flags: flagData, keys: firstKey, read: fchanges,
			sees: timelineAspects,
		},
	})
}

func ftimeline(c *conn, args [][]byte) error {
	var q query.Page
	a := argsOf(args)
	user := a.name("user")
	if a.query(&q, withList|withKinds); a.err != nil {
		return a.err
	}
	return c.page(query.Timeline(c.session(), user, &q))
}

func fseen(_ *conn, args [][]byte) (pendingWrite, error) {
	a := argsOf(args)
	op := &write.See{User: a.name("user")}
	for a.nextOption() {
		switch {
		case a.is("NOTIFICATIONS"):
			op.Notifications = true
		case op.Cursor == nil && len(a.option) > 0:
			op.Cursor = a.option
		default:
			a.unknown()
		}
	}
	return a.write(op, answerOK)
}

func funread(c *conn, args [][]byte) error {
	a := argsOf(args)
	user, count := a.name("user"), query.Unread
	for a.nextOption() {
		if count = notify.Unseen; !a.is("NOTIFICATIONS") {
			a.unknown()
		}
	}
	if a.err != nil {
		return a.err
	}
	n, err := count(c.session(), user)
	c.integer(n)
	return err
}

func fexplain(c *conn, args [][]byte) error {
	a := argsOf(args)
	user, id := a.name("user"), a.name("id")
	if a.err != nil {
		return a.err
	}
	why, err := query.Explain(c.session(), user, id)
	c.bulkStrings(why.Word, why.Sentence)
	return err
}

func fchanges(c *conn, args [][]byte) error {
	a := argsOf(args)
	user, cursor, count := a.name("user"), a.value("cursor"), defaultCount
	for a.nextOption() {
		if a.is("COUNT") {
			count = a.count()
		} else {
			a.unknown()
		}
	}
	if a.err != nil {
		return a.err
	}
	page, events, err := query.Changes(c.session(), user, cursor, count)
	if err != nil {
		return err
	}
	defer page.Release()
	c.array(2)
	c.cursor(page.Next)
	c.array(len(events))
	for _, event := range events {
		c.array(2)
		c.bulkString(event.Word)
		if event.ID != nil {
			c.bulk(event.ID)
		} else if more, err := c.entry(page, event.Entry); !more {
			return err
		}
	}
	return nil
}
