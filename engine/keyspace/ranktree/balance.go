package ranktree

import (
	"bytes"

	"feedline/engine/keyspace/pagecache"
)

// replace puts entries in place of the bytes that a path ends at, which changes the tree's total by growth.
// A node that splits, joins another or is left empty does the same to the links in its parent.
func (t *Tree) replace(path []step, entries node, growth total) {
	if t.forest.err != nil {
		return
	}
	e := t.forest.editor
	t.total = t.total.plus(growth)
	for level := len(path) - 1; level > 0; level-- {
		s, parent, height := path[level], &path[level-1], t.height-level
		old := node(s.page.Bytes())
		switch size := len(old) - (s.to - s.from) + len(entries); {
		case size == 0:
			l, _ := t.nodeAt(*parent).link(parent.from)
			e.deletePage(l.page)
			entries = nil
		case size > maxNodeBytes && size > len(old):
			entries = t.split(path[:level+1], entries)
		default:
			s.page.Splice(s.from, s.to, entries)
			if entries = nil; size < minNodeBytes && size < len(old) {
				entries = t.join(parent, height)
			}
			if entries == nil {
				t.recount(path[:level], growth)
				return
			}
		}
	}
	t.root, t.ownsRoot = e.spliced(t.root, path[0], entries), true
	t.fitRoot()
}

func (e *Editor) spliced(n node, s step, entries node) node {
	joined := e.Tx.Buffer(len(n) - (s.to - s.from) + len(entries))
	return append(append(append(joined, n[:s.from]...), entries...), n[s.to:]...)
}

// recount adds to the totals of the links on a path.
func (t *Tree) recount(path []step, growth total) {
	if growth == (total{}) {
		return
	}
	if !t.ownsRoot {
		t.root, t.ownsRoot = t.forest.editor.spliced(t.root, step{}, nil), true
	}
	for _, s := range path {
		l, end := t.nodeAt(s).link(s.from)
		l.total = l.plus(growth)
		encoded := l.encode()
		if patch := encoded[linkBytes-totalBytes:]; s.page == nil {
			copy(t.root[end-totalBytes:], patch)
		} else {
			s.page.Patch(end-totalBytes, patch)
		}
	}
}

// split divides the last node of a path, with its change made, and returns the links to its parts.
func (t *Tree) split(path []step, entries node) (links node) {
	e, level := t.forest.editor, len(path)-1
	s, parent, height := path[level], t.nodeAt(path[level-1]), t.height-level
	key, _, _ := parent.entry(path[level-1].from)
	own, _ := parent.link(path[level-1].from)
	old := node(s.page.Bytes())
	// What is added at either end of the tree starts a leaf of its own, so that a queue writes each leaf once.
	// So does what is added beside a large entry, which then need not be written again.
	atStart, atEnd := t.isAtEdge(path)
	if len(old) > maxNodeBytes {
		atStart, atEnd = t.isAtEdge(path[level:])
	}
	if height == 0 && s.from == s.to && len(old) >= maxNodeBytes/2 {
		if links = e.Tx.Buffer(4 * linkBytes); atEnd {
			return e.appendParts(appendLink(links, key, own), separatorAfter(old, entries), entries, 0, nil, 0)
		} else if atStart {
			return appendLink(e.appendParts(links, key, entries, 0, nil, 0), separatorAfter(entries, old), own)
		}
	}
	s.page.Splice(s.from, s.to, entries)
	return e.appendParts(links, key, s.page.Bytes(), height, s.page, own.page)
}

func (t *Tree) isAtEdge(path []step) (atStart, atEnd bool) {
	atStart, atEnd = true, true
	for _, s := range path {
		atStart, atEnd = atStart && s.from == 0, atEnd && s.to == len(t.nodeAt(s))
	}
	return atStart, atEnd
}

// separatorAfter is the separator between two leaves.
func separatorAfter(left, right node) []byte {
	high, _, _ := right.entry(0)
	var low []byte
	for at := 0; at < len(left) && len(high) > 0; {
		low, _, at = left.entry(at)
	}
	return separator(low, high)
}

// appendParts stores n as nodes of about one size, and appends the links to them. The first takes key.
// If n is a page, whose draft and number are then given, the first part stays there.
func (e *Editor) appendParts(links node, key []byte, n node, height int, draft *pagecache.Draft, page uint64) node {
	parts, least := (len(n)+maxNodeBytes-1)/maxNodeBytes, 1
	if height > 0 {
		least = minChildren
	}
	for target := len(n) / parts; len(n) > 0; draft = nil {
		end, _ := n.skip(0, least)
		for end < len(n) && (end < target || len(n) <= maxNodeBytes) {
			_, _, next := n.cut(end)
			if next > maxNodeBytes {
				break
			}
			end = next
		}
		part := n[:end]
		if draft == nil {
			page = e.writePage(0, part)
		} else if end < len(n) {
			draft.Splice(end, len(n), nil)
		}
		links = appendLink(links, key, link{page, part.total(height)})
		if n = n[end:]; height == 0 {
			key = separatorAfter(part, n)
		} else {
			key, _, _ = n.entry(0)
		}
	}
	return links
}

// join merges a child that has shrunk with a neighbour, if they fit one node.
// It then widens the parent's step to both links, and returns the one that replaces them.
func (t *Tree) join(parent *step, height int) (links node) {
	e, n, both := t.forest.editor, t.nodeAt(*parent), *parent
	switch {
	case both.to < len(n):
		_, _, both.to = n.cut(both.to)
	case both.from == 0:
		return nil
	default:
		both.from, _ = n.routeRank(n[:both.from].total(height+1).entries - 1)
	}
	left, second := n.link(both.from)
	right, _ := n.link(second)
	if height == 0 && left.leafBytes()+right.leafBytes() > maxNodeBytes {
		return nil
	}
	low, high := t.forest.read(left.page, height), t.forest.read(right.page, height)
	if len(low)+len(high) > maxNodeBytes || t.forest.err != nil {
		return nil
	}
	if height > 0 {
		key, _, _ := n.entry(second)
		first, end := high.link(0)
		high = append(appendLink(nil, key, first), high[end:]...)
	}
	merged := e.spliced(low, step{from: len(low), to: len(low)}, high)
	e.writePage(left.page, merged)
	e.deletePage(right.page)
	key, _, _ := n.entry(both.from)
	*parent = both
	return appendLink(nil, key, link{left.page, merged.total(height)})
}

// fitRoot adds or removes levels, so that the root is small and leads to more than one node.
func (t *Tree) fitRoot() {
	e := t.forest.editor
	if len(t.root) == 0 {
		t.height = 0
	}
	for t.height > 0 {
		only, end := t.root.link(0)
		if end < len(t.root) || t.height == 1 && only.leafBytes() > maxSmallBytes {
			break
		}
		t.height--
		t.root = bytes.Clone(t.forest.read(only.page, t.height))
		e.deletePage(only.page)
	}
	for t.rootIsTooLarge() {
		t.root = e.appendParts(nil, nil, t.root, t.height, nil, 0)
		t.height++
	}
}

func (t *Tree) rootIsTooLarge() bool {
	if t.height == 0 || len(t.root) <= maxNodeBytes {
		return len(t.root) > maxSmallBytes
	}
	end, _ := t.root.skip(0, 2*minChildren-1)
	return end < len(t.root)
}
