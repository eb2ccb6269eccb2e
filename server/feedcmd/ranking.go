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

const scoreSyntax = " [SCORE expression] [PARAM name number]..."

func rankingCommands() []command.Command {
	return command.Group("ranking", 0, []command.Command{{
		Name:    "FRANK",
		Syntax:  "user" + namesSyntax + " [WINDOW n] [HALFLIFE seconds] [AFFINITY weight] [ENGAGEMENT weight]" + scoreSyntax + " [PERAUTHOR n]" + labelSyntax + styleSyntax,
		Summary: "Replies with the next cursor and a timeline's newest entries, best first.",
		Cost:    "O(WINDOW) for the first page, then O(COUNT log WINDOW)", Arity: -2, Flags: command.ReadsData, Keys: command.FirstKey, Read: frank, Sees: sees(timelineAspects | write.Reactions),
	}})
}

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
func (a *feedArgs) formula(sc *scoring) (f *score.Formula) {
	if a.err == nil && sc.text != nil {
		f, a.err = score.New(sc.text, sc.params)
	}
	return f
}

// ranking reads FRANK's options.
func (a *feedArgs) ranking(q *rank.Query) {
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
		case a.scoring(&sc), a.style(&q.Style), a.labels(&q.Labels):
		default:
			a.unknown()
		}
	}
	if q.Formula = a.formula(&sc); a.err == nil && q.Formula == nil {
		q.Formula, a.err = rank.BuiltIn(halfLife, affinity, engagement)
	}
}

func frank(c *command.Call, args [][]byte) error {
	a := argsOf(c, args)
	user, q := a.name("user"), rank.Query{Once: c.Script != nil}
	if a.ranking(&q); a.err != nil {
		return a.err
	}
	return reply{c}.listing(c.Engine.Feeds.Orders.Read(session(c), user, &q))
}
