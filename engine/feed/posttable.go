package feed

import (
	"math"
	"unsafe"
)

// handle names a row of the post table, and 0 names none. Handles count up and
// rows leave oldest first, so a handle to an evicted row is known by its value
// and never comes to mean another post.
type handle uint32

// row is a post in memory.
type row struct {
	item
	content  arenaRef
	counts   arenaRef
	original handle // for a repost, where its original was when last seen
	// engagement is 1 plus the sum of the counts, which is all that ranking needs
	// of a post with no prediction. It is 0 if the tally must be read.
	engagement uint32
}

const (
	rowsPerSlab = 1024
	slabBytes   = rowsPerSlab * (int64(unsafe.Sizeof(row{})) + mapEntryBytes)
)

type postTable struct {
	slabs       [][]row
	first, next handle // rows in [first, next) are held
	bySeq       map[uint64]handle
}

// at returns nil for a handle whose row has gone.
func (t *postTable) at(h handle) *row {
	i := h - t.first
	if i >= t.next-t.first {
		return nil
	}
	return &t.slabs[i/rowsPerSlab][i%rowsPerSlab]
}

// find returns the row of a post, or nil. A right hint saves a look-up.
func (t *postTable) find(seq uint64, hint handle) *row {
	if r := t.at(hint); r != nil && r.seq == seq {
		return r
	}
	return t.at(t.bySeq[seq])
}

// worn reports whether half of the handles have been used. The next write then
// replaces all memory, long before they run out.
func (t *postTable) worn() bool { return t.next > math.MaxUint32/2 }

// intern returns an item's row, which it adds if needed, or nil if handles have run out.
func (m *memory) intern(it *item) *row {
	t := &m.posts
	if r := t.find(it.seq, 0); r != nil || t.next > math.MaxUint32-2*rowsPerSlab {
		return r
	}
	if (t.next-t.first)%rowsPerSlab == 0 {
		t.slabs = append(t.slabs, make([]row, rowsPerSlab))
		m.charge(usePosts, slabBytes)
	}
	h := t.next
	t.next++
	t.bySeq[it.seq] = h
	r := t.at(h)
	*r = row{item: *it}
	r.handle = h
	if it.is(isRepost) {
		r.original = t.bySeq[it.target]
	}
	return r
}

func (m *memory) evictPosts() {
	t := &m.posts
	if len(t.slabs) == 0 {
		return
	}
	for i := range t.slabs[0] {
		delete(t.bySeq, t.slabs[0][i].seq)
	}
	t.slabs[0], t.slabs = nil, t.slabs[1:]
	t.first += rowsPerSlab
	t.next = max(t.next, t.first)
	m.charge(usePosts, -slabBytes)
}
