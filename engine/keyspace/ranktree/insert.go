package ranktree

import "slices"

// Insert adds values at a rank, with empty keys. A tree of those is a sequence, which only ranks can address.
func (t *Tree) Insert(rank int, values [][]byte) {
	entries := make([]entry, len(values))
	for i, value := range values {
		entries[i].value = value
	}
	t.insert(t.top(), rank, entries)
	t.fitRoot()
}

// Fill gives an empty tree these keys, which are in order, with empty values.
func (t *Tree) Fill(keys [][]byte) {
	entries := make([]entry, len(keys))
	for i, key := range keys {
		entries[i].key = key
	}
	t.root = &node{entries: entries, dirty: true}
	t.fitRoot()
}

func (t *Tree) insert(n *node, rank int, entries []entry) {
	if n.dirty = true; n.isLeaf() {
		n.entries = slices.Insert(n.entries, min(rank, len(n.entries)), entries...)
		return
	}
	at := 0
	for ; at < len(n.links)-1 && rank > n.links[at].total.entries; at++ {
		rank -= n.links[at].total.entries
	}
	t.insert(t.forest.child(&n.links[at]), rank, entries)
	t.splitChild(n, at)
}
