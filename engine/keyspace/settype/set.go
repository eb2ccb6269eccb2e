// Package settype is Redis's sets.
//
// A set is a ranktree whose keys are a position of 6 bytes and then the member. Ranks make
// a random member fair and cheap, positions are SSCAN's cursors, and since all sets share
// one order they combine by merging. A set without members does not exist.
package settype

import (
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/cespare/xxhash/v2"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/counter"
	"feedline/engine/keyspace/ranktree"
	"feedline/engine/kv"
)

const (
	// Integers take the positions below firstHashed, in their order, as Redis lists small sets of them.
	firstHashed = 1 << (8*ranktree.PositionBytes - 1)
	// wholeScanMembers is the most that SSCAN gives at once whatever its count, as Redis does for a small set.
	wholeScanMembers = 128
)

// Type describes sets to the keyspace.
var Type = &keyspace.Type{Name: "set", Kind: 'e', Valid: func(v keyspace.Value) bool {
	s := decode(ranktree.Inspect(v))
	return s.forest.Payload.Done() && s.Len() > 0
}, Encoding: func(v keyspace.Value) string {
	if v.HasRows() {
		return "hashtable"
	}
	s := decode(ranktree.Inspect(v))
	for member := range s.Walk(0, s.Len()) {
		if _, err := counter.ParseInteger(member); err != nil {
			return "listpack"
		}
	}
	return "intset"
}}

// Set reads the members of a set. That of a missing key has none.
type Set struct {
	tree   ranktree.Tree
	forest *ranktree.Forest
}

// Open reads a value whose rows, if it has any, are in stored. Len and Bytes need no rows.
func Open(db int, value keyspace.Value, stored kv.Reader) (*Set, error) {
	forest, err := ranktree.Open(Type, db, value, stored)
	return new(decode(forest)), err
}

func decode(forest *ranktree.Forest) Set { return Set{forest.Tree(), forest} }

func appendKey(dst, member []byte) []byte {
	position := firstHashed + xxhash.Sum64(member)%firstHashed
	if n, err := counter.ParseInteger(member); err == nil && n >= -firstHashed/2 && n < firstHashed/2 {
		position = uint64(n + firstHashed/2)
	}
	return append(ranktree.AppendPosition(dst, position), member...)
}

// Len counts the members.
func (s *Set) Len() int { return s.tree.Len() }

// Bytes is about the length of all members.
func (s *Set) Bytes() int { return s.tree.Bytes() }

// Err returns the first storage failure, after which members seem to be missing.
func (s *Set) Err() error { return s.forest.Err() }

// Has reports whether a member is there.
func (s *Set) Has(member []byte) bool {
	_, found := s.tree.Get(appendKey(make([]byte, 0, ranktree.UsualKeyBytes), member))
	return found
}

// Walk yields the members of the ranks in [from, to). They stay valid, and must not be changed.
func (s *Set) Walk(from, to int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for key := range s.tree.Walk(from, to, false) {
			if !yield(ranktree.AfterPosition(key)) {
				return
			}
		}
	}
}

// At returns the member of a rank.
func (s *Set) At(rank int) []byte {
	for member := range s.Walk(rank, rank+1) {
		return member
	}
	return nil
}

// Scan visits members as keyspace.Reader.Scan does keys.
func (s *Set) Scan(cursor uint64, visit func(member []byte) bool) (next uint64) {
	whole := s.Len() <= wholeScanMembers && s.Bytes() <= wholeScanMembers*64
	return s.tree.Scan(cursor, func(member, _ []byte) bool { return visit(member) || whole })
}

// Sample yields the ranks and members of count different ones, chosen fairly, in order of rank.
func (s *Set) Sample(count int, random *rand.Rand) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		if count == 1 {
			rank := random.IntN(s.Len())
			yield(rank, s.At(rank))
			return
		}
		if count < s.Len()/denseSample {
			for _, rank := range sparseRanks(count, s.Len(), random) {
				if !yield(rank, s.At(rank)) {
					return
				}
			}
			return
		}
		rank, wanted := 0, count
		for member := range s.Walk(0, s.Len()) { // Knuth's selection sampling
			if random.IntN(s.Len()-rank) < wanted {
				if wanted--; !yield(rank, member) {
					return
				}
			}
			if rank++; wanted == 0 {
				return
			}
		}
	}
}

// denseSample is the share of a set from which one walk is faster than finding each member.
const denseSample = 64

// sparseRanks is Floyd's sampling.
func sparseRanks(count, length int, random *rand.Rand) []int {
	ranks, taken := make([]int, 0, count), map[int]bool{}
	for limit := length - count; limit < length; limit++ {
		rank := random.IntN(limit + 1)
		if taken[rank] {
			rank = limit
		}
		ranks, taken[rank] = append(ranks, rank), true
	}
	slices.Sort(ranks)
	return ranks
}
