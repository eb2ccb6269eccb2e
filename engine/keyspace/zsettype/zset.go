// Package zsettype is Redis's sorted sets.
//
// The payload is a ranktree whose keys are score:8 member, with the score's bits
// turned so that bytes sort as numbers do. Once the tree has outgrown its root, each
// member also has a named row that holds its score. A set without members does not exist.
//
// Removing a range leaves the rows of its members to the tree's garbage collection.
// Until that is done, a row counts only if the tree agrees with it.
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
		forest, payload := ranktree.Open(0, v, nil)
		forest.Tree(&payload)
		return payload.Done()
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
	forest  *ranktree.Forest
	tree    ranktree.Tree
	indexed bool // members have rows
}

// Open reads a value whose rows, if it has any, are in stored.
func Open(db int, value keyspace.Value, stored kv.Reader) (*Set, error) {
	if err := Type.Expect(value); err != nil {
		return nil, err
	}
	forest, payload := ranktree.Open(db, value, stored)
	return &Set{forest: forest, tree: forest.Tree(&payload), indexed: value.HasRows()}, nil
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
	bits := math.Float64bits(score)
	if score < 0 {
		bits = ^bits
	} else {
		bits |= signBit // which also makes -0 the same as 0
	}
	return append(binary.BigEndian.AppendUint64(make([]byte, 0, scoreBytes+len(member)+1), bits), member...)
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
	score, found, _ = s.lookUp(member)
	return score, found
}

// lookUp also tells whether the member has a row, which may be garbage.
func (s *Set) lookUp(member []byte) (score float64, found, hasRow bool) {
	if !s.indexed {
		for other, score := range s.All() {
			if bytes.Equal(other, member) {
				return score, true, false
			}
		}
		return 0, false, false
	}
	row, hasRow := s.forest.Named(member)
	if hasRow {
		score, found = s.readRow(member, row)
	}
	return score, found, hasRow
}

func (s *Set) readRow(member, row []byte) (score float64, current bool) {
	_, score = s.splitKey(row)
	return score, !s.forest.HasGarbage() || s.holds(treeKey(score, member))
}

func (s *Set) holds(key []byte) bool {
	_, _, found := s.tree.Find(key)
	return found
}

// Rank returns how many members come before one that has this score.
func (s *Set) Rank(member []byte, score float64) int { return s.tree.Rank(treeKey(score, member)) }

// Scan visits members as keyspace.Reader.Scan does keys, and those that are garbage with gone set.
// As in Redis, a small set comes whole, whatever the cursor.
func (s *Set) Scan(cursor uint64, visit func(member []byte, score float64, gone bool) bool) (next uint64) {
	if s.indexed {
		return s.forest.ScanNamed(cursor, func(member, row []byte) bool {
			score, current := s.readRow(member, row)
			return visit(member, score, !current)
		})
	}
	for member, score := range s.All() {
		visit(member, score, false)
	}
	return 0
}
