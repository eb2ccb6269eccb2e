package hot

import (
	"math"
	"sort"

	"feedline/engine/feed/encoded"
	"feedline/engine/feed/schema"
)

// Flags that only rows have.
const (
	isQueued = schema.FirstUnstored << iota // it was pushed later than it was accepted
	isDeleted
)

// row is a post in memory. It fills one cache line.
type row struct {
	schema.Item
	content arenaRef
	counts  arenaRef
	// spare is a repost's original. Any other post has its digest there, since only it has counts and labels.
	spare uint32
	// engagement is as in Post.
	engagement uint32
}

// original is where a repost's original was when last seen.
func (r *row) original() schema.Handle { return schema.Handle(r.spare) }

// digest is that of a post that is no repost.
func (r *row) digest() Digest { return Digest(r.spare) }

const (
	rowsPerSlab = 1024
	// mapEntryBytes is about what a small entry of a Go map takes, with its share of the empty ones.
	mapEntryBytes = 32
	slabBytes     = rowsPerSlab * (64 + mapEntryBytes)
)

// postTable names rows by handles that count up. Rows leave oldest first, so a handle
// to an evicted row is known by its value and never comes to mean another post.
type postTable struct {
	slabs       [][]row
	first, next schema.Handle // rows in [first, next) are held
	bySeq       map[uint64]schema.Handle

	summaries     [][]Summary // for each slab, or nil
	kinds, labels []string    // that have slots in them
}

// at returns nil for a handle whose row has gone.
func (t *postTable) at(h schema.Handle) *row {
	i := h - t.first
	if i >= t.next-t.first {
		return nil
	}
	return &t.slabs[i/rowsPerSlab][i%rowsPerSlab]
}

// find returns the row of a post, or nil. A right hint saves a look-up.
func (t *postTable) find(seq uint64, hint schema.Handle) *row {
	if r := t.at(hint); r != nil && r.Seq == seq {
		return r
	}
	return t.at(t.bySeq[seq])
}

// worn reports whether half of the handles have been used. The next write then
// replaces all memory, long before they run out.
func (t *postTable) worn() bool { return t.next > math.MaxUint32/2 }

// intern returns an item's row, which it adds if needed, or nil if handles have run out.
func (m *memory) intern(it *schema.Item) *row {
	t := &m.posts
	if r := t.find(it.Seq, 0); r != nil || t.next > math.MaxUint32-2*rowsPerSlab {
		return r
	}
	if (t.next-t.first)%rowsPerSlab == 0 {
		t.slabs, t.summaries = append(t.slabs, make([]row, rowsPerSlab)), append(t.summaries, nil)
		m.charge(usePosts, slabBytes)
	}
	h := t.next
	t.next++
	t.bySeq[it.Seq] = h
	r := t.at(h)
	*r = row{Item: *it}
	if r.Handle = h; it.Is(schema.IsRepost) {
		r.spare = uint32(t.bySeq[it.Target])
	}
	return r
}

func (m *memory) evictPosts() {
	t := &m.posts
	if len(t.slabs) == 0 {
		return
	}
	for i := range t.slabs[0] {
		delete(t.bySeq, t.slabs[0][i].Seq)
	}
	if t.summaries[0] != nil {
		m.charge(usePosts, -summarySlabBytes)
	}
	t.slabs[0], t.slabs = nil, t.slabs[1:]
	t.summaries[0], t.summaries = nil, t.summaries[1:]
	t.first += rowsPerSlab
	t.next = max(t.next, t.first)
	m.charge(usePosts, -slabBytes)
}

// Post is a copy of what memory holds of a post.
type Post struct {
	schema.Item
	// Own is the post's content, and Shown is that of its subject: the same, or a repost's original.
	Own, Shown encoded.Content
	Counts     encoded.Tally // of the subject; nil if they were not wanted, or are not held
	// SubjectHandle is where the subject's row is.
	SubjectHandle schema.Handle
	// Engagement is 1 plus the sum of the subject's counts, which is all that ranking
	// needs of a post with no prediction. It is 0 if the tally must be read.
	Engagement uint32
	Digest     Digest // of the subject
	Status     Status
}

// SubjectFlags are those of its original that an open repost has too.
const SubjectFlags = schema.IsQuote | schema.Retagged

// Status says how much of a Post is filled in.
type Status uint8

