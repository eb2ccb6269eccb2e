package ranktree

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sort"
)

const (
	// maxNodeBytes is where a node splits. A change rewrites a node on each level, so they are small.
	maxNodeBytes = 2 << 10
	// minNodeBytes is where a node tries to join a neighbour.
	minNodeBytes = maxNodeBytes / 8
	// minChildren keeps the tree shallow however long its keys are.
	minChildren = 2
	// linkBytes is about what a link takes besides its key.
	linkBytes = 10
)

// node is a leaf with entries, or an inner node with links. Numbers are uvarints, and a text follows its length.
//
//	2*entries   (key value)...
//	2*links+1   (key id entries bytes)...
type node struct {
	entries []entry
	links   []link
	dirty   bool
}

type entry struct{ key, value []byte }

// link leads to a child. Its key is a lower bound of those below it, except in a node's first link, where it means nothing.
type link struct {
	key   []byte
	id    uint64 // 0 until the child is first written
	total total
	child *node // set once a write has loaded it
}

// total sums up the entries below a node.
type total struct{ entries, bytes int }

func (n *node) isLeaf() bool { return len(n.links) == 0 }

func (n *node) total() (t total) {
	t.entries = len(n.entries)
	for _, e := range n.entries {
		t.bytes += len(e.key) + len(e.value)
	}
	for i := range n.links {
		t.entries += n.links[i].total.entries
		t.bytes += n.links[i].total.bytes
	}
	return t
}

// size is about how long the node is when stored.
func (n *node) size() int {
	if n.isLeaf() {
		return n.total().bytes + 2*len(n.entries)
	}
	size := linkBytes * len(n.links)
	for i := range n.links {
		size += len(n.links[i].key)
	}
	return size
}

func (n *node) mustSplit() bool {
	return (len(n.entries) > 1 || len(n.links) >= 2*minChildren) && n.size() > maxNodeBytes
}

// split moves the upper half to a new node, and returns the link to that.
func (n *node) split() link {
	right := link{child: &node{dirty: true}}
	if n.isLeaf() {
		half := len(n.entries) / 2
		n.entries, right.child.entries = n.entries[:half:half], n.entries[half:]
		right.key = separator(n.entries[half-1].key, right.child.entries[0].key)
	} else {
		half := len(n.links) / 2
		n.links, right.child.links = n.links[:half:half], n.links[half:]
		right.key, right.child.links[0].key = right.child.links[0].key, nil
	}
	return right
}

// separator is the shortest prefix of high that is above low.
func separator(low, high []byte) []byte {
	i := 0
	for i < len(low) && i < len(high) && low[i] == high[i] {
		i++
	}
	return high[:min(i+1, len(high))]
}

// search returns where a key is, or belongs, in a leaf.
func (n *node) search(key []byte) (index int, found bool) {
	return slices.BinarySearchFunc(n.entries, key, func(e entry, key []byte) int { return bytes.Compare(e.key, key) })
}

// route returns the link of an inner node that leads to a key.
func (n *node) route(key []byte) int {
	return sort.Search(len(n.links)-1, func(i int) bool { return bytes.Compare(n.links[i+1].key, key) > 0 })
}

func (n *node) append(dst []byte) []byte {
	if n.isLeaf() {
		dst = binary.AppendUvarint(dst, uint64(2*len(n.entries)))
	} else {
		dst = binary.AppendUvarint(dst, uint64(2*len(n.links)+1))
	}
	for _, e := range n.entries {
		dst = AppendText(AppendText(dst, e.key), e.value)
	}
	for i := range n.links {
		l := &n.links[i]
		dst = AppendNumbers(AppendText(dst, l.key), l.id, uint64(l.total.entries), uint64(l.total.bytes))
	}
	return dst
}

// decodeNode returns an empty leaf if the record is malformed. The node points into the record.
func decodeNode(record []byte) (n *node, ok bool) {
	d := Decoder{Rest: record}
	head := d.Number()
	if head/2 > uint64(len(record)) {
		return &node{}, false
	}
	n = &node{}
	if count := int(head / 2); head%2 == 0 {
		n.entries = make([]entry, count, count+1)
	} else {
		n.links = make([]link, count)
	}
	for i := range n.entries {
		n.entries[i] = entry{d.Text(), d.Text()}
	}
	for i := range n.links {
		n.links[i] = link{key: d.Text(), id: d.Number(), total: total{int(d.Number()), int(d.Number())}}
	}
	if !d.Done() {
		return &node{}, false
	}
	return n, true
}
