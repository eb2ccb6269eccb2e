// Package settype is Redis's sets.
//
// A set is a ranktree whose keys are a position of 6 bytes and then the member. Ranks make
// a random member fair and cheap, positions are SSCAN's cursors, and since all sets share
// one order they combine by merging. A set without members does not exist.
package settype

import (
	"encoding/binary"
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
	// positionBytes keeps cursors exact in languages whose numbers are doubles.
	positionBytes = 6
	// Integers take the positions below firstHashed, in their order, as Redis lists small sets of them.
	firstHashed = 1 << (8*positionBytes - 1)
	// wholeScanMembers is the most that SSCAN gives at once whatever its count, as Redis does for a small set.
	wholeScanMembers = 128
)

// Type describes sets to the keyspace.
var Type = &keyspace.Type{Name: "set", Kind: 'e', Valid: func(v keyspace.Value) bool {
	forest, d := ranktree.Open(0, v, nil)
	tree := forest.Tree(&d)
	return d.Done() && tree.Len() > 0
}, Encoding: func(v keyspace.Value) string {
	if v.HasRows() {
		return "hashtable"
	}
	s := decode(0, v, nil)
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
	if err := Type.Expect(value); err != nil {
		return nil, err
	}
	return decode(db, value, stored), nil
}

func decode(db int, value keyspace.Value, stored kv.Reader) *Set {
	forest, d := ranktree.Open(db, value, stored)
	return &Set{forest.Tree(&d), forest}
}

func positionKey(position uint64, room int) []byte {
	return binary.BigEndian.AppendUint64(make([]byte, 0, 8+room), position)[8-positionBytes:]
}

func keyOf(member []byte) []byte {
	position := firstHashed + xxhash.Sum64(member)%firstHashed
	if n, err := counter.ParseInteger(member); err == nil && n >= -firstHashed/2 && n < firstHashed/2 {
		position = uint64(n + firstHashed/2)
	}
	return append(positionKey(position, len(member)), member...)
}

func positionOf(key []byte) uint64 {
	var number [8]byte
	copy(number[8-positionBytes:], key)
	return binary.BigEndian.Uint64(number[:])
}

func memberOf(key []byte) []byte { return key[min(positionBytes, len(key)):] }

// Len counts the members.
func (s *Set) Len() int { return s.tree.Len() }

// Bytes is about the length of all members.
func (s *Set) Bytes() int { return s.tree.Bytes() }

// Err returns the first storage failure, after which members seem to be missing.
func (s *Set) Err() error { return s.forest.Err() }

// Has reports whether a member is there.
func (s *Set) Has(member []byte) bool {
	_, _, found := s.tree.Find(keyOf(member))
	return found
}

// Walk yields the members of the ranks in [from, to). They stay valid, and must not be changed.
func (s *Set) Walk(from, to int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for key := range s.tree.Walk(from, to, false) {
			if !yield(memberOf(key)) {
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
	if cursor >= 2*firstHashed {
		return 0
	}
	more, whole := true, s.Len() <= wholeScanMembers && s.Bytes() <= wholeScanMembers*64
	for key := range s.tree.Walk(s.tree.Rank(positionKey(cursor, 0)), s.Len(), false) {
		position := positionOf(key)
		if !more && !whole && position != cursor {
			return position
		}
		cursor, more = position, visit(memberOf(key)) && more
	}
	return 0
}

// Sample yields the ranks and members of count different ones, chosen fairly, in order of rank.
func (s *Set) Sample(count int, random *rand.Rand) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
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
