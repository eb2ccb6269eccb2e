package server

import (
	"slices"

	"feedline/engine/feed/query"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/timeline"
	"feedline/engine/feed/write"
)

func init() {
	register("posts", []command{
		{
			name: "FPUBLISH", syntax: "author body [ID id] [AT ms] [REPLYTO id] [TO feed]... [ONLY]",
			summary: "Adds a post and replies with its id. With ID, a retry is safe.",
			cost:    "O(F) for F active followers up to the queue threshold, else O(1)", arity: -3, keys: firstKey, write: fpublish,
		},
		{
			name: "FREPOST", syntax: "user id [ID id] [AT ms]", summary: "Reposts a post and replies with the repost's id.",
			cost: "As FPUBLISH", arity: -3, keys: firstKey, write: frepost,
		},
		{
			name: "FUNREPOST", syntax: "user id", summary: "Deletes a user's repost of a post. Replies 1 or 0.",
			cost: "O(1)", arity: 3, keys: firstKey, write: funrepost,
		},
		{
			name: "FEDIT", syntax: "id body [AT ms]", summary: "Replaces a post's body. Replies 0 if there is no such post or it has a later edit.",
			cost: "O(1)", arity: -3, keys: firstKey, write: fedit,
		},
		{
			name: "FDEL", syntax: "id [id ...]", summary: "Deletes up to 2,000 posts, with their reposts, and replies with how many were live.",
			cost: "O(N) for N ids", arity: -2, keys: firstKey, write: fdel,
		},
		{
			name: "FGET", syntax: "id [id ...]", summary: "Replies with an entry for each id, or nil.",
			cost: "O(N) for N ids", arity: -2, flags: flagData, keys: firstKey, read: fget,
			sees: write.Posts,
		},
		{
			name: "FCOUNTS", syntax: "id [id ...]", summary: "Replies with the counts of each post, or nil.",
			cost: "O(N) for N ids", arity: -2, flags: flagData, keys: firstKey, read: fcounts,
			sees: write.Posts | write.Reactions,
		},
		{
			name: "FPOSTS", syntax: "feed [COUNT n] [BEFORE cursor | AFTER cursor] [AS user] [IDS] [WITHCOUNTS] [NOREPLIES] [NOREPOSTS]",
			summary: "Replies with a page of all that a feed wrote, reposted or was sent.",
			cost:    "O(COUNT)", arity: -2, flags: flagData, keys: firstKey, read: fposts,
		},
		{
			name: "FREPLIES", syntax: "id [COUNT n] [BEFORE cursor | AFTER cursor] [AS user] [IDS] [WITHCOUNTS]",
			summary: "Replies with a page of a post's direct replies.",
			cost:    "O(COUNT)", arity: -2, flags: flagData, keys: firstKey, read: freplies,
		},
	})
}

func fpublish(_ *conn, args [][]byte) (pendingWrite, error) {
	a := argsOf(args)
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

func frepost(_ *conn, args [][]byte) (pendingWrite, error) {
	a := argsOf(args)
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

func funrepost(_ *conn, args [][]byte) (pendingWrite, error) {
	a := argsOf(args)
	return a.write(&write.Unrepost{User: a.name("user"), Post: a.name("id")}, answerNumber)
}

func fedit(_ *conn, args [][]byte) (pendingWrite, error) {
	a := argsOf(args)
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

func fdel(_ *conn, args [][]byte) (pendingWrite, error) {
	a := argsOf(args)
	return a.write(&write.Delete{IDs: a.names("id")}, answerNumber)
}

func fget(c *conn, args [][]byte) error {
	return c.eachPost(args, timeline.Style{}, c.entries)
}

func fcounts(c *conn, args [][]byte) error {
	return c.eachPost(args, timeline.Style{WithCounts: true}, func(page *timeline.Page) error {
		defer page.Release()
		for i := 0; i < page.Len() && c.spill(); i++ {
			if page.Missing(i) {
				c.null()
			} else {
				c.out = page.AppendCounts(c.out, i)
			}
		}
		return nil
	})
}

// eachPost answers with an array of one element for each id, a page at a time.
func (c *conn) eachPost(args [][]byte, style timeline.Style, answer func(*timeline.Page) error) error {
	a := argsOf(args)
	ids := a.names("id")
	if a.err != nil {
		return a.err
	}
	c.array(len(ids))
	for part := range slices.Chunk(ids, query.MaxCount) {
		page, err := query.Get(c.session(), part, style)
		if err == nil {
			err = answer(page)
		}
		if err != nil || !c.spill() {
			return err
		}
	}
	return nil
}

func fposts(c *conn, args [][]byte) error {
	var q query.Page
	a := argsOf(args)
	name := a.name("feed")
	if a.query(&q, withAs|withKinds); a.err != nil {
		return a.err
	}
	return c.page(query.Posts(c.session(), name, &q))
}

func freplies(c *conn, args [][]byte) error {
	var q query.Page
	a := argsOf(args)
	id := a.name("id")
	if a.query(&q, withAs); a.err != nil {
		return a.err
	}
	return c.page(query.Replies(c.session(), id, &q))
}
