package zsettype

import "math"

// By is what the ends of a range are.
type By uint8

// The kinds of range.
const (
	ByRank By = iota
	ByScore
	ByMember // for a set whose scores are all the same
)

// Bound is one end of a range. Its kind says which field counts.
type Bound struct {
	Rank      int64   `cbor:"1,keyasint,omitzero"` // negative from the end
	Score     float64 `cbor:"2,keyasint"`          // by member, an infinity stands for - or +
	Member    []byte  `cbor:"3,keyasint,omitzero"`
	Exclusive bool    `cbor:"4,keyasint,omitzero"`
}

// Range selects members.
type Range struct {
	By  By    `cbor:"1,keyasint,omitzero"`
	Min Bound `cbor:"2,keyasint,omitzero"`
	Max Bound `cbor:"3,keyasint,omitzero"`
	// Reverse counts ranks and the offset from the highest member.
	Reverse bool `cbor:"4,keyasint,omitzero"`
	// Limited skips Offset members and keeps Count, or all if that is negative.
	Limited bool  `cbor:"5,keyasint,omitzero"`
	Offset  int64 `cbor:"6,keyasint,omitzero"`
	Count   int64 `cbor:"7,keyasint,omitzero"`
}

// Ranks returns the ranks [from, to), counted from the lowest member, that a range selects.
func (s *Set) Ranks(r Range) (from, to int) {
	if r.By == ByRank {
		from, to = clampRanks(r.Min.Rank, r.Max.Rank, int64(s.Len()))
		if r.Reverse {
			return s.Len() - to, s.Len() - from
		}
		return from, to
	}
	from = s.below(r.By, r.Min, r.Min.Exclusive)
	to = max(from, s.below(r.By, r.Max, !r.Max.Exclusive))
	if !r.Limited {
		return from, to
	}
	if r.Offset < 0 || r.Offset >= int64(to-from) {
		return 0, 0
	}
	skip := int(r.Offset)
	keep := to - from - skip
	if r.Count >= 0 {
		keep = int(min(int64(keep), r.Count))
	}
	if r.Reverse {
		return to - skip - keep, to - skip
	}
	return from + skip, from + skip + keep
}

func clampRanks(first, last, length int64) (from, to int) {
	if first < 0 {
		first = max(first+length, 0)
	}
	if last < 0 {
		last += length
	}
	if first > last || first >= length {
		return 0, 0
	}
	return int(first), int(min(last, length-1) + 1)
}

// below counts the members below a bound, and with orEqual those at it too.
func (s *Set) below(by By, b Bound, orEqual bool) int {
	switch {
	case math.IsInf(b.Score, 1) && (orEqual || by == ByMember):
		return s.Len()
	case math.IsInf(b.Score, -1) && (!orEqual || by == ByMember):
		return 0
	case by == ByScore && orEqual:
		return s.Rank(nil, math.Nextafter(b.Score, math.Inf(1)))
	case by == ByScore:
		return s.Rank(nil, b.Score)
	}
	for _, score := range s.Walk(0, 1, false) {
		key := treeKey(score, b.Member)
		if orEqual {
			key = append(key, 0)
		}
		return s.tree.Rank(key)
	}
	return 0
}
