package feedcmd

import (
	"math"

	"feedline/engine/feed/rank"
	"feedline/engine/feed/score"
	"feedline/engine/feed/timeline"
	"feedline/engine/feed/write"
	"feedline/server/command"
)

// FRANK's defaults, and bounds that keep every built-in score finite.
const (
	defaultWindow          = 500
	defaultHalfLifeSeconds = 21_600
	minHalfLifeSeconds     = 0.001
	maxRankParameter       = 1e15
)

const (
	scoreSyntax   = " [SCORE expression] [PARAM name number]..."
	rankingSyntax = " [WINDOW n] [FROM feed]... [NOHOME] [UNVIEWED] [HALFLIFE seconds] [AFFINITY weight] [ENGAGEMENT weight]" + scoreSyntax +
		" [PERAUTHOR n] [PERFEED n]" + labelSyntax

	rankingAspects = timelineAspects | write.Reactions | write.Views
)

func rankingCommands() []command.Command {
	return command.Group("ranking", 0, []command.Command{{
		Name: "FRANK", Syntax: "user" + namesSyntax + rankingSyntax + styleSyntax,
		Summary: "Replies with the next cursor and the newest entries of a timeline and of any FROM feeds, best first.",
		Cost:    "O(WINDOW) for each source on the first page, then O(COUNT log WINDOW)", Arity: -2, Flags: command.ReadsData, Keys: command.FirstKey, Read: frank, Sees: sees(rankingAspects),
	}, {
		Name: "FVIEWED", Syntax: "user id [id ...]", Summary: "Notes that a user has viewed some posts, for FRANK's UNVIEWED. Replies with how many are new.",
		Cost: "O(N) for N ids", Arity: -3, Keys: command.FirstKey, Write: fviewed,
	}})
}

// What a script's budget is charged for finding a candidate, and for a byte of an expression. A step of a formula counts as 1.
// A text is charged even if it has been compiled before, since every node must stop a script at the same place.
const candidateSpend, compileSpend = 64, 100

// scoring is the options SCORE and PARAM.
type scoring struct {
	text   []byte
	params []score.Param
}

// scoring reports whether the current option is SCORE or PARAM.
func (a *feedArgs) scoring(sc *scoring) bool {
	switch {
	case a.is("SCORE"):
		sc.text = a.value("SCORE")
	case a.is("PARAM"):
		sc.params = append(sc.params, score.Param{Name: a.name("PARAM"), Value: a.number("PARAM", -math.MaxFloat64, math.MaxFloat64)})
		if len(sc.params) > score.MaxParams {
			a.failf("ERR PARAM may be given at most %d times", score.MaxParams)
		}
	default:
		return false
	}
	return true
}

// formula compiles SCORE, once all the options have been read. It returns nil if there was none.
func (a *feedArgs) formula(c *command.Call, sc *scoring) (f *score.Formula) {
	if a.err == nil {
		a.err = c.Spend(min(len(sc.text), score.MaxBytes) * compileSpend)
	}
	if a.err == nil && sc.text != nil {
		f, a.err = score.New(sc.text, sc.params)
	}
	return f
}

// ranking reads FRANK's options.
func (a *feedArgs) ranking(c *command.Call, q *rank.Query) {
	var sc scoring
	halfLife, affinity, engagement := float64(defaultHalfLifeSeconds), 1.0, 1.0
	for q.Count, q.Window = defaultCount, defaultWindow; a.nextOption(); {
		switch {
		case a.is("COUNT"):
			q.Count = a.count()
		case a.is("CURSOR"):
			q.Cursor = a.value("CURSOR")
		case a.is("WINDOW"):
			q.Window = int(a.positive("WINDOW", timeline.MaxWindow))
		case a.is("HALFLIFE"):
			halfLife = a.number("HALFLIFE", minHalfLifeSeconds, maxRankParameter)
		case a.is("AFFINITY"):
			affinity = a.number("AFFINITY", 0, maxRankParameter)
		case a.is("ENGAGEMENT"):
			engagement = a.number("ENGAGEMENT", 0, maxRankParameter)
		case a.is("PERAUTHOR"):
			q.PerAuthor = int(a.positive("PERAUTHOR", math.MaxInt32))
		case a.is("PERFEED"):
			q.PerFeed = int(a.positive("PERFEED", math.MaxInt32))
		case a.is("NOHOME"):
			q.NoHome = true
		case a.is("UNVIEWED"):
			q.Unviewed = true
		case a.repeated("FROM", &q.From, rank.MaxFrom), a.scoring(&sc), a.style(&q.Style), a.labels(&q.Labels):
		default:
			a.unknown()
		}
	}
	if q.Candidates() > rank.MaxCandidates {
		a.failf("ERR WINDOW times the number of sources must be at most %d, not %d", rank.MaxCandidates, q.Candidates())
	}
	if q.Formula = a.formula(c, &sc); a.err == nil && q.Formula == nil {
		q.Formula, a.err = rank.BuiltIn(halfLife, affinity, engagement)
	}
	if a.err == nil {
		a.err = c.Spend(q.Candidates() * (candidateSpend + q.Formula.Steps()))
	}
}

func frank(c *command.Call, args [][]byte) error {
	a := argsOf(c, args)
	user, q := a.name("user"), rank.Query{Once: c.Script != nil}
	if a.ranking(c, &q); a.err != nil {
		return a.err
	}
	return reply{c}.listing(c.Engine.Feeds.Orders.Read(session(c), user, &q))
}

// explainRank is FEXPLAIN with FRANK's options.
func explainRank(c *command.Call, a *feedArgs, user, id []byte) error {
	q := rank.Query{Once: c.Script != nil}
	if a.ranking(c, &q); q.Cursor != nil {
		a.failf("ERR FEXPLAIN ranks afresh, and takes no cursor")
	}
	if a.err != nil {
		return a.err
	}
	why, err := c.Engine.Feeds.Orders.Explain(session(c), user, id, &q)
	if err != nil {
		return err
	}
	c.Array(3)
	c.BulkString(why.Word)
	c.BulkString(why.Sentence)
	if why.Inputs == nil {
		c.BulkOrNull(nil)
		return nil
	}
	c.Array(2 * (len(why.Inputs) + 2))
	for _, input := range why.Inputs {
		c.BulkString(input.String())
		c.Bulk(timeline.AppendScore(nil, input.Value))
	}
	c.BulkString("score")
	c.Bulk(timeline.AppendScore(nil, why.Score))
	c.BulkString("place")
	c.Integer(int64(why.Place))
	return nil
}

func fviewed(c *command.Call, args [][]byte) (command.Write, error) {
	a := argsOf(c, args)
	return a.write(&write.View{User: a.name("user"), IDs: a.names("id")}, answerNumber)
}
