package feedcmd

import (
	"feedline/engine/feed/matview"
	"feedline/engine/feed/people"
	"feedline/engine/feed/query"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/top"
	"feedline/engine/feed/trends"
	"feedline/server/command"
)

func discoveryCommands() []command.Command {
	return command.Group("discovery", command.ReadsData, []command.Command{{
		Name: "FTOP", Syntax: "feed [SINCE seconds]" + scoreSyntax + " [AS user]" + namesSyntax + styleSyntax,
		Summary: "Replies with the next cursor and a feed's most engaged-with posts of a span.",
		Cost:    "O(N) for N posts in the span at first, then O(COUNT); O(1,000) with SCORE", Arity: -2, Keys: command.FirstKey, Read: ftop,
	}, {
		Name: "FTRENDS", Syntax: "prefix [SINCE seconds] [COUNT n]",
		Summary: "Replies with the feeds of a prefix whose number of authors has risen most.",
		Cost:    "O(F + N) for F feeds with N posts in two spans at first, then O(COUNT)", Arity: -2, Keys: command.FirstKey, Read: ftrends,
	}, {
		Name: "FSUGGEST", Syntax: "user [COUNT n]", Summary: "Replies with the accounts that most of a user's follows follow.",
		Cost: "O(N) for N follows of up to 1,000 of the user's follows", Arity: -2, Keys: command.FirstKey, Read: fsuggest,
	}, {
		Name: "FMUTUALS", Syntax: "user other [COUNT n]", Summary: "Counts and names those whom a user follows and who follow another.",
		Cost: "O(S) for S follows of the user", Arity: -3, Keys: command.FirstKey, Read: fmutuals,
	}})
}

func (a *feedArgs) spanMs() int64 { return 1000 * a.positive("SINCE", matview.MaxSpanMs/1000) }

// onlyCount reads the options of a command that has no other.
func (a *feedArgs) onlyCount() (count int) {
	for count = defaultCount; a.nextOption(); {
		if a.is("COUNT") {
			count = a.count()
		} else {
			a.unknown()
		}
	}
	return count
}

func ftop(c *command.Call, args [][]byte) error {
	var sc scoring
	a := argsOf(c, args)
	feed, q := a.name("feed"), top.Query{Listing: query.Listing{Count: defaultCount}, SpanMs: matview.DefaultSpanMs, Alone: c.Script != nil}
	for a.nextOption() {
		if a.is("SINCE") {
			q.SpanMs = a.spanMs()
		} else if !a.listingOption(&q.Listing, "CURSOR", withAs|withStyle) && !a.scoring(&sc) {
			a.unknown()
		}
	}
	if q.Formula = a.formula(c, &sc); q.Formula != nil {
		a.err = c.Spend(top.Rescored * q.Formula.Steps())
	}
	if a.err != nil {
		return a.err
	}
	return reply{c}.listing(c.Engine.Feeds.Boards.Read(session(c), feed, &q))
}

func ftrends(c *command.Call, args [][]byte) error {
	a := argsOf(c, args)
	q := trends.Query{Prefix: a.value("prefix"), SpanMs: matview.DefaultSpanMs, Count: defaultCount, Alone: c.Script != nil}
	if len(q.Prefix) > schema.MaxNameBytes {
		a.failf("ERR prefix must be at most %d bytes, not %d", schema.MaxNameBytes, len(q.Prefix))
	}
	for a.nextOption() {
		switch {
		case a.is("SINCE"):
			q.SpanMs = a.spanMs()
		case a.is("COUNT"):
			q.Count = a.count()
		default:
			a.unknown()
		}
	}
	if a.err != nil {
		return a.err
	}
	found, err := c.Engine.Feeds.Trends.Read(session(c), &q)
	c.Array(len(found))
	for _, trend := range found {
		c.Array(3)
		c.Bulk(trend.Name)
		c.Integer(trend.Authors)
		c.Integer(trend.Before)
	}
	return err
}

func fsuggest(c *command.Call, args [][]byte) error {
	a := argsOf(c, args)
	user, count := a.name("user"), a.onlyCount()
	if a.err != nil {
		return a.err
	}
	found, err := people.Suggest(session(c), user, count)
	c.Array(len(found))
	for _, suggestion := range found {
		c.Array(2)
		c.Bulk(suggestion.Name)
		c.Integer(suggestion.Mutuals)
	}
	return err
}

func fmutuals(c *command.Call, args [][]byte) error {
	a := argsOf(c, args)
	user, other, count := a.name("user"), a.name("other"), a.onlyCount()
	if a.err != nil {
		return a.err
	}
	total, names, err := c.Engine.Feeds.Followers.Mutuals(session(c), user, other, count)
	if err != nil {
		return err
	}
	c.Array(2)
	c.Integer(total)
	reply{c}.allNames(names)
	return nil
}
