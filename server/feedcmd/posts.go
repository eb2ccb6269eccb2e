package feedcmd

import (
	"slices"

	"feedline/engine/feed/query"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/timeline"
	"feedline/engine/feed/write"
	"feedline/server/command"
)

const tagSyntax = " [TO feed]... [MENTION user]... [LABEL label]... [ONLY | AUDIENCE public|followers|mentioned | AUDIENCE list name] [REPLIES everyone|followers|mentioned|nobody]"

func postCommands() []command.Command {
	return command.Group("posts", 0, []command.Command{{
		Name: "FPUBLISH", Syntax: "author body [ID id] [AT ms] [REPLYTO id] [QUOTE id]" + tagSyntax + " [EX seconds] [NOTIFY]",
		Summary: "Adds a post and replies with its id. With ID, a retry is safe.",
		Cost:    "O(F) for F active followers up to the queue threshold, else O(1)", Arity: -3, Keys: command.FirstKey, Write: fpublish,
	}, {
		Name: "FREPOST", Syntax: "user id [ID id] [AT ms] [NOTIFY]", Summary: "Reposts a post and replies with the repost's id.",
		Cost: "As FPUBLISH", Arity: -3, Keys: command.FirstKey, Write: frepost,
	}, {
		Name: "FUNREPOST", Syntax: "user id", Summary: "Deletes a user's repost of a post. Replies 1 or 0.",
		Cost: "O(1)", Arity: 3, Keys: command.FirstKey, Write: funrepost,
	}, {
		Name: "FEDIT", Syntax: "id body [AT ms]", Summary: "Replaces a post's body. Replies 0 if there is no such post or it has a later edit.",
		Cost: "O(1)", Arity: -3, Keys: command.FirstKey, Write: fedit,
	}, {
		Name: "FRETAG", Syntax: "id" + tagSyntax, Summary: "Replaces a post's TO feeds, mentions and labels and, if given, its audience and who may reply. Replies 1 or 0.",
		Cost: alterationCost, Arity: -2, Keys: command.FirstKey, Write: fretag,
	}, {
		Name: "FDEL", Syntax: "id [id ...]", Summary: "Deletes up to 2,000 posts, with their reposts, and replies with how many were live.",
		Cost: "O(N) for N ids", Arity: -2, Keys: command.FirstKey, Write: fdel,
	}, {
		Name: "FGET", Syntax: "id [id ...]", Summary: "Replies with an entry for each id, or nil for what the public may not see.",
		Cost: "O(N) for N ids", Arity: -2, Flags: command.ReadsData, Keys: command.FirstKey, Read: fget, Sees: sees(write.Posts),
	}, {
		Name: "FVIEW", Syntax: "user numids id [id ...]" + extrasSyntax, Summary: "Replies with an entry for each id, or nil for what the user may not see.",
		Cost: "O(N) for N ids", Arity: -4, Flags: command.ReadsData, Keys: command.FirstKey, Read: fview, Sees: sees(timelineAspects),
	}, {
		Name: "FCOUNTS", Syntax: "id [id ...]", Summary: "Replies with the counts of each post, or nil for what the public may not see.",
		Cost: "O(N) for N ids", Arity: -2, Flags: command.ReadsData, Keys: command.FirstKey, Read: fcounts, Sees: sees(write.Posts | write.Reactions),
	}, {
		Name: "FPOSTS", Syntax: "feed" + pageSyntax + " [AS user] [PINNED] [NOREPLIES] [NOREPOSTS]" + labelSyntax + styleSyntax,
		Summary: "Replies with a page of all that a feed wrote, reposted or was sent, or with its pins.",
		Cost:    "O(COUNT)", Arity: -2, Flags: command.ReadsData, Keys: command.FirstKey, Read: readPage("feed", withAs|withKinds|withLabels|withPinned, query.Posts),
	}})
}

