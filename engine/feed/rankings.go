package feed

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"unsafe"
)

// ranking is a frozen order. Few are paged far, so it is sorted only as it is served.
type ranking struct {
	mu        sync.Mutex
	user      life
	perAuthor int
	served    []candidate
	rest      []candidate // in no order

	id      uint64
	expires int64
	bytes   int64
}

// rankings holds the frozen orders of one node, and drops the oldest first.
type rankings struct {
	mu    sync.Mutex
	byID  map[uint64]*ranking
	byAge []*ranking
	bytes atomic.Int64
}

// add returns the order's id, which is random so that no other node or run knows it.
func (rs *rankings) add(r *ranking, now, budget int64) uint64 {
	r.id, r.expires = rand.Uint64N(maxCursorNumber), now+rankingLifeMs
	// Paging moves the rest into served, and frees nothing.
	r.bytes = int64(unsafe.Sizeof(*r)) + mapEntryBytes + int64(cap(r.served)+2*cap(r.rest))*int64(unsafe.Sizeof(candidate{}))
	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.shrink(now, budget-r.bytes)
	if rs.byID == nil {
		rs.byID = map[uint64]*ranking{}
	}
	rs.byID[r.id], rs.byAge = r, append(rs.byAge, r)
	rs.bytes.Add(r.bytes)
	return r.id
}

// get returns nil for an order that has gone.
func (rs *rankings) get(id uint64, now int64) *ranking {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if r := rs.byID[id]; r != nil && now <= r.expires {
		return r
	}
	return nil
}

func (rs *rankings) expire(now int64) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.shrink(now, rs.bytes.Load())
}

func (rs *rankings) shrink(now, budget int64) {
	for len(rs.byAge) > 0 && (now > rs.byAge[0].expires || rs.bytes.Load() > budget) {
		delete(rs.byID, rs.byAge[0].id)
		rs.bytes.Add(-rs.byAge[0].bytes)
		rs.byAge[0], rs.byAge = nil, rs.byAge[1:]
	}
}
