package rank

import (
	"slices"
	"sync"

	"feedline/engine/feed/hot"
	"feedline/engine/feed/score"
	"feedline/engine/feed/timeline"
)

// builtIn is the formula of a ranking that gives none. It is a base-2 logarithm,
// since the product itself is 0 as a float for a post a year old.
var builtIn = []byte(`log2(prediction) - behind/halflife + log2(1 + e*ln(1 + engagement)) + log2(1 + a*ln(1 + affinity))`)

// BuiltIn returns the built-in formula with its weights.
func BuiltIn(halfLifeSeconds, affinity, engagement float64) (*score.Formula, error) {
	return score.New(builtIn, []score.Param{{Name: []byte("halflife"), Value: halfLifeSeconds}, {Name: []byte("a"), Value: affinity}, {Name: []byte("e"), Value: engagement}})
}

// Scorer gives a formula's value for each of a list of posts, as the session's viewer has it.
type Scorer struct {
	posts  []hot.Brief
	scores []float64
	ranked []candidate

	machine score.Machine
	block   block
	viewed  index[uint64]
	authors index[uint32]
	sieve   timeline.Sieve
	slots   []uint8 // of the formula's inputs
}

var scorers = sync.Pool{New: func() any { return new(Scorer) }}

// NewScorer returns an empty one, which the caller releases.
func NewScorer() *Scorer { return scorers.Get().(*Scorer) }

// Release ends the use of a scorer and its scores.
func (sc *Scorer) Release() {
	if sc.posts = sc.posts[:0]; cap(sc.posts) > 2*timeline.MaxWindow {
		sc.posts, sc.scores, sc.ranked = nil, nil, nil
	}
	sc.block, sc.viewed.sorted, sc.authors.sorted = block{}, nil, nil
	scorers.Put(sc)
}

// Add adds an open post. The caller has judged it.
func (sc *Scorer) Add(p *hot.Post) {
	sc.posts, sc.block.newest = append(sc.posts, p.Brief()), max(sc.block.newest, p.Time)
}

// Score returns the score of each post, in the order of adding. score.Key orders them.
func (sc *Scorer) Score(s *timeline.Session, f *score.Formula) []float64 {
	// stepsPerPause spares a ranking of the default size, by a formula of a few dozen steps, any look at the clock.
	const stepsPerPause = 512
	steps := 0
	sc.machine.Load(f)
	b := &sc.block
	b.s, b.authors, sc.scores, sc.slots = s, &sc.authors, sc.scores[:0], sc.slots[:0]
	for _, input := range f.Inputs() {
		sc.slots = append(sc.slots, b.slotOf(input))
	}
	for posts := range slices.Chunk(sc.posts, score.MaxRows) {
		b.start(posts)
		for i, input := range f.Inputs() {
			b.fill(input, sc.slots[i], sc.machine.Input(i))
		}
		sc.scores = append(sc.scores, sc.machine.Run(len(posts))...)
		if steps += f.Steps(); steps > stepsPerPause {
			steps = 0
			s.Pause()
		}
	}
	return sc.scores
}

// rank returns the posts with their scores, in no order.
func (sc *Scorer) rank(s *timeline.Session, f *score.Formula) []candidate {
	sc.ranked = sc.ranked[:0]
	for i, value := range sc.Score(s, f) {
		p := &sc.posts[i]
		sc.ranked = append(sc.ranked, candidate{score.Key(value), p.Position, p.Author, p.Handle})
	}
	return sc.ranked
}
