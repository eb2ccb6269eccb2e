package rank

import (
	"math/bits"
	"math/rand/v2"
	"runtime"
	"sync"

	"feedline/engine/feed/cursor"
	"feedline/engine/feed/hot"
	"feedline/engine/feed/schema"
)

const (
	// frozenMs is how long an order is kept.
	frozenMs = 10 * schema.MinuteMs
	// sharePercent is the part of the feeds' memory that orders may take.
	sharePercent   = 5
	orderBytes     = 192
	candidateBytes = 32
)

// order is a frozen ranking. Few are paged far, so it is sorted only as it is served.
type order struct {
	mu         sync.Mutex
	user       schema.Incarnation
	newcomer   string // the name of a user who had no account, and may get one before the next page
	from       sources
	unviewed   bool
	spread     Spread
	candidates []candidate // nil once another order has taken their memory
	served     int         // how many of them are in their final places

	expires int64
	bytes   int64
}

// Orders holds the frozen orders of one node, and drops the oldest first.
type Orders struct {
	memory *hot.Cache
	sieves *sieves
	large  chan struct{} // a semaphore

	mu sync.Mutex
	// Ids count up from a random one, so that no other node or run knows them.
	oldestID uint64
	byAge    []*order
	bytes    int64
}

// NewOrders borrows from a cache's budget.
func NewOrders(memory *hot.Cache) *Orders {
	return &Orders{
		memory: memory, sieves: newSieves(memory), large: make(chan struct{}, runtime.GOMAXPROCS(0)), oldestID: rand.Uint64N(cursor.MaxNumber / 2),
	}
}

// add keeps an order, with a copy of its candidates, and returns its id.
func (orders *Orders) add(o *order, now int64) uint64 {
	o.expires = now + frozenMs
	orders.mu.Lock()
	defer orders.mu.Unlock()
	room := roomFor(len(o.candidates))
	buffer := orders.shrink(now, orders.memory.Budget.Load()/100*sharePercent-orderBytes-candidateBytes*int64(room)).yield(room)
	if buffer == nil {
		buffer = make([]candidate, 0, room)
	}
	o.candidates = append(buffer, o.candidates...)
	o.bytes = orderBytes + int64(len(o.newcomer)+4*cap(o.from.feeds)) + candidateBytes*int64(cap(o.candidates))
	orders.byAge = append(orders.byAge, o)
	orders.charge(o.bytes)
	return orders.oldestID + uint64(len(orders.byAge)-1)
}

// roomFor rounds a number of candidates up to one of a few sizes, so that an order can mostly take the last one's memory.
func roomFor(candidates int) int {
	step := 1 << max(bits.Len(uint(candidates))-2, 0)
	return (candidates + step - 1) / step * step
}

func (orders *Orders) charge(bytes int64) {
	orders.bytes += bytes
	orders.memory.Lent.Add(bytes)
}

// yield gives up a dropped order's memory, if it suits so many candidates and no read is using it.
// Under load each new order drops an old one, and the collector would take a quarter of the time.
func (o *order) yield(candidates int) (buffer []candidate) {
	if o != nil && o.mu.TryLock() {
		defer o.mu.Unlock()
		if room := cap(o.candidates); room >= candidates && room <= candidates+candidates/2 {
			buffer, o.candidates = o.candidates[:0], nil
		}
	}
	return buffer
}

// hold returns an order with its lock taken, or nil if it has gone.
func (orders *Orders) hold(id uint64, now int64) *order {
	var o *order
	if orders.mu.Lock(); id-orders.oldestID < uint64(len(orders.byAge)) {
		o = orders.byAge[id-orders.oldestID]
	}
	orders.mu.Unlock()
	if o == nil || now > o.expires {
		return nil
	}
	if o.mu.Lock(); o.candidates == nil {
		o.mu.Unlock()
		return nil
	}
	return o
}

// Expire drops the orders and sieves that are too old.
func (orders *Orders) Expire(now int64) {
	orders.sieves.expire(now)
	orders.mu.Lock()
	defer orders.mu.Unlock()
	orders.shrink(now, orders.bytes)
}

// Bytes is the memory that the orders and sieves hold.
func (orders *Orders) Bytes() int64 {
	orders.mu.Lock()
	defer orders.mu.Unlock()
	return orders.bytes + orders.sieves.held.Bytes()
}

// shrink returns the last order that it dropped, if any.
func (orders *Orders) shrink(now, budget int64) (dropped *order) {
	for len(orders.byAge) > 0 && (now > orders.byAge[0].expires || orders.bytes > budget) {
		dropped, orders.byAge[0], orders.byAge = orders.byAge[0], nil, orders.byAge[1:]
		orders.oldestID++
		orders.charge(-dropped.bytes)
	}
	return dropped
}