// tagOption reports whether the current option says whom a post names or who may see it.
func (a *feedArgs) tagOption(t *write.Tagging, to *[][]byte, only *bool) bool {
	switch {
	case a.repeated("TO", to, schema.MaxTo), a.repeated("MENTION", &t.Mentions, schema.MaxMentions), a.repeated("LABEL", &t.Labels, schema.MaxLabels):
	case a.is("ONLY"):
		*only = true
	case a.is("AUDIENCE"):
		if t.Audience != "" {
			a.failf("ERR give AUDIENCE once")
		}
		audiences := []string{"public", "followers", "mentioned", "list"}
		if t.Audience = audiences[a.oneOf("AUDIENCE", audiences...)]; t.Audience == "list" {
			t.List = a.name("AUDIENCE list")
		}
	case a.is("REPLIES"):
		t.Replies = schema.ReplyPolicies[a.oneOf("REPLIES", schema.ReplyPolicies[:]...)]
	default:
		return false
	}
	return true
}

func (a *feedArgs) checkTags(t *write.Tagging, to [][]byte, only bool) {
	if only && len(to) == 0 {
		a.failf("ERR ONLY needs at least one TO feed, or nobody could see the post")
	} else if only && t.Audience != "" {
		a.failf("ERR give ONLY or AUDIENCE, not both")
	}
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
		case a.is("QUOTE"):
			op.Quote = a.name("QUOTE")
		case a.is("EX"):
			op.ForMs = a.forMs()
		case a.is("NOTIFY"):
			op.Notify = true
		case a.tagOption(&op.Tagging, &op.To, &op.Only):
		default:
			a.unknown()
		}
	}
	a.checkTags(&op.Tagging, op.To, op.Only)
	return a.write(op, answerID)
}

func fretag(c *command.Call, args [][]byte) (command.Write, error) {
	a := argsOf(c, args)
	op := &write.Retag{ID: a.name("id")}
	for a.nextOption() {
		if !a.tagOption(&op.Tagging, &op.To, &op.Only) {
			a.unknown()
		}
	}
	a.checkTags(&op.Tagging, op.To, op.Only)
	return a.write(op, answerNumber)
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
		case a.is("NOTIFY"):
			op.Notify = true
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
	a := argsOf(c, args)
	return a.eachPost(c, nil, a.names("id"), timeline.Style{}, reply{c}.entries)
}

func fview(c *command.Call, args [][]byte) error {
	var style timeline.Style
	a := argsOf(c, args)
	user, n := a.name("user"), a.positive("numids", int64(len(args)-3))
	var ids [][]byte
	for a.more() && len(ids) < int(n) {
		ids = append(ids, a.name("id"))
	}
	for a.nextOption() {
		if !a.style(&style) {
			a.unknown()
		}
	}
	return a.eachPost(c, user, ids, style, reply{c}.entries)
}

func fcounts(c *command.Call, args [][]byte) error {
	a := argsOf(c, args)
	return a.eachPost(c, nil, a.names("id"), timeline.Style{WithCounts: true, CountsOnly: true}, func(page *timeline.Page) error {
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
func (a *feedArgs) eachPost(c *command.Call, viewer []byte, ids [][]byte, style timeline.Style, answer func(*timeline.Page) error) error {
	if a.err != nil {
		return a.err
	}
	defer c.DropBodies()
	var page *timeline.Page
	read := func(part [][]byte) error {
		return c.WithBodies(func() (err error) {
			page, err = query.Get(session(c), viewer, part, style)
			return err
		})
	}
	// Once a page is sent, an error could only close the connection. So the archive is asked for all of them first.
	if len(ids) > query.MaxCount && !c.InTransaction && c.Feeds.Archive != nil && style.SendsBodies() {
		for part := range slices.Chunk(ids, query.MaxCount) {
			if err := read(part); err != nil {
				return err
			}
			page.Release()
		}
	}
	c.Array(len(ids))
	for part := range slices.Chunk(ids, query.MaxCount) {
		err := read(part)
		if err == nil {
			err = answer(page)
		}
		if err != nil || !c.Spill() {
			return err
		}
	}
	return nil
}
