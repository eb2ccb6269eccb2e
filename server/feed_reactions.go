package server

import (
	"math"
	"strconv"

	"feedline/engine/feed/query"
	"feedline/engine/feed/rank"
	"feedline/engine/feed/timeline"
	"feedline/engine/feed/write"
)

// FRANK's defaults, and bounds that keep every score finite.
const (
	defaultWindow          = 500
	defaultHalfLifeSeconds = 21_600
	minHalfLifeSeconds     = 0.001
	maxRankParameter       = 1e15
)

func init() {
	register("reactions", []command{
		{
			name: "FREACT", syntax: "user id kind", summary: "Gives a post a reaction, such as like or bookmark. Replies 1 or 0.",
			cost: "O(1)", arity: 4, keys: firstKey, write: freact,
		},
		{
			name: "FUNREACT", syntax: "user id kind", summary: "Takes a reaction back. Replies 1 or 0.",
			cost: "O(1)", arity: 4, keys: firstKey, write: funreact,
		},
		{
			name: "FREACTORS", syntax: "id kind" + namesSyntax, summary: "Replies with the next cursor and those who gave a post a reaction, or reposted it.",
			cost: "O(COUNT)", arity: -3, flags: flagData, keys: firstKey, read: freactors,
		},
		{
			name: "FREACTED", syntax: "user kind" + namesSyntax + " [IDS]", summary: "Replies with the next cursor and the posts that a user reacted to, latest first.",
			cost: "O(COUNT)", arity: -3, flags: flagData, keys: firstKey, read: freacted,
		},
		{
			name: "FSCORE", syntax: "id number", summary: "Sets the app's own engagement prediction for a post.",
			cost: "O(1)", arity: 3, keys: firstKey, write: fscore,
		},
		{
			name:    "FRANK",
			syntax:  "user" + namesSyntax + " [WINDOW n] [HALFLIFE seconds] [AFFINITY weight] [ENGAGEMENT weight] [PERAUTHOR n] [IDS] [WITHCOUNTS]",
			summary: "Replies with the next cursor and a timeline's newest entries, best first.",
			cost:    "O(WINDOW) for the first page, then O(COUNT log WINDOW)", arity: -2, flags: flagData, keys: firstKey, read: frank,
			sees: timelineAspects | write.Reactions,
		},
	})
}

func freact(_ *conn, args [][]byte) (pendingWrite, error) {
	a := argsOf(args)
	return a.write(&write.React{User: a.name("user"), Post: a.name("id"), Kind: a.name("kind")}, answerNumber)
}

func funreact(_ *conn, args [][]byte) (pendingWrite, error) {
	a := argsOf(args)
	return a.write(&write.Unreact{User: a.name("user"), Post: a.name("id"), Kind: a.name("kind")}, answerNumber)
}

func fscore(_ *conn, args [][]byte) (pendingWrite, error) {
	a := argsOf(args)
	id, text := a.name("id"), a.value("number")
	prediction, err := strconv.ParseFloat(string(text), 64)
	if err != nil || math.IsNaN(prediction) || prediction <= 0 || math.IsInf(prediction, 0) {
		a.failf("ERR the score must be a finite number above 0, not %q", excerpt(text))
	}
	return a.write(&write.Score{Post: id, Prediction: prediction}, answerOK)
}

func freactors(c *conn, args [][]byte) error {
	a := argsOf(args)
	id, kind, q := a.name("id"), a.name("kind"), a.nameQuery("CURSOR", nil)
	if a.err != nil {
		return a.err
	}
	return c.names(query.Reactors(c.session(), id, kind, q))
}

func freacted(c *conn, args [][]byte) error {
	var style timeline.Style
	a := argsOf(args)
	user, kind, q := a.name("user"), a.name("kind"), a.nameQuery("CURSOR", &style.IDs)
	if a.err != nil {
		return a.err
	}
	return c.listing(query.Reacted(c.session(), user, kind, q, style))
}

func frank(c *conn, args [][]byte) error {
	q := rank.Query{Count: defaultCount, Window: defaultWindow, HalfLifeSeconds: defaultHalfLifeSeconds, Affinity: 1, Engagement: 1}
	a := argsOf(args)
	user := a.name("user")
	for a.nextOption() {
		switch {
		case a.is("COUNT"):
			q.Count = a.count()
		case a.is("CURSOR"):
			q.Cursor = a.value("CURSOR")
		case a.is("WINDOW"):
			q.Window = int(a.positive("WINDOW", timeline.MaxWindow))
		case a.is("HALFLIFE"):
			q.HalfLifeSeconds = a.number("HALFLIFE", minHalfLifeSeconds, maxRankParameter)
		case a.is("AFFINITY"):
			q.Affinity = a.number("AFFINITY", 0, maxRankParameter)
		case a.is("ENGAGEMENT"):
			q.Engagement = a.number("ENGAGEMENT", 0, maxRankParameter)
		case a.is("PERAUTHOR"):
			q.PerAuthor = int(a.positive("PERAUTHOR", math.MaxInt32))
		case a.style(&q.Style):
		default:
			a.unknown()
		}
	}
	if a.err != nil {
		return a.err
	}
	return c.listing(c.server.engine.Feeds.Orders.Read(c.session(), user, &q))
}
