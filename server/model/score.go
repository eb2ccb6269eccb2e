package model

import (
	"maps"
	"math"
	"slices"
	"strconv"
)

// inputs is what an expression can read of one post, by the name that it has there.
type inputs map[string]float64

var plainInputs = []string{"age", "behind", "prediction", "affinity", "engagement", "following", "isreply", "isrepost"}

// formula is an expression's meaning, written out so that the model needs no parser.
type formula struct {
	named []string // the counts and labels that it reads, in order
	value func(in inputs) float64
}

// formulas is the expressions that the model knows. Each may use the parameter w.
var formulas = map[string]formula{
	`w`:    {nil, func(in inputs) float64 { return in["w"] }},
	`-age`: {nil, func(in inputs) float64 { return -in["age"] }},
	`(count("like") - w*count("save")) / (age/3600 + 2)^1.8`: {[]string{`count("like")`, `count("save")`}, func(in inputs) float64 {
		return (in[`count("like")`] - in["w"]*in[`count("save")`]) / math.Pow(in["age"]/3600+2, 1.8)
	}},
	`following + 2*isreply - 4*isrepost + (has("media") ? w : affinity)`: {[]string{`has("media")`}, func(in inputs) float64 {
		last := in["affinity"]
		if in[`has("media")`] == 1 {
			last = in["w"]
		}
		return in["following"] + 2*in["isreply"] - 4*in["isrepost"] + last
	}},
	`ln(prediction) + min(engagement, 3) - sqrt(behind)`: {nil, func(in inputs) float64 {
		return math.Log(in["prediction"]) + min(in["engagement"], 3) - math.Sqrt(in["behind"])
	}},
	// This one is often infinite, or no number.
	`(count("replies") - count("reposts")) / count("like")`: {[]string{`count("replies")`, `count("reposts")`, `count("like")`}, func(in inputs) float64 {
		return (in[`count("replies")`] - in[`count("reposts")`]) / in[`count("like")`]
	}},
}

func bit(holds bool) float64 { return float64(boolean(holds).Int) }

// affinities counts reader's reactions, replies and reposts by the author that they went to.
func (m *Model) affinities(reader string) map[string]int {
	counts := map[string]int{}
	for _, x := range m.reactions {
		if x.user == reader {
			counts[m.find(x.id).author]++
		}
	}
	for _, p := range m.livePosts(func(p *post) bool { return p.author == reader }) {
		if target := m.find(p.parent + p.original); target != nil {
			counts[target.author]++
		}
	}
	return counts
}

// inputsOf takes the time of the newest post that is scored with p.
func (m *Model) inputsOf(r request, viewer string, affinities map[string]int, p *post, newest int64) inputs {
	in := inputs{
		"age": float64(max(m.now-p.time, 0)) / 1000, "behind": float64(newest-p.time) / 1000,
		"prediction": m.content(p).prediction, "affinity": float64(affinities[p.author]),
		"following": bit(m.isFollowing(viewer, p.author)), "isreply": bit(p.parent != ""), "isrepost": bit(p.original != ""),
	}
	for kind, n := range m.counts(p) {
		in["count("+strconv.Quote(kind)+")"] = float64(n)
		in["engagement"] += float64(n)
	}
	for _, label := range m.content(p).labels {
		in["has("+strconv.Quote(label)+")"] = 1
	}
	for param := range slices.Chunk(r.options["PARAM"], 2) {
		in[param[0]] = mustParse(param[1])
	}
	return in
}

// termsOf returns numbers that add up to a score: SCORE's value, or the base-2 logarithms of the built-in formula's factors.
func termsOf(r request, in inputs) [4]float64 {
	if r.has("SCORE") {
		return [4]float64{formulas[r.option("SCORE")].value(in)}
	}
	return [4]float64{
		math.Log2(in["prediction"]),
		-in["behind"] / r.number("HALFLIFE", 21600),
		math.Log2(1 + r.number("AFFINITY", 1)*math.Log(1+in["affinity"])),
		math.Log2(1 + r.number("ENGAGEMENT", 1)*math.Log(1+in["engagement"])),
	}
}

// scoreReply expects a score, or the value of an input.
func scoreReply(score float64) Reply {
	switch {
	case math.IsNaN(score):
		return text("nan")
	case math.IsInf(score, 1):
		return text("inf")
	case math.IsInf(score, -1):
		return text("-inf")
	}
	return Reply{Kind: decimal, Text: strconv.FormatFloat(score, 'f', -1, 64)}
}

// scoreOptions is SCORE with its parameter, or nothing. Most expressions need the model to know the clock.
func (g *Generator) scoreOptions(percent int) []string {
	return g.maybe(percent, "SCORE", pick(g, slices.Sorted(maps.Keys(formulas))...), "PARAM", "w", pick(g, "0", "1", "-2.5", "7"))
}
