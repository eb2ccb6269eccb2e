package settype

import (
	"bytes"
	"cmp"
	"container/heap"
	"slices"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/ranktree"
	"feedline/engine/kv"
)

// Operator says how sets combine.
type Operator uint8

// The operators. Difference is the first set without the others.
const (
	Union Operator = iota
	Intersection
	Difference
)

// A cursor holds this much of its set at a time.
const (
	cursorKeys  = 128
	cursorBytes = 4 << 10
)

// Combination is several sets as of one moment.
type Combination struct {
	sets []*Set
	// spend is told of the bytes that are read. Its error ends a walk.
	spend func(bytes int) error
	err   error
}

// OpenAll reads the sets of keys through a frozen reader.
func OpenAll(r keyspace.Reader, db int, keys [][]byte, now int64, spend func(bytes int) error) (*Combination, error) {
	c := &Combination{spend: spend}
	err := r.OpenEach(db, keys, now, func(value keyspace.Value, stored kv.Reader) bool {
		var s *Set
		s, c.err = Open(db, value, stored)
		c.sets = append(c.sets, s)
		return c.err == nil
	})
	return c, cmp.Or(err, c.err)
}

// Walk visits the members of the result until visit returns false.
func (c *Combination) Walk(operator Operator, visit func(member []byte) bool) error {
	return c.walkKeys(operator, func(key []byte) bool { return visit(ranktree.AfterPosition(key)) })
}

// mostBytes is room for a union that one write can store, so that it need not be moved as it grows. The other results may be far smaller than their sets.
func (c *Combination) mostBytes(operator Operator) (size int) {
	for i := 0; operator == Union && i < len(c.sets); i++ {
		size += c.sets[i].Bytes() + 2*c.sets[i].Len()
	}
	return min(size, keyspace.MaxBudgetBytes/2)
}

func (c *Combination) walkKeys(operator Operator, visit func(key []byte) bool) error {
	all := make(cursors, len(c.sets))
	for i, s := range c.sets {
		all[i] = &cursor{set: s, owner: c}
	}
	if operator == Intersection {
		slices.SortStableFunc(all, func(a, b *cursor) int { return a.set.Len() - b.set.Len() })
	}
	if operator == Union {
		c.merge(all, visit)
		return c.err
	}
	rulesOut := func(key []byte) bool {
		return slices.ContainsFunc(all[1:], func(other *cursor) bool { return other.seek(key) == (operator == Difference) })
	}
	for first := all[0]; first.fill(); first.keys = first.keys[1:] {
		if c.charge(keyspace.ElementBytes * (len(all) - 1)); !rulesOut(first.keys[0]) && c.err == nil && !visit(first.keys[0]) {
			break
		}
	}
	return c.err
}

func (c *Combination) merge(all cursors, visit func(key []byte) bool) {
	all = slices.DeleteFunc(all, func(one *cursor) bool { return !one.fill() })
	heap.Init(&all)
	for last := []byte(nil); len(all) > 0 && c.err == nil; {
		key := all[0].keys[0]
		if !bytes.Equal(key, last) && !visit(key) {
			return
		}
		if last, all[0].keys = key, all[0].keys[1:]; all[0].fill() {
			heap.Fix(&all, 0)
		} else {
			heap.Pop(&all)
		}
	}
}

func (c *Combination) charge(bytes int) {
	if c.err == nil {
		c.err = c.spend(bytes)
	}
}

// cursor goes through a set in order.
type cursor struct {
	set   *Set
	owner *Combination
	keys  [][]byte // the next ones
	room  [][]byte // for keys
	rank  int      // of the first key after those
}

// fill reports whether there is a next key.
func (c *cursor) fill() bool {
	if len(c.keys) == 0 && c.rank < c.set.Len() && c.owner.err == nil {
		size := 0
		c.keys = c.room[:0]
		for key := range c.set.tree.Walk(c.rank, c.set.Len(), false) {
			if c.keys, size = append(c.keys, key), size+len(key); len(c.keys) == cursorKeys || size >= cursorBytes {
				break
			}
		}
		c.room, c.rank = c.keys, c.rank+len(c.keys)
		c.owner.err = c.set.Err()
		c.owner.charge(size + keyspace.ElementBytes*len(c.keys))
	}
	return len(c.keys) > 0 && c.owner.err == nil
}

// seek passes the keys below key, and reports whether that is the next.
func (c *cursor) seek(key []byte) bool {
	at, found := slices.BinarySearchFunc(c.keys, key, bytes.Compare)
	if c.keys = c.keys[at:]; len(c.keys) > 0 || c.rank == c.set.Len() {
		return found
	}
	c.rank, _, found = c.set.tree.Find(key)
	c.owner.err = cmp.Or(c.owner.err, c.set.Err())
	return c.fill() && found
}

// cursors is a heap by their next keys.
type cursors []*cursor

func (h cursors) Len() int           { return len(h) }
func (h cursors) Less(i, j int) bool { return bytes.Compare(h[i].keys[0], h[j].keys[0]) < 0 }
func (h cursors) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *cursors) Push(c any)        { *h = append(*h, c.(*cursor)) }
func (h *cursors) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
