package rank

import (
	"slices"

	"feedline/engine/feed/hot"
	"feedline/engine/feed/score"
	"feedline/engine/feed/timeline"
)

// Explanation is why a post is or is not in a ranking, and where.
type Explanation struct {
	timeline.Explanation
	// Inputs is nil for a post that the reader may not see, of which nothing more is told.
	Inputs []Value
	Score  float64
	Place  int // from 1, before any limit for an author or a feed; 0 if the post is left out
}

// Value is what one input is for a post.
type Value struct {
	score.Input
	Value float64
}

var (
	explainRanked   = timeline.Explanation{Word: "shown", Sentence: "The post is in the ranking."}
	explainViewed   = timeline.Explanation{Word: "viewed", Sentence: "The reader has viewed the post or its original."}
	explainWindow   = timeline.Explanation{Word: "window", Sentence: "The post is older than the newest WINDOW posts of each source that has it."}
	explainCopy     = timeline.Explanation{Word: "duplicate", Sentence: "The reader is shown one copy of a post a day, and the ranking has an earlier one."}
	explainNoSource = timeline.Explanation{Word: "unfollowed", Sentence: "NOHOME leaves out the timeline, and no FROM feed holds the post."}
)

// Explain tells how a first page of the query would rank one post, and ends the session.
func (orders *Orders) Explain(s *timeline.Session, user, id []byte, q *Query) (e Explanation, err error) {
	defer s.End(&err)
	if orders.admit(q) {
		defer orders.leave()
	}
	from := begin(s, user, q)
	var p hot.Post
	var live bool
	if e.Explanation, live = s.ExplainID(id, &p); !live {
		return e, nil
	}
	offered := from.home && e.Word == explainRanked.Word
	switch verdict := s.ScreenFrom(from.feeds, &p.Item); {
	case offered || verdict == timeline.Shown:
		offered = true
	case verdict > timeline.Unfollowed:
		e.Explanation = verdict.Explanation()
	case verdict == timeline.Unfollowed && q.NoHome:
		e.Explanation = explainNoSource
	}
	if !s.MaySee(&p.Item) {
		return e, nil
	}

	sc, viewed := NewScorer(), new(views)
	defer sc.Release()
	find := func() int {
		return slices.IndexFunc(sc.posts, func(other hot.Brief) bool { return other.Seq == p.Seq })
	}
	sc.gather(s, &from, q.Window, orders.sieves)
	gathered := find() >= 0
	sc.narrow(s, &from, q, viewed)
	i, ranked := find(), len(sc.posts)
	switch {
	case i >= 0:
		e.Explanation = explainRanked
	case offered && q.Unviewed && viewed.has(s, p.Subject()):
		e.Explanation = explainViewed
	case gathered:
		e.Explanation = explainCopy
	case offered:
		e.Explanation = explainWindow
	}
	if i < 0 {
		i, sc.block.followed = ranked, false
		sc.Add(&p)
	}
	all := sc.rank(s, q.Formula)
	if e.Score, e.Inputs = score.FromKey(all[i].score), sc.inputsOf(i, q.Formula); i < ranked {
		e.Place = 1
		for other := range all {
			if ranksHigher(&all[other], &all[i]) {
				e.Place++
			}
		}
	}
	return e, nil
}

// inputsOf returns every plain input of one post, and then the counts and labels that the formula names.
func (sc *Scorer) inputsOf(i int, f *score.Formula) (values []Value) {
	for signal := range score.Count {
		values = append(values, Value{Input: score.Input{Signal: signal}})
	}
	for _, input := range f.Inputs() {
		if input.Signal >= score.Count {
			values = append(values, Value{Input: input})
		}
	}
	sc.block.start(sc.posts[i : i+1])
	sc.block.needed = hot.SlotCounts{Kinds: hot.NoSlot, Labels: hot.NoSlot}
	for v := range values {
		var column score.Column
		sc.block.fill(values[v].Input, hot.NoSlot, &column)
		values[v].Value = column[0]
	}
	return values
}
