package hot

import (
	"slices"
	"sync"

	"feedline/engine/feed/schema"
)

// Ranked is a reply with the sum of its counts.
type Ranked struct {
	schema.Position
	Sum uint64
}

// ReplyOrder is the direct replies of a post that has many, most engaged with first. It is only handed out with its lock taken.
type ReplyOrder struct {
	mu      sync.Mutex
	parent  uint64
	next    uint64 // the first of memory's recounts that it has not taken
	charged int64  // under the memory lock

	Sorted   []Ranked
	BySeq    map[uint64]Ranked // nil until it is loaded
	Newest   schema.Position
	LoadedAt uint64
}

const (
	// maxReplyOrders is the threads that can be viral at once without being sorted for each page.
	maxReplyOrders = 8
	// replyOrderShare is the part of the budget that one may take.
	replyOrderShare = 32
	rankedBytes     = 24 + 2*mapEntryBytes
	// maxRecounts is how many changes of counts an order can fall behind before it is loaded again.
	maxRecounts = 1 << 16
)

// recounts is a ring of the posts whose counts have changed. It is kept once there is an order to read it.
type recounts struct {
	ring []uint64
	next uint64
}

func (l *recounts) add(post uint64) {
	if l.ring != nil {
		l.ring[l.next%maxRecounts] = post
		l.next++
	}
}

// WithReplyOrder runs use on the order of a post's replies, and gives it the posts whose counts have changed since its
// last use. It does nothing, and reports false, if memory has no room for so many. use reports whether the order is still whole.
func (v View) WithReplyOrder(parent uint64, replies int64, use func(o *ReplyOrder, recounted []uint64) bool) bool {
	m := v.m
	if replies*rankedBytes > m.Budget.Load()/replyOrderShare {
		return false
	}
	o := m.replyOrder(parent, replies*rankedBytes)
	if o == nil {
		return false
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	var recounted []uint64
	m.shared(func() {
		if m.recounts.next-o.next > maxRecounts {
			o.BySeq = nil
		}
		for i := o.next; i < m.recounts.next && o.BySeq != nil; i++ {
			recounted = append(recounted, m.recounts.ring[i%maxRecounts])
		}
		o.next = m.recounts.next
	})
	if !use(o, recounted) {
		o.BySeq = nil
	}
	return true
}

// replyOrder finds or makes one, in the place of the least lately used, and counts its memory.
func (m *memory) replyOrder(parent uint64, bytes int64) (o *ReplyOrder) {
	m.exclusive(func() {
		if m.stamps == nil {
			return
		} else if m.recounts.ring == nil {
			m.recounts.ring = make([]uint64, maxRecounts)
		}
		o = &ReplyOrder{parent: parent}
		if i := slices.IndexFunc(m.replyOrders, func(o *ReplyOrder) bool { return o.parent == parent }); i >= 0 {
			o = m.replyOrders[i]
			m.replyOrders = slices.Delete(m.replyOrders, i, i+1)
		} else if len(m.replyOrders) == maxReplyOrders {
			m.evictReplyOrder()
		}
		m.charge(useReposters, bytes-o.charged)
		m.replyOrders, o.charged = append(m.replyOrders, o), bytes
	})
	return o
}

func (m *memory) evictReplyOrder() {
	m.charge(useReposters, -m.replyOrders[0].charged)
	m.replyOrders = slices.Delete(m.replyOrders, 0, 1)
}
