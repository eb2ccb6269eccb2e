// Package scoring is test support: the arithmetic of the model's rankings.
//
// It shares no code with the engine, and parses no expression: each one that it knows
// is written out in Go. A score depends only on a request and a post's Inputs, and
// two entries may change places only if rounding alone separates them.
package scoring

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"feedline/server/model/msg"
)

// Inputs is what an expression can read of one post, by the name that it has there.
type Inputs map[string]float64

var plainInputs = []string{"age", "behind", "prediction", "affinity", "engagement", "following", "isreply", "isrepost"}

// formula is an expression's meaning, written out so that the model needs no parser.
type formula struct {
	named []string // the counts and labels that it reads, in order
	value func(in Inputs) float64
}

// formulas is the expressions that the model knows. Each may use the parameter w.
var formulas = map[string]formula{
	`w`:    {nil, func(in Inputs) float64 { return in["w"] }},
	`-age`: {nil, func(in Inputs) float64 { return -in["age"] }},
	`(count("like") - w*count("save")) / (age/3600 + 2)^1.8`: {[]string{`count("like")`, `count("save")`}, func(in Inputs) float64 {
		return (in[`count("like")`] - in["w"]*in[`count("save")`]) / math.Pow(in["age"]/3600+2, 1.8)
	}},
	`following + 2*isreply - 4*isrepost + (has("media") ? w : affinity)`: {[]string{`has("media")`}, func(in Inputs) float64 {
		last := in["affinity"]
		if in[`has("media")`] == 1 {
			last = in["w"]
		}
		return in["following"] + 2*in["isreply"] - 4*in["isrepost"] + last
	}},
	`ln(prediction) + min(engagement, 3) - sqrt(behind)`: {nil, func(in Inputs) float64 {
		return math.Log(in["prediction"]) + min(in["engagement"], 3) - math.Sqrt(in["behind"])
	}},
	// This one is often infinite, or no number.
	`(count("replies") - count("reposts")) / count("like")`: {[]string{`count("replies")`, `count("reposts")`, `count("like")`}, func(in Inputs) float64 {
		return (in[`count("replies")`] - in[`count("reposts")`]) / in[`count("like")`]
	}},
}

// Expressions lists the values that SCORE may have, sorted.
func Expressions() []string { return slices.Sorted(maps.Keys(formulas)) }

// InputNames lists the inputs that FEXPLAIN shows for a request, in order.
func InputNames(r msg.Request) []string {
	return slices.Concat(plainInputs, formulas[r.Option("SCORE")].named)
}

// Terms returns numbers that add up to a score: SCORE's value, or the base-2 logarithms of the built-in formula's factors.
func Terms(r msg.Request, in Inputs) [4]float64 {
	if r.Has("SCORE") {
		return [4]float64{formulas[r.Option("SCORE")].value(in)}
	}
	return [4]float64{
		math.Log2(in["prediction"]),
		-in["behind"] / r.Number("HALFLIFE", 21600),
		math.Log2(1 + r.Number("AFFINITY", 1)*math.Log(1+in["affinity"])),
		math.Log2(1 + r.Number("ENGAGEMENT", 1)*math.Log(1+in["engagement"])),
	}
}

// Reply expects a score, or the value of an input.
func Reply(score float64) msg.Reply {
	switch {
	case math.IsNaN(score):
		return msg.Text("nan")
	case math.IsInf(score, 1):
		return msg.Text("inf")
	case math.IsInf(score, -1):
		return msg.Text("-inf")
	}
	return msg.Reply{Kind: msg.Decimal, Text: strconv.FormatFloat(score, 'f', -1, 64)}
}

// roundingError is how far apart two scores can be and still be ordered either way.
const roundingError = 1e-9

// Ranked is an entry of a frozen ranking.
type Ranked struct {
	ID      string
	Factors [4]float64 // see Terms
}

// Score is the sum of the factors.
func (x Ranked) Score() float64 { return x.Factors[0] + x.Factors[1] + x.Factors[2] + x.Factors[3] }

// NearlyTied reports whether only rounding can tell two entries apart. Equal factors are a true tie, which stays newest first.
func NearlyTied(a, b Ranked) bool {
	return math.Abs(a.Score()-b.Score()) <= roundingError && a.Factors != b.Factors
}

// PreferInTie moves id to the front if only rounding can have put it behind.
func PreferInTie(rest []Ranked, id string) {
	i := slices.IndexFunc(rest, func(x Ranked) bool { return x.ID == id })
	if i > 0 && !slices.ContainsFunc(rest[:i], func(x Ranked) bool { return !NearlyTied(x, rest[i]) }) {
		chosen := rest[i]
		copy(rest[1:], rest[:i])
		rest[0] = chosen
	}
}
