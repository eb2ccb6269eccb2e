package feedcmd

import (
	"math"

	"feedline/engine/feed/query"
	"feedline/engine/feed/timeline"
	"feedline/engine/feed/write"
	"feedline/server/command"
)

func threadCommands() []command.Command {
	return command.Group("threads", 0, []command.Command{{
		Name: "FREPLIES", Syntax: "id" + pageSyntax + " [AS user]" + styleSyntax, Summary: "Replies with a page of a post's direct replies.",
		Cost: "O(COUNT)", Arity: -2, Flags: command.ReadsData, Keys: command.FirstKey, Read: readPage("id", withAs, query.Replies),
	}, {
		Name: "FTHREAD", Syntax: "id [AS user]" + namesSyntax + " [DEPTH n] [ORDER oldest|newest|top]" + styleSyntax,
		Summary: "Replies with the next cursor, the path from a thread's root to a post, and the replies below it, depth first.",
		Cost:    "O(COUNT + P) for a path of P; ORDER top first sorts the siblings of those sent", Arity: -2, Flags: command.ReadsData, Keys: command.FirstKey, Read: fthread,
	}, {
		Name: "FQUOTES", Syntax: "id" + pageSyntax + " [AS user]" + styleSyntax, Summary: "Replies with a page of the posts that quote a post.",
		Cost: "O(COUNT)", Arity: -2, Flags: command.ReadsData, Keys: command.FirstKey, Read: readPage("id", withAs, query.Quotes),
	}, {
		Name: "FMENTIONS", Syntax: "user [DIRECT]" + pageSyntax + styleSyntax, Summary: "Replies with a page of the posts that mention a user, or of their direct messages.",
		Cost: "O(COUNT)", Arity: -2, Flags: command.ReadsData, Keys: command.FirstKey, Read: readPage("user", withDirect, query.Mentions),
	}, {
		Name: "FPIN", Syntax: "feed id", Summary: "Pins one of a feed's posts, up to 100. Replies 1 or 0.",
		Cost: "O(N) for N pins", Arity: 3, Keys: command.FirstKey, Write: pin(true),
	}, {
		Name: "FUNPIN", Syntax: "feed id", Summary: "Unpins a post. Replies 1 or 0.",
		Cost: "O(N) for N pins", Arity: 3, Keys: command.FirstKey, Write: pin(false),
	}})
}

func readPage(what string, takes options, read func(*timeline.Session, []byte, *query.Page) (*timeline.Page, error)) command.ReadHandler {
	return func(c *command.Call, args [][]byte) error {
		var q query.Page
		a := argsOf(c, args)
		name := a.name(what)
		if a.query(&q, takes); a.err != nil {
			return a.err
		}
		return reply{c}.page(read(session(c), name, &q))
	}
}

func fthread(c *command.Call, args [][]byte) error {
	q := query.ThreadQuery{Listing: query.Listing{Count: defaultCount}}
	a := argsOf(c, args)
	id := a.name("id")
	for a.nextOption() {
		switch {
		case a.listingOption(&q.Listing, "CURSOR", withAs|withStyle):
		case a.is("DEPTH"):
			q.Depth = int(a.positive("DEPTH", math.MaxInt32))
		case a.is("ORDER"):
			q.Order = query.Order(a.oneOf("ORDER", "oldest", "newest", "top"))
		default:
			a.unknown()
		}
	}
	if a.err != nil {
		return a.err
	}
	page, path, err := query.Thread(session(c), id, &q)
	if err != nil {
		return err
	}
	defer page.Release()
	c.Array(3)
	c.BulkOrNull(page.Next)
	for _, part := range [...][2]int{{0, path}, {path, page.Len()}} {
		c.Array(part[1] - part[0])
		if more, err := (reply{c}).someEntries(page, part[0], part[1]); !more {
			return err
		}
	}
	return nil
}

func pin(on bool) command.WriteHandler {
	return func(c *command.Call, args [][]byte) (command.Write, error) {
		a := argsOf(c, args)
		return a.write(&write.Pin{Feed: a.name("feed"), ID: a.name("id"), On: on}, answerNumber)
	}
}
