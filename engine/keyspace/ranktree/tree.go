// Package ranktree is a counted B+ tree over the pages of a value: an ordered map
// that also finds a key's rank, and the key at a rank, in logarithmic time.
//
// The root lives in the value's payload, so a small tree has no pages. Every other
// node is a page that is read by its number. Rows in the store's own order would be
// simpler, but they give no ranks, and a scan for the first of them has to step
// over the tombstone of each one that was ever removed.
//
// Removing a range unlinks whole subtrees, so it takes logarithmic time too. Their
// pages are garbage, which that write and later ones delete a bounded part at a time.
package ranktree

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// maxHeight is more than a tree can reach, and bounds a descent through malformed pages.
const maxHeight = 64

// Tree is an ordered map. The keys and values that it returns must not be changed. They stay
// valid while it changes, and in a commit until that ends.
type Tree struct {
	forest   *Forest
	total    total
	height   int // 0 if the root is a leaf
	root     node
	ownsRoot bool // it may be changed in place
}

// NewTree returns an empty tree.
func (f *Forest) NewTree() Tree { return Tree{forest: f} }

// Tree takes from the payload a tree that Append wrote.
func (f *Forest) Tree() Tree {
	d := &f.Payload
	return Tree{forest: f, total: total{int(d.Number()), int(d.Number())}, height: int(d.Number() % maxHeight), root: d.Text()}
}

// Append appends the root to a payload.
func (t *Tree) Append(payload []byte) []byte {
	return AppendText(AppendNumbers(payload, uint64(t.total.entries), uint64(t.total.bytes), uint64(t.height)), t.root)
}

// RootBytes is the most that Append adds.
func (t *Tree) RootBytes() int { return len(t.root) + 20 }

// Len counts the entries.
func (t *Tree) Len() int { return t.total.entries }

// Bytes is the length of all keys and values.
func (t *Tree) Bytes() int { return t.total.bytes }

// IsSmall reports whether all entries are in the root.
func (t *Tree) IsSmall() bool { return t.height == 0 }

// SmallBytes is what the entries of a small tree take.
func (t *Tree) SmallBytes() int { return len(t.root) }

// Get returns a key's value.
func (t *Tree) Get(key []byte) (value []byte, found bool) {
	n := t.root
	for height := t.height; height > 0; height-- {
		l, _ := n.link(n.route(key))
		n = t.forest.read(l.page, height-1)
	}
	_, at, found := n.search(0, key)
	if found {
		_, value, _ = n.entry(at)
	}
	return value, found
}

// Find is Get, and also returns how many keys are below key.
func (t *Tree) Find(key []byte) (rank int, value []byte, found bool) {
	n := t.root
	for height := t.height; height > 0; height-- {
		at := n.route(key)
		l, _ := n.link(at)
		rank += n[:at].total(height).entries
		n = t.forest.read(l.page, height-1)
	}
	_, at, found := n.search(0, key)
	if found {
		_, value, _ = n.entry(at)
	}
	return rank + n[:at].total(0).entries, value, found
}

// Rank returns how many keys are below key.
func (t *Tree) Rank(key []byte) int {
	rank, _, _ := t.Find(key)
	return rank
}

// Walk yields the keys and values of the ranks in [from, to). The tree must not change meanwhile.
func (t *Tree) Walk(from, to int, reverse bool) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		switch from, to := max(from, 0), min(to, t.Len()); {
		case from >= to:
		case reverse:
			t.walkBack(t.root, t.height, from, to, yield)
		default:
			t.walk(t.root, t.height, from, to, yield)
		}
	}
}

func (t *Tree) walk(n node, height, from, to int, yield func(key, value []byte) bool) bool {
	if height == 0 {
		at, _ := n.skip(0, from)
		for rank := from; rank < to && at < len(n); rank++ {
			key, value, end := n.cut(at)
			if at = end; !yield(n[key:value:value], n[value:end:end]) {
				return false
			}
		}
		return t.forest.err == nil
	}
	at, within := n.routeRank(from)
	for to -= from - within; to > 0 && at < len(n); within = 0 {
		var l link
		if l, at = n.link(at); !t.walk(t.forest.read(l.page, height-1), height-1, within, to, yield) {
			return false
		}
		to -= l.entries
	}
	return t.forest.err == nil
}

func (t *Tree) walkBack(n node, height, from, to int, yield func(key, value []byte) bool) bool {
	type place struct{ at, rank int }
	places := make([]place, 0, 64)
	for at, rank := 0, 0; rank < to && at < len(n); {
		var end int
		l := link{total: total{entries: 1}}
		if height == 0 {
			_, _, end = n.cut(at)
		} else {
			l, end = n.link(at)
		}
		if rank+l.entries > from {
			places = append(places, place{at, rank})
		}
		at, rank = end, rank+l.entries
	}
	for _, p := range slices.Backward(places) {
		if height == 0 {
			if key, value, _ := n.entry(p.at); !yield(key, value) {
				return false
			}
		} else if l, _ := n.link(p.at); !t.walkBack(t.forest.read(l.page, height-1), height-1, from-p.rank, to-p.rank, yield) {
			return false
		}
	}
	return t.forest.err == nil
}

// PositionBytes is the length of a position: a number that starts each key of a tree that is
// scanned with cursors. It keeps those exact in languages whose numbers are doubles.
const PositionBytes = 6

// AppendPosition appends a position.
func AppendPosition(dst []byte, position uint64) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint16(dst, uint16(position>>32)), uint32(position))
}

// AppendName appends a key whose position is a hash of the name that follows it.
func AppendName(dst, name []byte) []byte {
	return append(AppendPosition(dst, xxhash.Sum64(name)), name...)
}

// UsualKeyBytes is room on the stack for a key.
const UsualKeyBytes = 64

// AfterPosition returns the rest of a key.
func AfterPosition(key []byte) []byte { return key[min(PositionBytes, len(key)):] }

// Scan visits what follows each key's position, and the value, as keyspace.Reader.Scan does keys.
func (t *Tree) Scan(cursor uint64, visit func(name, value []byte) bool) (next uint64) {
	if cursor >= 1<<(8*PositionBytes) {
		return 0
	}
	more := true
	for key, value := range t.Walk(t.Rank(AppendPosition(nil, cursor)), t.Len(), false) {
		position := abbreviate(key) >> (64 - 8*PositionBytes)
		if !more && position != cursor {
			return position
		}
		cursor, more = position, visit(AfterPosition(key), value) && more
	}
	return 0
}
