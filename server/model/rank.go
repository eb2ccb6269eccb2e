package model

import (
	"cmp"
	"math"
	"slices"
	"strconv"
)

// roundingError is how far apart two scores can be and still be ordered either way.
const roundingError = 1e-9

// ranked is an entry of a frozen ranking.
type ranked struct {
	id      string
	factors [4]float64 // the base-2 logarithms of the score's factors
}

func (x ranked) score() float64 { return x.factors[0] + x.factors[1] + x.factors[2] + x.factors[3] }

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

func (m *Model) ranking(r request) []ranked {
	window := m.timelineOf(r)
	window = window[:min(len(window), int(r.number("WINDOW", 500)))]
	affinities := m.affinities(r.args[0])
	ranking := make([]ranked, len(window))
	for i, p := range window {
		ranking[i] = ranked{p.id, [4]float64{
			math.Log2(m.content(p).prediction),
			-float64(window[0].time-p.time) / 1000 / r.number("HALFLIFE", 21600),
			math.Log2(1 + r.number("AFFINITY", 1)*math.Log(1+float64(affinities[p.author]))),
			math.Log2(1 + r.number("ENGAGEMENT", 1)*math.Log(1+float64(m.engagement(p)))),
		}}
	}
	slices.SortStableFunc(ranking, func(a, b ranked) int { return cmp.Compare(b.score(), a.score()) })
	return ranking
}

// rank expects a page of a ranking. A first page needs a server with no background work left.
func (m *Model) rank(r request) Reply {
	reader := r.args[0]
	var rest []ranked
	if r.has("CURSOR") {
		rest = slices.DeleteFunc(slices.Clone(m.cursor(r.option("CURSOR")).ranked), func(x ranked) bool {
			return m.deleted[x.id] || m.home(reader).obstacle(m.find(x.id)) != ""
		})
	} else {
		rest = m.ranking(r)
	}
	got, taken, page := r.got.At(1).Names(), map[string]int{}, array()
	for i := 0; i < len(rest) && len(page.Items) < r.count(); {
		if n := len(page.Items); n < len(got) {
			preferInTie(rest[i:], got[n])
		}
		p := m.find(rest[i].id)
		if taken[p.author]++; taken[p.author] > int(r.number("PERAUTHOR", math.MaxInt32)) {
			i++
			continue
		}
		score := Reply{Kind: decimal, Text: strconv.FormatFloat(rest[i].score(), 'f', -1, 64)}
		page.Items = append(page.Items, m.entryFor(r, reader, p, text("score"), score))
		rest = slices.Delete(rest, i, i+1)
	}
	return array(m.next(r.got.At(0), cursor{ranked: rest}, len(rest) > 0, len(page.Items) == r.count()), page)
}

// preferInTie moves id to the front if only rounding can have put it behind.
// Equal factors are a true tie, which stays newest first.
func preferInTie(rest []ranked, id string) {
	i := slices.IndexFunc(rest, func(x ranked) bool { return x.id == id })
	if i <= 0 || rest[0].score()-rest[i].score() > roundingError {
		return
	}
	chosen := rest[i]
	if !slices.ContainsFunc(rest[:i], func(x ranked) bool { return x.factors == chosen.factors }) {
		copy(rest[1:], rest[:i])
		rest[0] = chosen
	}
}
