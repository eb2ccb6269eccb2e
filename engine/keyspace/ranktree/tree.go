// Package ranktree is a counted B+ tree over the rows of a value: an ordered map
// that also finds a key's rank, and the key at a rank, in logarithmic time.
//
// The root lives in the value's payload, so a small tree has no rows. Every other
// node is a row that is read by its number. Rows in the store's own order would be
// simpler, but they give no ranks, and a scan for the first of them has to step
// over the tombstone of each one that was ever removed.
//
// Removing a range unlinks whole subtrees, so it takes logarithmic time too. Their
// rows are garbage, which that write and later ones delete a bounded part at a time.
package ranktree

import (
	"iter"
	"slices"
)

// Tree is an ordered map. It keeps the keys and values that it is given, and those that it returns must not be changed.
type Tree struct {
	forest *Forest
	total  total
	record []byte // of the root, until that is needed
	root   *node
}

// NewTree returns an empty tree.
func (f *Forest) NewTree() Tree { return Tree{forest: f} }

// Tree takes a tree that Append wrote.
func (f *Forest) Tree(d *Decoder) Tree {
	return Tree{forest: f, total: total{int(d.Number()), int(d.Number())}, record: d.Text()}
}

// Append writes the nodes that have changed, and appends the root to a payload.
func (t *Tree) Append(payload []byte) []byte {
	if t.root != nil && t.root.dirty {
		t.forest.writeBelow(t.root)
		t.record = t.root.append(make([]byte, 0, t.root.size()+8))
	}
	return AppendText(AppendNumbers(payload, uint64(t.total.entries), uint64(t.total.bytes)), t.record)
}

func (t *Tree) top() *node {
	switch {
	case t.root != nil:
	case len(t.record) == 0:
		t.root = &node{}
	default:
		t.root = t.forest.decode(t.record)
	}
	return t.root
}

// Len counts the entries.
func (t *Tree) Len() int { return t.total.entries }

// Bytes is the length of all keys and values.
func (t *Tree) Bytes() int { return t.total.bytes }

// IsSmall reports whether all entries are in the root.
func (t *Tree) IsSmall() bool { return t.top().isLeaf() }

// Find returns how many keys are below key, and the key's value if it is there.
func (t *Tree) Find(key []byte) (rank int, value []byte, found bool) {
	n := t.top()
	for !n.isLeaf() {
		at := n.route(key)
		for i := range at {
			rank += n.links[i].total.entries
		}
		n = t.forest.child(&n.links[at])
	}
	at, found := n.search(key)
	if found {
		value = n.entries[at].value
	}
	return rank + at, value, found
}

// Rank returns how many keys are below key.
func (t *Tree) Rank(key []byte) int {
	rank, _, _ := t.Find(key)
	return rank
}

// Walk yields the keys and values of the ranks in [from, to). The tree must not change meanwhile.
func (t *Tree) Walk(from, to int, reverse bool) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		if from < to {
			t.walk(t.top(), from, to, reverse, yield)
		}
	}
}

func (t *Tree) walk(n *node, from, to int, reverse bool, yield func(key, value []byte) bool) bool {
	if n.isLeaf() {
		from, to = max(from, 0), min(to, len(n.entries))
		for i := from; i < to; i++ {
			if e := n.entries[pick(reverse, from+to-1-i, i)]; !yield(e.key, e.value) {
				return false
			}
		}
		return t.forest.err == nil
	}
	all, passed := n.total().entries, 0
	for i := range n.links {
		l := &n.links[pick(reverse, len(n.links)-1-i, i)]
		start := pick(reverse, all-passed-l.total.entries, passed)
		passed += l.total.entries
		if start < to && start+l.total.entries > from && !t.walk(t.forest.peek(l), from-start, to-start, reverse, yield) {
			return false
		}
	}
	return true
}

func pick(first bool, a, b int) int {
	if first {
		return a
	}
	return b
}

