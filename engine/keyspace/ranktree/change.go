package ranktree

import (
	"feedline/engine/keyspace"
	"feedline/engine/keyspace/pagecache"
)

// step is a node on the way down, and the bytes of it that lead on or are to be replaced.
type step struct {
	page     *pagecache.Draft // nil for the root
	from, to int
}

func (t *Tree) nodeAt(s step) node {
	if s.page == nil {
		return t.root
	}
	return s.page.Bytes()
}

// Cursor is the place of a key. It lasts until the next Seek or change in any tree of its forest.
type Cursor struct {
	Value []byte
	Found bool

	tree *Tree
	key  []byte
	path []step
}

// Seek finds a key that may be about to change.
func (t *Tree) Seek(key []byte) Cursor {
	e := t.forest.editor
	c, n := Cursor{tree: t, key: key, path: e.path[:0]}, t.root
	var page *pagecache.Draft
	for height := t.height; height > 0; height-- {
		at := n.route(key)
		l, end := n.link(at)
		c.path = append(c.path, step{page, at, end})
		page = e.open(l.page, height-1)
		n = page.Bytes()
	}
	_, at, found := n.search(0, key)
	end := at
	if c.Found = found; found {
		_, c.Value, end = n.entry(at)
	}
	c.path = append(c.path, step{page, at, end})
	return c
}

// Put sets the key's value.
func (c *Cursor) Put(value []byte) {
	growth := total{1, len(c.key) + len(value)}
	if c.Found {
		growth = total{0, len(value) - len(c.Value)}
	}
	if leaf := &c.path[len(c.path)-1]; c.Found && len(value) == len(c.Value) { // so that the log has only the value
		leaf.from = leaf.to - len(value)
		c.tree.replace(c.path, value, growth)
		return
	}
	entry := c.tree.forest.editor.Tx.Buffer(EntryBytes(len(c.key), len(value)))
	c.tree.replace(c.path, appendEntry(entry, c.key, value), growth)
}

// Delete removes the key, and reports whether it was there. Editor.Released is not told.
func (c *Cursor) Delete() bool {
	if c.Found {
		c.tree.replace(c.path, nil, total{-1, -len(c.key) - len(c.Value)})
	}
	return c.Found
}

// Put sets a key's value.
func (t *Tree) Put(key, value []byte) {
	c := t.Seek(key)
	c.Put(value)
}

// Delete is Cursor.Delete.
func (t *Tree) Delete(key []byte) bool {
	c := t.Seek(key)
	return c.Delete()
}

// Run is entries in order, as a leaf holds them. Its zero value is empty.
type Run struct {
	entries node
	total   total
}

// NewRun has room for about size bytes, until the commit ends.
func NewRun(tx *keyspace.Tx, size int) Run { return Run{entries: tx.Buffer(size)} }

// Add copies in the next entry.
func (r *Run) Add(key, value []byte) {
	r.entries, r.total = appendEntry(r.entries, key, value), r.total.plus(total{1, len(key) + len(value)})
}

// Len counts the entries.
func (r *Run) Len() int { return r.total.entries }

// Bytes is the length of all keys and values.
func (r *Run) Bytes() int { return r.total.bytes }

// MoveTo adds all entries of a small tree to another, whose keys are all lower.
func (t *Tree) MoveTo(other *Tree) {
	first, _, _ := t.root.entry(0)
	if len(t.root) == 0 {
		return
	}
	other.replace(other.Seek(first).path, t.root, t.total) // no link bears a key above those of its child, so this is the last leaf
	*t = t.forest.NewTree()
}

// Insert fills an empty tree, or adds entries at a rank of a sequence: a tree whose keys are all empty, which only ranks can address.
func (t *Tree) Insert(rank int, added Run) {
	if added.Len() == 0 {
		return
	}
	e := t.forest.editor
	path, n := e.path[:0], t.root
	var page *pagecache.Draft
	for height := t.height; height > 0; height-- {
		var at int
		at, rank = n.routeRank(rank)
		l, end := n.link(at)
		path = append(path, step{page, at, end})
		page = e.open(l.page, height-1)
		n = page.Bytes()
	}
	at, _ := n.skip(0, rank)
	t.replace(append(path, step{page, at, at}), added.entries, added.total)
}

// DeleteRanks removes the entries in [from, to).
func (t *Tree) DeleteRanks(from, to int) {
	for count := min(to, t.Len()) - from; count > 0 && t.forest.err == nil; {
		path, removed := t.findRun(from, count)
		if removed.entries == 0 {
			t.forest.Fail(ErrCorrupt)
		}
		t.replace(path, nil, removed.negated())
		count -= removed.entries
	}
}

// findRun leads to the highest run of links, or else the entries of a leaf, that starts
// at a rank and holds at most count entries. It notes those as gone.
func (t *Tree) findRun(rank, count int) (path []step, run total) {
	e := t.forest.editor
	path, n := e.path[:0], t.root
	var page *pagecache.Draft
	for height := t.height; height > 0; height-- {
		var at int
		at, rank = n.routeRank(rank)
		end := at
		for rank == 0 && end < len(n) {
			l, next := n.link(end)
			if run.entries+l.entries > count {
				break
			}
			e.discarded = append(e.discarded, garbage{l.page, height - 1})
			run, end = run.plus(l.total), next
		}
		if end > at {
			return append(path, step{page, at, end}), run
		}
		l, end := n.link(at)
		path = append(path, step{page, at, end})
		page = e.open(l.page, height-1)
		n = page.Bytes()
	}
	at, _ := n.skip(0, rank)
	end, run := n.skip(at, count)
	e.release(n[at:end])
	return append(path, step{page, at, end}), run
}
