// Package listtype is Redis's lists.
//
// The elements at both ends lie in the value, so most pushes and pops touch no row.
// Those between are a ranktree without keys, and move to and from it in batches:
//
//	head tail tree        an end is: count bytes (length element)...
//
// Rows are read by their numbers and never scanned, so the tombstones that
// a queue leaves behind cost it nothing. A list without elements does not exist.
package listtype

import (
	"iter"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/ranktree"
	"feedline/engine/kv"
)

// An end moves to the tree, as one leaf, when it would pass either limit. Each push copies both ends.
const (
	maxEndElements = 64
	maxEndBytes    = ranktree.LeafBytes
)

// Type describes lists to the keyspace.
var Type = &keyspace.Type{Name: "list", Kind: 'l', Valid: func(v keyspace.Value) bool {
	l := decode(ranktree.Inspect(v))
	return l.forest.Payload.Done() && l.head.valid() && l.tail.valid() && l.middle.Len() >= 0
}, Encoding: func(v keyspace.Value) string {
	if v.HasRows() {
		return "quicklist"
	}
	return "listpack"
}}

// List reads the elements of a list. That of a missing key has none.
type List struct {
	head, tail packed
	middle     ranktree.Tree
	forest     *ranktree.Forest
}

func decode(forest *ranktree.Forest) List {
	return List{head: decodePacked(&forest.Payload), tail: decodePacked(&forest.Payload), middle: forest.Tree(), forest: forest}
}

// Open reads a value whose rows, if it has any, are in stored. Len and Bytes need no rows.
func Open(db int, value keyspace.Value, stored kv.Reader) (List, error) {
	forest, err := ranktree.Open(Type, db, value, stored)
	return decode(forest), err
}

// Len counts the elements.
func (l *List) Len() int { return l.head.count + l.middle.Len() + l.tail.count }

// Bytes is about the length of all elements.
func (l *List) Bytes() int { return len(l.head.bytes) + l.middle.Bytes() + len(l.tail.bytes) }

// Err returns the first storage failure, which ends a walk early.
func (l *List) Err() error { return l.forest.Err() }

// Range turns Redis's inclusive indexes, which count from the end if negative, into [from, to).
func (l *List) Range(start, stop int64) (from, to int) {
	length := int64(l.Len())
	if start < 0 {
		start = max(start+length, 0)
	}
	if stop < 0 {
		stop += length
	}
	if stop = min(stop, length-1); start > stop {
		return 0, 0
	}
	return int(start), int(stop) + 1
}

// Index is Range for one element.
func (l *List) Index(index int64) (at int, found bool) {
	if index < 0 {
		index += int64(l.Len())
	}
	return int(index), index >= 0 && index < int64(l.Len())
}

// Walk yields the elements in [from, to). They stay valid, and must not be changed.
func (l *List) Walk(from, to int, reverse bool) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		first, firstAt, last, lastAt := l.head, 0, l.tail, l.Len()-l.tail.count
		if reverse {
			first, firstAt, last, lastAt = last, lastAt, first, firstAt
		}
		if !first.walk(from-firstAt, to-firstAt, reverse, yield) {
			return
		}
		low, high := l.inMiddle(from, to)
		for _, element := range l.middle.Walk(low, high, reverse) {
			if !yield(element) {
				return
			}
		}
		last.walk(from-lastAt, to-lastAt, reverse, yield)
	}
}

// inMiddle returns the tree's part of a range, as its ranks.
func (l *List) inMiddle(from, to int) (low, high int) {
	return max(from-l.head.count, 0), min(to-l.head.count, l.middle.Len())
}

// Search yields the index of each of the first limit elements from one end, and the element.
func (l *List) Search(limit int, reverse bool) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		from, to, at, step := 0, limit, 0, 1
		if reverse {
			from, to, at, step = l.Len()-limit, l.Len(), l.Len()-1, -1
		}
		for element := range l.Walk(from, to, reverse) {
			if !yield(at, element) {
				return
			}
			at += step
		}
	}
}