// Put sets a key's value.
func (t *Tree) Put(key, value []byte) {
	t.put(t.top(), entry{key, value})
	t.fitRoot()
}

func (t *Tree) put(n *node, e entry) {
	if n.dirty = true; !n.isLeaf() {
		at := n.route(e.key)
		t.put(t.forest.child(&n.links[at]), e)
		t.splitChild(n, at)
	} else if at, found := n.search(e.key); found {
		n.entries[at] = e
	} else {
		n.entries = slices.Insert(n.entries, at, e)
	}
}

// Delete reports whether the key was there.
func (t *Tree) Delete(key []byte) bool {
	rank, _, found := t.Find(key)
	if found {
		t.DeleteRanks(rank, rank+1)
	}
	return found
}

// DeleteRanks removes the entries in [from, to).
func (t *Tree) DeleteRanks(from, to int) {
	if from < to {
		t.deleteRanks(t.top(), from, to)
		t.fitRoot()
	}
}

func (t *Tree) deleteRanks(n *node, from, to int) {
	if n.dirty = true; n.isLeaf() {
		from, to = min(max(from, 0), len(n.entries)), min(to, len(n.entries))
		t.forest.release(n.entries[from:to])
		n.entries = slices.Delete(n.entries, from, to)
		return
	}
	kept, end, first := n.links[:0], 0, -1
	for _, l := range n.links {
		start := end
		end += l.total.entries
		if start < to && end > from {
			if first < 0 {
				first = len(kept)
			}
			if start >= from && end <= to {
				t.forest.discard(l)
				continue
			}
			t.deleteRanks(t.forest.child(&l), from-start, to-start)
			l.total = l.child.total()
		}
		kept = append(kept, l)
	}
	n.links = kept
	t.joinChild(n, first+1)
	t.joinChild(n, first)
}

// splitChild brings a link up to date with its child, and splits that as often as it must.
func (t *Tree) splitChild(n *node, at int) {
	for last := at; at <= last; {
		if child := n.links[at].child; child.mustSplit() {
			n.links = slices.Insert(n.links, at+1, child.split())
			last++
		} else {
			n.links[at].total = child.total()
			at++
		}
	}
}

// joinChild merges a child that has shrunk with a neighbour, if they fit one node.
func (t *Tree) joinChild(n *node, at int) {
	if at < 0 || at >= len(n.links) || len(n.links) < 2 {
		return
	}
	if child := n.links[at].child; child == nil || !child.dirty || child.size() >= minNodeBytes {
		return
	}
	at = min(at, len(n.links)-2)
	if hasLargeEntry(n.links[at]) || hasLargeEntry(n.links[at+1]) {
		return
	}
	left, right := t.forest.child(&n.links[at]), t.forest.child(&n.links[at+1])
	if left.size()+right.size() > maxNodeBytes || left.isLeaf() != right.isLeaf() {
		return
	}
	if !right.isLeaf() {
		right.links[0].key = n.links[at+1].key
	}
	left.entries, left.links, left.dirty = append(left.entries, right.entries...), append(left.links, right.links...), true
	n.links[at].total = left.total()
	t.forest.deleteNode(n.links[at+1].id)
	n.links = slices.Delete(n.links, at+1, at+2)
}

// hasLargeEntry tells, without loading it, that a child is one entry which fills a node.
func hasLargeEntry(l link) bool { return l.total.entries == 1 && l.total.bytes > maxNodeBytes }

// fitRoot adds or removes levels, so that the root is small and leads to more than one node.
func (t *Tree) fitRoot() {
	for len(t.root.links) == 1 && !hasLargeEntry(t.root.links[0]) {
		only := &t.root.links[0]
		t.root = t.forest.child(only)
		t.root.dirty = true
		t.forest.deleteNode(only.id)
	}
	for t.root.mustSplit() || t.root.isLeaf() && t.root.size() > maxNodeBytes {
		t.root = &node{links: []link{{child: t.root}}, dirty: true}
		t.splitChild(t.root, 0)
	}
	t.total = t.root.total()
}