// The statuses.
const (
	Unknown Status = iota // nothing
	Partial               // the item, and the store must be read for more
	Deleted               // it, or its original
	Whole                 // all that was wanted, but perhaps the counts
)

// Want is the parts of a Post that a read needs.
type Want uint8

// The parts.
const (
	WantContents Want = 1 << iota
	WantCounts
)

func (m *memory) copyPost(r *row, want Want, p *Post) {
	if r == nil {
		*p = Post{}
		return
	}
	subject := r
	if r.Is(schema.IsRepost) {
		subject = m.posts.find(r.Target, r.original())
	}
	// Field by field, since a literal is built on the stack and copied, which stalls the processor.
	p.Item, p.Status = r.Item, Partial
	p.Own, p.Shown, p.Counts, p.SubjectHandle, p.Engagement, p.Digest = nil, nil, nil, 0, 0, 0
	switch {
	case r.Is(isDeleted) || subject != nil && subject.Is(isDeleted):
		p.Status = Deleted
		return
	case subject == nil:
		return
	case want&WantContents != 0:
		own := m.bodies.get(r.content)
		if p.Own, p.Shown = own, own; subject != r {
			p.Shown = m.bodies.get(subject.content)
		}
		if own == nil || p.Shown == nil {
			return
		}
	}
	if want&WantCounts != 0 {
		p.Counts = m.tallyOf(subject)
	}
	p.Flags |= subject.Flags & SubjectFlags
	p.SubjectHandle, p.Engagement, p.Digest, p.Status = subject.Handle, subject.engagement, subject.digest(), Whole
}

// Post copies one post.
func (v View) Post(seq uint64, hint schema.Handle, want Want, p *Post) {
	v.stripe.RLock()
	defer v.stripe.RUnlock()
	v.m.copyPost(v.m.posts.find(seq, hint), want, p)
}

// Posts copies the post of each handle into dst.
func (v View) Posts(handles []schema.Handle, want Want, dst []Post) {
	v.stripe.RLock()
	defer v.stripe.RUnlock()
	v.m.prefetchRowsRLocked(handles)
	for i, h := range handles {
		v.m.copyPost(v.m.posts.at(h), want, &dst[i])
	}
	if want&WantContents != 0 {
		prefetchContents(dst[:len(handles)])
	}
}

// Content returns a post's own content and fills in its item, if memory holds both. It is nil for one that is known to be deleted.
func (v View) Content(seq uint64, hint schema.Handle, it *schema.Item) (c encoded.Content, known bool) {
	v.stripe.RLock()
	defer v.stripe.RUnlock()
	r := v.m.posts.find(seq, hint)
	if r == nil || r.Is(isDeleted) {
		return nil, r != nil
	}
	*it, c = r.Item, v.m.bodies.get(r.content)
	return c, c != nil
}

// KeepPost caches a post that was read as of a state, with its content if that is not nil. It returns its handle, or 0.
func (v View) KeepPost(asOf *schema.State, it *schema.Item, c encoded.Content) (h schema.Handle) {
	m := v.m
	m.exclusive(func() {
		if it.Seq > asOf.Seq || m.stamps.after(stampPost, it.Seq, asOf.Seq) { // a later post is for its install to add
			return
		}
		if r := m.intern(it); r != nil {
			if h = r.Handle; c != nil {
				r.content = m.keep(&m.bodies, c)
			}
		}
	})
	return h
}

// Locate returns how many of some posts, newest first, are at or above a gap. It reports false if it meets one that has gone.
func (v View) Locate(handles []schema.Handle, gap schema.Position) (n int, held bool) {
	v.stripe.RLock()
	defer v.stripe.RUnlock()
	held = true
	below := func(i int) bool {
		r := v.m.posts.at(handles[i])
		held = held && r != nil
		return r == nil || r.Below(gap)
	}
	if len(handles) > 0 && !below(0) { // most arrivals go on top
		n = sort.Search(len(handles), below)
	}
	return n, held
}

// Item returns the item of a handle, unless its row has gone.
func (v View) Item(h schema.Handle) (_ schema.Item, held bool) {
	v.stripe.RLock()
	defer v.stripe.RUnlock()
	if r := v.m.posts.at(h); r != nil {
		return r.Item, true
	}
	return schema.Item{}, false
}
