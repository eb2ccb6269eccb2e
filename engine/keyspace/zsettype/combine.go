package zsettype

import (
	"bytes"
	"cmp"
	"iter"
	"math"
	"slices"

	"feedline/engine/keyspace"
	"feedline/engine/kv"
)

// heldMemberBytes is the memory that a member of a result takes besides its name, with its place in a map.
const heldMemberBytes = 96

// Operator is how sets are combined.
type Operator uint8

// The operators.
const (
	Union Operator = iota
	Intersection
	Difference
)

// Aggregate is how a member's scores are combined.
type Aggregate uint8

// The aggregates.
const (
	Sum Aggregate = iota
	Min
	Max
)

func (a Aggregate) of(x, y float64) float64 {
	switch {
	case a == Sum:
		return zeroIfNaN(x + y)
	case a == Min && y < x, a == Max && y > x:
		return y
	}
	return x
}

func zeroIfNaN(score float64) float64 {
	if math.IsNaN(score) {
		return 0
	}
	return score
}

// Combination is a union, intersection or difference of keys.
type Combination struct {
	Operator  Operator  `cbor:"1,keyasint,omitzero"`
	Keys      [][]byte  `cbor:"2,keyasint,omitzero"`
	Weights   []float64 `cbor:"3,keyasint,omitzero"` // none, or one for each key
	Aggregate Aggregate `cbor:"4,keyasint,omitzero"`
}

// scored is a sorted set, or a plain one, whose scores are all 1.
type scored interface {
	Len() int
	Bytes() int
	All() iter.Seq2[[]byte, float64]
	Score(member []byte) (score float64, found bool)
	Err() error
}

type source struct {
	scored
	weight float64
}

// weigh rounds the product, so that no processor fuses it with the sum that follows.
func (s source) weigh(score float64) float64 { return float64(score * s.weight) }

// Sources is the values of a combination's keys.
type Sources struct {
	of   *Combination
	list []source
}

// Sources returns none yet.
func (c *Combination) Sources() *Sources { return &Sources{of: c} }

// Add takes the value of the next key.
func (s *Sources) Add(db int, value keyspace.Value, stored kv.Reader) error {
	set, err := openScored(db, value, stored)
	if err != nil {
		return err
	}
	weight := 1.0
	if len(s.list) < len(s.of.Weights) {
		weight = s.of.Weights[len(s.list)]
	}
	// Redis adds scores from the smallest set to the largest, and the order decides how sums round.
	if s.list = append(s.list, source{set, weight}); len(s.list) == len(s.of.Keys) && s.of.Operator != Difference {
		slices.SortStableFunc(s.list, func(a, b source) int { return cmp.Compare(a.Len(), b.Len()) })
	}
	return nil
}

// walked is the sources that are read whole. Members are looked up in the others.
func (s *Sources) walked() []source {
	if s.of.Operator == Union {
		return s.list
	}
	return s.list[:min(1, len(s.list))]
}

// steps is the most members that are read or looked up.
func (s *Sources) steps() (steps int) {
	for _, source := range s.walked() {
		steps += source.Len()
	}
	return steps * (1 + len(s.list) - len(s.walked()))
}

// Bytes is the most memory that Members takes.
func (s *Sources) Bytes() (size int) {
	for _, source := range s.walked() {
		size += source.Bytes() + heldMemberBytes*source.Len()
	}
	return size
}

// Members returns the result, in order.
func (s *Sources) Members() (members []Member, _ error) {
	if s.of.Operator == Union {
		members = s.union()
	} else {
		for member, score := range s.Filtered() {
			members = append(members, Member{member, score})
		}
	}
	slices.SortFunc(members, func(a, b Member) int { return cmp.Or(cmp.Compare(a.Score, b.Score), bytes.Compare(a.Name, b.Name)) })
	return members, s.Err()
}

// Err returns the first storage failure.
func (s *Sources) Err() (err error) {
	for _, source := range s.list {
		err = cmp.Or(err, source.Err())
	}
	return err
}

func (s *Sources) union() (members []Member) {
	places := map[string]int{}
	for _, source := range s.list {
		for member, score := range source.All() {
			score = zeroIfNaN(source.weigh(score))
			if at, found := places[string(member)]; found {
				members[at].Score = s.of.Aggregate.of(members[at].Score, score)
			} else {
				places[string(member)], members = len(members), append(members, Member{member, score})
			}
		}
	}
	return members
}

// Filtered yields an intersection or a difference in no order, and holds none of it.
func (s *Sources) Filtered() iter.Seq2[[]byte, float64] {
	return func(yield func([]byte, float64) bool) {
		for _, first := range s.walked() {
			for member, score := range first.All() {
				if score, kept := s.filter(member, zeroIfNaN(first.weigh(score))); kept && !yield(member, score) {
					return
				}
			}
		}
	}
}

func (s *Sources) filter(member []byte, score float64) (_ float64, kept bool) {
	for _, other := range s.list[1:] {
		next, found := other.Score(member)
		if found != (s.of.Operator == Intersection) {
			return 0, false
		}
		if found {
			score = s.of.Aggregate.of(score, other.weigh(next))
		}
	}
	return score, true
}
