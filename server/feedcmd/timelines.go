package feedcmd

import (
	"feedline/engine/feed/notify"
	"feedline/engine/feed/query"
	"feedline/engine/feed/timeline"
	"feedline/engine/feed/write"
	"feedline/server/command"
)

const timelineCost = "O(COUNT) from an inbox; O(S + COUNT log S) for S sources when it must pull"

// timelineAspects is what decides which posts a timeline has.
const timelineAspects = write.Posts | write.Sources

func timelineCommands() []command.Command {
	return command.Group("timelines", 0, []command.Command{{
		Name: "FTIMELINE", Syntax: "user" + pageSyntax + " [LIST name] [NOREPLIES] [NOREPOSTS]" + labelSyntax + styleSyntax,
		Summary: "Replies with a page of a user's home timeline, or of one of their lists.",
		Cost:    timelineCost, Arity: -2, Flags: command.ReadsData, Keys: command.FirstKey, Preload: preloadReaders, Read: ftimeline, Sees: sees(timelineAspects),
	}, {
		Name: "FSEEN", Syntax: "user [NOTIFICATIONS | LIST name] [cursor]", Summary: "Moves a user's seen mark up to a cursor, or to now.",
		Cost: "O(1)", Arity: -2, Keys: command.FirstKey, Write: fseen,
	}, {
		Name: "FUNREAD", Syntax: "user [LIST name]" + labelSyntax + " [NOTIFICATIONS] [VERB verb]...", Summary: "Counts the entries or groups above the seen mark, up to 1,000.",
		Cost: "O(N) for N unread", Arity: -2, Flags: command.ReadsData, Keys: command.FirstKey, Preload: preloadReaders, Read: funread, Sees: sees(timelineAspects | write.SeenMark | write.Notifications),
	}, {
		Name: "FEXPLAIN", Syntax: "user id" + rankingSyntax,
		Summary: "Replies with a word and a sentence on why a post is or is not in a timeline. With FRANK's options, it adds the post's inputs, score and place.",
		Cost:    "O(1), or as FRANK with its options", Arity: -3, Flags: command.ReadsData, Keys: command.FirstKey, Read: fexplain, Sees: sees(rankingAspects),
	}, {
		Name: "FCHANGES", Syntax: "user cursor [COUNT n] [LIST name]" + labelSyntax + extrasSyntax, Summary: "Replies with the next cursor and the posts, edits and deletes since a cursor.",
		Cost: "O(S + COUNT log S) for S sources", Arity: -3, Flags: command.ReadsData, Keys: command.FirstKey, Read: fchanges, Sees: sees(timelineAspects),
	}})
}

func ftimeline(c *command.Call, args [][]byte) error {
	var q query.Page
	a := argsOf(c, args)
	user := a.name("user")
	if a.query(&q, withList|withLabels|withKinds); a.err != nil {
		return a.err
	}
	return reply{c}.page(query.Timeline(session(c), user, &q))
}

func fseen(c *command.Call, args [][]byte) (command.Write, error) {
	a := argsOf(c, args)
	op := &write.See{User: a.name("user")}
	for a.nextOption() {
		switch {
		case a.is("NOTIFICATIONS"):
			op.Notifications = true
		case a.is("LIST"):
			op.List = a.name("LIST")
		case op.Cursor == nil && len(a.option) > 0:
			op.Cursor = a.option
		default:
			a.unknown()
		}
	}
	if op.Notifications && op.List != nil {
		a.failf("ERR give NOTIFICATIONS or LIST, not both")
	}
	return a.write(op, answerOK)
}

func funread(c *command.Call, args [][]byte) error {
	a := argsOf(c, args)
	var sel timeline.Selection
	var verbs [][]byte
	user, ofGroups, ofPosts := a.name("user"), false, false
	for a.nextOption() {
		switch {
		case a.is("NOTIFICATIONS"):
			ofGroups = true
		case a.repeated("VERB", &verbs, maxChoices):
		case a.selection(&sel, withList|withLabels):
			ofPosts = true
		default:
			a.unknown()
		}
	}
	if ofGroups && ofPosts || !ofGroups && verbs != nil {
		a.failf("ERR VERB goes with NOTIFICATIONS, and LIST, WITH and WITHOUT do not")
	}
	n, err := int64(0), a.err
	if err == nil && ofGroups {
		n, err = notify.Unseen(session(c), user, verbs)
	} else if err == nil {
		n, err = query.Unread(session(c), user, &sel)
	}
	c.Integer(n)
	return err
}

func fexplain(c *command.Call, args [][]byte) error {
	a := argsOf(c, args)
	user, id := a.name("user"), a.name("id")
	if a.err != nil {
		return a.err
	} else if a.more() {
		return explainRank(c, &a, user, id)
	}
	why, err := query.Explain(session(c), user, id)
	c.BulkStrings(why.Word, why.Sentence)
	return err
}

func fchanges(c *command.Call, args [][]byte) error {
	a := argsOf(c, args)
	user, q := a.name("user"), query.Page{Cursor: a.value("cursor"), Count: defaultCount}
	for a.nextOption() {
		if a.is("COUNT") {
			q.Count = a.count()
		} else if !a.selection(&q.Selection, withList|withLabels) && !a.style(&q.Style) {
			a.unknown()
		}
	}
	if a.err != nil {
		return a.err
	}
	page, events, err := query.Changes(session(c), user, &q)
	if err != nil {
		return err
	}
	defer page.Release()
	c.Array(2)
	c.BulkOrNull(page.Next)
	c.Array(len(events))
	for _, event := range events {
		c.Array(2)
		c.BulkString(event.Word)
		if event.ID != nil {
			c.Bulk(event.ID)
		} else if more, err := (reply{c}).entry(page, event.Entry); !more {
			return err
		}
	}
	return nil
}

func preloadReaders(c *command.Call, users [][]byte) { session(c).Memory.PrefetchReaders(users) }
