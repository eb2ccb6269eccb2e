package rank

import (
	"sync"

	"feedline/engine/feed/hot"
	"feedline/engine/feed/schema"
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
	posts  []scored
	newest int64 // the time of the newest post that has been added
	scores []float64
	ranked []candidate

	machine    score.Machine
	affinities *hot.Affinities
	// These are of the block that is being scored, and are read when an input first needs them.
	tallies            [score.MaxRows]hot.Tally
	contents           [score.MaxRows]hot.Content
	allTallies, tagged bool
	tags               [score.MaxRows]schema.Tags
}

// scored is what scoring needs of an open post.
type scored struct {
	schema.Position
	subject               uint64
	author                uint32
	handle, subjectHandle schema.Handle
	engagement            uint32 // as in hot.Post
	flags                 schema.Flags
}

var scorers = sync.Pool{New: func() any { return new(Scorer) }}

// NewScorer returns an empty one, which the caller releases.
func NewScorer() *Scorer { return scorers.Get().(*Scorer) }

// Release ends the use of a scorer and its scores.
func (sc *Scorer) Release() {
	if sc.affinities, sc.newest, sc.posts = nil, 0, sc.posts[:0]; cap(sc.posts) > 2*timeline.MaxWindow {
		sc.posts, sc.scores, sc.ranked = nil, nil, nil
	}
	clear(sc.tallies[:])
	clear(sc.contents[:])
	scorers.Put(sc)
}

// Add adds an open post. The caller has judged it.
func (sc *Scorer) Add(p *hot.Post) {
	sc.posts = append(sc.posts, scored{p.Position, p.Subject(), p.Author, p.Handle, p.SubjectHandle, p.Engagement, p.Flags})
	sc.newest = max(sc.newest, p.Time)
}

// Score returns the score of each post, in the order of adding. score.Key orders them.
func (sc *Scorer) Score(s *timeline.Session, f *score.Formula) []float64 {
	// blocksPerPause spares a ranking of the default size any look at the clock.
	const blocksPerPause = 16
	sc.machine.Load(f)
	sc.scores = sc.scores[:0]
	for start := 0; start < len(sc.posts); start += score.MaxRows {
		block := sc.posts[start:min(start+score.MaxRows, len(sc.posts))]
		sc.startBlock()
		for i, input := range f.Inputs() {
			sc.fill(s, input, block, sc.machine.Input(i)[:len(block)])
		}
		if sc.scores = append(sc.scores, sc.machine.Run(len(block))...); len(sc.scores)%(blocksPerPause*score.MaxRows) == 0 {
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
		sc.ranked = append(sc.ranked, candidate{score.Key(value), p.Position, p.author, p.handle})
	}
	return sc.ranked
}
