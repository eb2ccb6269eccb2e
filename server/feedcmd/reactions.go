package feedcmd

import (
	"math"
	"strconv"

	"feedline/engine/feed/query"
	"feedline/engine/feed/write"
	"feedline/server/command"
)

func reactionCommands() []command.Command {
	return command.Group("reactions", 0, []command.Command{{
		Name: "FREACT", Syntax: "user id kind [PRIVATE] [NOTIFY]", Summary: "Gives a post a reaction, such as like or bookmark. Replies 1 or 0.",
		Cost: "O(1)", Arity: -4, Keys: command.FirstKey, Write: freact,
	}, {
		Name: "FUNREACT", Syntax: "user id kind", Summary: "Takes a reaction back. Replies 1 or 0.",
		Cost: "O(1)", Arity: 4, Keys: command.FirstKey, Write: funreact,
	}, {
		Name: "FREACTORS", Syntax: "id kind" + namesSyntax + " [AS user]", Summary: "Replies with the next cursor and those who gave a post a reaction, or reposted it.",
		Cost: "O(COUNT)", Arity: -3, Flags: command.ReadsData, Keys: command.FirstKey, Read: freactors,
	}, {
		Name: "FREACTED", Syntax: "user kind" + namesSyntax + " [AS user]" + styleSyntax, Summary: "Replies with the next cursor and the posts that a user reacted to, latest first.",
		Cost: "O(COUNT)", Arity: -3, Flags: command.ReadsData, Keys: command.FirstKey, Read: freacted,
	}, {
		Name: "FSCORE", Syntax: "id number", Summary: "Sets the app's own engagement prediction for a post.",
		Cost: "O(1)", Arity: 3, Keys: command.FirstKey, Write: fscore,
	}})
}

func freact(c *command.Call, args [][]byte) (command.Write, error) {
	a := argsOf(c, args)
	op := &write.React{User: a.name("user"), Post: a.name("id"), Kind: a.name("kind")}
	for a.nextOption() {
		switch {
		case a.is("PRIVATE"):
			op.Private = true
		case a.is("NOTIFY"):
			op.Notify = true
		default:
			a.unknown()
		}
	}
	return a.write(op, answerNumber)
}

func funreact(c *command.Call, args [][]byte) (command.Write, error) {
	a := argsOf(c, args)
	return a.write(&write.Unreact{User: a.name("user"), Post: a.name("id"), Kind: a.name("kind")}, answerNumber)
}

func fscore(c *command.Call, args [][]byte) (command.Write, error) {
	a := argsOf(c, args)
	id, text := a.name("id"), a.value("number")
	prediction, err := strconv.ParseFloat(string(text), 64)
	if err != nil || math.IsNaN(prediction) || prediction <= 0 || math.IsInf(prediction, 0) {
		a.failf("ERR the score must be a finite number above 0, not %q", command.Excerpt(text))
	}
	return a.write(&write.Score{Post: id, Prediction: prediction}, answerOK)
}

func freactors(c *command.Call, args [][]byte) error {
	a := argsOf(c, args)
	id, kind, q := a.name("id"), a.name("kind"), a.listing(withAs)
	if a.err != nil {
		return a.err
	}
	return reply{c}.names(query.Reactors(session(c), id, kind, q))
}

func freacted(c *command.Call, args [][]byte) error {
	a := argsOf(c, args)
	user, kind, q := a.name("user"), a.name("kind"), a.listing(withAs|withStyle)
	if a.err != nil {
		return a.err
	}
	return reply{c}.listing(query.Reacted(session(c), user, kind, q))
}
