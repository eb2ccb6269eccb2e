// Package idset is a sorted set of 32-bit numbers at about two bytes each.
//
// It splits a number as a Roaring bitmap does, but keeps the whole set in one
// pointer-free allocation. There is a set for each reader and each followed
// feed, and Roaring's containers would outweigh a few hundred members.
//
//	| high | count-1 | low | low | ... | high | count-1 | low | ...
package idset

import (
	"iter"
	"slices"
)

const headerWords = 2

// Set is empty at its zero value. Copies share memory: Clone one before changing it.
type Set struct {
	words []uint16
	n     int
}

// Of builds a set from ascending, distinct ids.
func Of(ids []uint32) Set {
	groups := 0
	for i, id := range ids {
		if i == 0 || id>>16 != ids[i-1]>>16 {
			groups++
		}
	}
	words := make([]uint16, 0, len(ids)+groups*headerWords)
	group := 0
	for i, id := range ids {
		if i == 0 || id>>16 != ids[i-1]>>16 {
			group = len(words)
			words = append(words, uint16(id>>16), 0)
		} else {
			words[group+1]++
		}
		words = append(words, uint16(id))
	}
	return Set{words, len(ids)}
}

// Len is the number of members.
func (s *Set) Len() int { return s.n }

// Bytes is the memory that the set holds.
func (s *Set) Bytes() int { return 2 * cap(s.words) }

// Touch reads both ends of the set, to have them in the processor's cache. The result means nothing.
func (s *Set) Touch() byte {
	if s.n == 0 {
		return 0
	}
	return byte(s.words[0] + s.words[len(s.words)-1])
}

// Clone returns a set that shares nothing with s.
func (s *Set) Clone() Set { return Set{slices.Clone(s.words), s.n} }

// lows returns the low halves of the group that starts at a word.
func (s *Set) lows(group int) []uint16 {
	return s.words[group+headerWords:][:int(s.words[group+1])+1]
}

// seek returns where id's group is or would be, and whether it is there.
func (s *Set) seek(id uint32) (group int, found bool) {
	high := uint16(id >> 16)
	for group < len(s.words) && s.words[group] < high {
		group += headerWords + int(s.words[group+1]) + 1
	}
	return group, group < len(s.words) && s.words[group] == high
}

// Has reports whether id is a member.
func (s *Set) Has(id uint32) bool { return s.n > 0 && s.search(id) }

func (s *Set) search(id uint32) bool {
	group, found := s.seek(id)
	return found && contains(s.lows(group), uint16(id))
}

// contains is a binary search that has no branch for the processor to guess wrong. lows is not empty.
func contains(lows []uint16, low uint16) bool {
	at := 0
	for n := len(lows); n > 1; n -= n / 2 {
		at += n / 2 &^ ((int(low) - int(lows[at+n/2])) >> 16)
	}
	return lows[at] == low
}

// Put adds id or removes it.
func (s *Set) Put(id uint32, member bool) {
	if member {
		s.Add(id)
	} else {
		s.Remove(id)
	}
}

// Add reports whether id was new.
func (s *Set) Add(id uint32) bool {
	group, found := s.seek(id)
	if !found {
		s.insert(group, uint16(id>>16), 0, uint16(id))
		return true
	}
	lows := s.lows(group)
	i, found := len(lows), false
	if lows[i-1] >= uint16(id) { // members mostly come in rising order
		i, found = slices.BinarySearch(lows, uint16(id))
	}
	if !found {
		s.insert(group+headerWords+i, uint16(id))
		s.words[group+1]++
	}
	return !found
}

// insert adds one member's words. It grows by an eighth, since append's
// doubling would leave a quarter of all edge memory unused.
func (s *Set) insert(at int, words ...uint16) {
	if need := len(s.words) + len(words); need > cap(s.words) {
		s.words = append(slices.Grow([]uint16(nil), need+need/8+4), s.words...)
	}
	s.words = slices.Insert(s.words, at, words...)
	s.n++
}

// Remove reports whether id was a member.
func (s *Set) Remove(id uint32) bool {
	group, found := s.seek(id)
	if !found {
		return false
	}
	i, found := slices.BinarySearch(s.lows(group), uint16(id))
	if !found {
		return false
	}
	if s.words[group+1] == 0 {
		s.words = slices.Delete(s.words, group, group+headerWords+1)
	} else {
		s.words = slices.Delete(s.words, group+headerWords+i, group+headerWords+i+1)
		s.words[group+1]--
	}
	s.n--
	if len(s.words) < cap(s.words)/2 {
		s.words = append([]uint16(nil), s.words...)
	}
	return true
}

// All yields the members in ascending order.
func (s *Set) All() iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for high, lows := range s.Runs(0) {
			for _, low := range lows {
				if !yield(high | uint32(low)) {
					return
				}
			}
		}
	}
}

// Runs yields the members that are at least first, in ascending order: what some of them share, and their low halves.
func (s *Set) Runs(first uint32) iter.Seq2[uint32, []uint16] {
	return func(yield func(uint32, []uint16) bool) {
		group, found := s.seek(first)
		skip := 0
		if found && uint16(first) > 0 {
			skip, _ = slices.BinarySearch(s.lows(group), uint16(first))
		}
		for group < len(s.words) {
			lows := s.lows(group)
			if !yield(uint32(s.words[group])<<16, lows[skip:]) {
				return
			}
			group, skip = group+headerWords+len(lows), 0
		}
	}
}

// Rotated yields the members from the one with this many below it, and then those.
func (s *Set) Rotated(rank int) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for _, part := range [2][2]int{{rank, s.n}, {0, rank}} {
			from, to := part[0], part[1]
			for high, lows := range s.Runs(0) {
				for i := max(from, 0); i < min(to, len(lows)); i++ {
					if !yield(high | uint32(lows[i])) {
						return
					}
				}
				from, to = from-len(lows), to-len(lows)
			}
		}
	}
}
