// Package zsettype is Redis's sorted sets.
//
// The payload is two ranktrees. The first has the keys score:8 member, with the score's bits
// turned so that bytes sort as numbers do. Once that has outgrown its root, the second is
// an index from position:6 member to score:8. A set without members does not exist.
//
// Removing a range leaves its members in the index until the tree's garbage is collected.
// Until that is done, an entry of the index counts only if the tree agrees with it.
package zsettype

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/ranktree"
	"feedline/engine/kv"
)

const (
	scoreBytes = 8
	signBit    = 1 << 63
)

// Type describes sorted sets to the keyspace.
var Type = &keyspace.Type{
	Name: "zset", Kind: 'z',
	Valid: func(v keyspace.Value) bool {
		return decode(ranktree.Inspect(v)).forest.Payload.Done()
	},
	Encoding: func(v keyspace.Value) string {
		if v.HasRows() {
			return "skiplist"
		}
		return "listpack"
	},
}

// Set reads a sorted set. That of a missing key has no members. After a storage failure its answers mean nothing: see Err.
type Set struct {
	forest      *ranktree.Forest
	tree, index ranktree.Tree
}

func decode(forest *ranktree.Forest) Set { return Set{forest, forest.Tree(), forest.Tree()} }

func (s *Set) indexed() bool { return s.index.Len() > 0 }

// Open reads a value whose rows, if it has any, are in stored.
func Open(db int, value keyspace.Value, stored kv.Reader) (*Set, error) {
	forest, err := ranktree.Open(Type, db, value, stored)
	if err != nil {
		return nil, err
	}
	return new(decode(forest)), nil
}

// Read calls read with a key's sorted set, holding no lock.
func Read(r keyspace.Reader, db int, key []byte, now int64, read func(*Set) error) error {
	return r.Open(db, key, now, func(value keyspace.Value, stored kv.Reader) error {
		s, err := Open(db, value, stored)
		if err == nil {
			err = read(s)
		}
		if err != nil {
			return err
		}
		return s.Err()
	})
}

// Len counts a value's members, without reading a row.
func Len(value keyspace.Value) (int, error) {
	s, err := Open(0, value, nil)
	if err != nil {
		return 0, err
	}
	return s.Len(), nil
}

// Err returns the first storage failure.
func (s *Set) Err() error { return s.forest.Err() }

// Len counts the members.
func (s *Set) Len() int { return s.tree.Len() }

// Bytes is the size of all members and scores.
func (s *Set) Bytes() int { return s.tree.Bytes() }

func treeKey(score float64, member []byte) []byte {
	return appendTreeKey(make([]byte, 0, ranktree.UsualKeyBytes), score, member)
}

func appendTreeKey(dst []byte, score float64, member []byte) []byte {
	bits := math.Float64bits(score)
	if score < 0 {
		bits = ^bits
	} else {
		bits |= signBit // which also makes -0 the same as 0
	}
	return append(binary.BigEndian.AppendUint64(dst, bits), member...)
}

func (s *Set) splitKey(key []byte) (member []byte, score float64) {
	if len(key) < scoreBytes {
		s.forest.Fail(ranktree.ErrCorrupt)
		return nil, 0
	}
	bits := binary.BigEndian.Uint64(key)
	if bits&signBit == 0 {
		return key[scoreBytes:], math.Float64frombits(^bits)
	}
	return key[scoreBytes:], math.Float64frombits(bits &^ signBit)
}

// Walk yields the members and scores of the ranks in [from, to). A member stays valid, and must not be changed.
func (s *Set) Walk(from, to int, reverse bool) iter.Seq2[[]byte, float64] {
	return func(yield func([]byte, float64) bool) {
		for key := range s.tree.Walk(from, to, reverse) {
			if !yield(s.splitKey(key)) {
				return
			}
		}
	}
}

// All yields every member and score, in order.
func (s *Set) All() iter.Seq2[[]byte, float64] { return s.Walk(0, s.Len(), false) }

// Score returns a member's score.
func (s *Set) Score(member []byte) (score float64, found bool) {
	if s.indexed() {
		stored, found := s.index.Get(ranktree.AppendName(make([]byte, 0, ranktree.UsualKeyBytes), member))
		return s.readIndex(member, stored, found)
	}
	for other, score := range s.All() {
		if bytes.Equal(other, member) {
			return score, true
		}
	}
	return 0, false
}

// readIndex takes what the index has for a member, which may be garbage.
func (s *Set) readIndex(member, stored []byte, found bool) (score float64, current bool) {
	if !found {
		return 0, false
	}
	_, score = s.splitKey(stored)
	return score, !s.forest.HasGarbage() || s.holds(treeKey(score, member))
}

func (s *Set) holds(key []byte) bool {
	_, found := s.tree.Get(key)
	return found
}

// Rank returns how many members come before one that has this score.
func (s *Set) Rank(member []byte, score float64) int { return s.tree.Rank(treeKey(score, member)) }

// Scan visits members as keyspace.Reader.Scan does keys, and those that are garbage with gone set.
// As in Redis, a small set comes whole, whatever the cursor.
func (s *Set) Scan(cursor uint64, visit func(member []byte, score float64, gone bool) bool) (next uint64) {
	if s.indexed() {
		return s.index.Scan(cursor, func(member, stored []byte) bool {
			score, current := s.readIndex(member, stored, true)
			return visit(member, score, !current)
		})
	}
	for member, score := range s.All() {
		visit(member, score, false)
	}
	return 0
}
