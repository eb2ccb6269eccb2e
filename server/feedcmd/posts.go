package feedcmd

import (
	"slices"

	"feedline/engine/feed/query"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/timeline"
	"feedline/engine/feed/write"
	"feedline/server/command"
)

func postCommands() []command.Command {
	return command.Group("posts", 0, []command.Command{{
		Name: "FPUBLISH", Syntax: "author body [ID id] [AT ms] [REPLYTO id] [TO feed]... [ONLY]",
		Summary: "Adds a post and replies with its id. With ID, a retry is safe.",
		Cost:    "O(F) for F active followers up to the queue threshold, else O(1)", Arity: -3, Keys: command.FirstKey, Write: fpublish,
	}, {
		Name: "FREPOST", Syntax: "user id [ID id] [AT ms]", Summary: "Reposts a post and replies with the repost's id.",
		Cost: "As FPUBLISH", Arity: -3, Keys: command.FirstKey, Write: frepost,
	}, {
		Name: "FUNREPOST", Syntax: "user id", Summary: "Deletes a user's repost of a post. Replies 1 or 0.",
		Cost: "O(1)", Arity: 3, Keys: command.FirstKey, Write: funrepost,
	}, {
		Name: "FEDIT", Syntax: "id body [AT ms]", Summary: "Replaces a post's body. Replies 0 if there is no such post or it has a later edit.",
		Cost: "O(1)", Arity: -3, Keys: command.FirstKey, Write: fedit,
	}, {
		Name: "FDEL", Syntax: "id [id ...]", Summary: "Deletes up to 2,000 posts, with their reposts, and replies with how many were live.",
		Cost: "O(N) for N ids", Arity: -2, Keys: command.FirstKey, Write: fdel,
	}, {
		Name: "FGET", Syntax: "id [id ...]", Summary: "Replies with an entry for each id, or nil.",
		Cost: "O(N) for N ids", Arity: -2, Flags: command.ReadsData, Keys: command.FirstKey, Read: fget, Sees: sees(write.Posts),
	}, {
		Name: "FCOUNTS", Syntax: "id [id ...]", Summary: "Replies with the counts of each post, or nil.",
		Cost: "O(N) for N ids", Arity: -2, Flags: command.ReadsData, Keys: command.FirstKey, Read: fcounts, Sees: sees(write.Posts | write.Reactions),
	}, {
		Name: "FPOSTS", Syntax: "feed [COUNT n] [BEFORE cursor | AFTER cursor] [AS user] [IDS] [WITHCOUNTS] [NOREPLIES] [NOREPOSTS]",
		Summary: "Replies with a page of all that a feed wrote, reposted or was sent.",
		Cost:    "O(COUNT)", Arity: -2, Flags: command.ReadsData, Keys: command.FirstKey, Read: fposts,
	}, {
		Name: "FREPLIES", Syntax: "id [COUNT n] [BEFORE cursor | AFTER cursor] [AS user] [IDS] [WITHCOUNTS]",
		Summary: "Replies with a page of a post's direct replies.",
		Cost:    "O(COUNT)", Arity: -2, Flags: command.ReadsData, Keys: command.FirstKey, Read: freplies,
	}})
}

func fpublish(c *command.Call, args [][]byte) (command.Write, error) {
	a := argsOf(c, args)
	op := &write.Publish{Author: a.name("author"), Body: a.body()}
	for a.nextOption() {
		switch {
		case a.is("ID"):
			op.ID = a.name("ID")
		case a.is("AT"):
			op.At = a.at()
		case a.is("REPLYTO"):
			op.ReplyTo = a.name("REPLYTO")
		case a.is("TO"):
			if op.To = append(op.To, a.name("TO")); len(op.To) > schema.MaxTo {
				a.failf("ERR TO may be given at most %d times", schema.MaxTo)
			}
		case a.is("ONLY"):
			op.Only = true
		default:
			a.unknown()
		}
	}
	if op.Only && len(op.To) == 0 {
		a.failf("ERR ONLY needs at least one TO feed, or nobody could see the post")
	}
	return a.write(op, answerID)
}

func frepost(c *command.Call, args [][]byte) (command.Write, error) {
	a := argsOf(c, args)
	op := &write.Repost{User: a.name("user"), Post: a.name("id")}
	for a.nextOption() {
		switch {
		case a.is("ID"):
			op.ID = a.name("ID")
		case a.is("AT"):
			op.At = a.at()
		default:
			a.unknown()
		}
	}
	return a.write(op, answerID)
}

func funrepost(c *command.Call, args [][]byte) (command.Write, error) {
	a := argsOf(c, args)
	return a.write(&write.Unrepost{User: a.name("user"), Post: a.name("id")}, answerNumber)
}

func fedit(c *command.Call, args [][]byte) (command.Write, error) {
	a := argsOf(c, args)
	op := &write.Edit{ID: a.name("id"), Body: a.body()}
	for a.nextOption() {
		if a.is("AT") {
			op.At = a.at()
		} else {
			a.unknown()
		}
	}
	return a.write(op, answerNumber)
}

func fdel(c *command.Call, args [][]byte) (command.Write, error) {
	a := argsOf(c, args)
	return a.write(&write.Delete{IDs: a.names("id")}, answerNumber)
}

func fget(c *command.Call, args [][]byte) error {
	return eachPost(c, args, timeline.Style{}, reply{c}.entries)
}

func fcounts(c *command.Call, args [][]byte) error {
	return eachPost(c, args, timeline.Style{WithCounts: true}, func(page *timeline.Page) error {
		defer page.Release()
		for i := 0; i < page.Len() && c.Spill(); i++ {
			if page.Missing(i) {
				c.Null()
			} else {
				c.Out = page.AppendCounts(c.Out, i)
			}
		}
		return nil
	})
}

// eachPost answers with an array of one element for each id, a page at a time.
func eachPost(c *command.Call, args [][]byte, style timeline.Style, answer func(*timeline.Page) error) error {
	a := argsOf(c, args)
	ids := a.names("id")
	if a.err != nil {
		return a.err
	}
	c.Array(len(ids))
	for part := range slices.Chunk(ids, query.MaxCount) {
		page, err := query.Get(session(c), part, style)
		if err == nil {
			err = answer(page)
		}
		if err != nil || !c.Spill() {
			return err
		}
	}
	return nil
}

func fposts(c *command.Call, args [][]byte) error {
	var q query.Page
	a := argsOf(c, args)
	name := a.name("feed")
	if a.query(&q, withAs|withKinds); a.err != nil {
		return a.err
	}
	return reply{c}.page(query.Posts(session(c), name, &q))
}

func freplies(c *command.Call, args [][]byte) error {
	var q query.Page
	a := argsOf(c, args)
	id := a.name("id")
	if a.query(&q, withAs); a.err != nil {
		return a.err
	}
	return reply{c}.page(query.Replies(session(c), id, &q))
}
