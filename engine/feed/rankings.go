package feed

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"unsafe"
)

// ranking is a frozen order. Few are paged far, so it is sorted only as it is served.
type ranking struct {
	mu         sync.Mutex
	user       life
	perAuthor  int
	candidates []candidate // nil once another order has taken their memory
	served     int         // how many of them are in their final places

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

// add keeps an order, with a copy of its candidates. It returns the id, which is random so that no other node or run knows it.
func (rs *rankings) add(r *ranking, now, budget int64) uint64 {
	r.id, r.expires = rand.Uint64N(maxCursorNumber), now+rankingLifeMs
	rs.mu.Lock()
	defer rs.mu.Unlock()
	dropped := rs.shrink(now, budget-rankingBytes(len(r.candidates)))
	r.candidates = append(dropped.yield(len(r.candidates)), r.candidates...)
	r.bytes = rankingBytes(cap(r.candidates))
	if rs.byID == nil {
		rs.byID = map[uint64]*ranking{}
	}
	rs.byID[r.id], rs.byAge = r, append(rs.byAge, r)
	rs.bytes.Add(r.bytes)
	return r.id
}

func rankingBytes(candidates int) int64 {
	return int64(unsafe.Sizeof(ranking{})) + mapEntryBytes + int64(candidates)*int64(unsafe.Sizeof(candidate{}))
}

// yield gives up a dropped order's memory, if it suits so many candidates and no read is using it.
// Under load each new order drops an old one, and the collector would take a quarter of the time.
func (r *ranking) yield(candidates int) (buffer []candidate) {
	if r != nil && r.mu.TryLock() {
		defer r.mu.Unlock()
		if room := cap(r.candidates); room >= candidates && room <= 2*candidates {
			buffer, r.candidates = r.candidates[:0], nil
		}
	}
	return buffer
}

// hold returns an order with its lock taken, or nil if it has gone.
func (rs *rankings) hold(id uint64, now int64) *ranking {
	rs.mu.Lock()
	r := rs.byID[id]
	rs.mu.Unlock()
	if r == nil || now > r.expires {
		return nil
	}
	if r.mu.Lock(); r.candidates == nil {
		r.mu.Unlock()
		return nil
	}
	return r
}

func (rs *rankings) expire(now int64) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.shrink(now, rs.bytes.Load())
}

// shrink returns the last order that it dropped, if any.
func (rs *rankings) shrink(now, budget int64) (dropped *ranking) {
	for len(rs.byAge) > 0 && (now > rs.byAge[0].expires || rs.bytes.Load() > budget) {
		dropped, rs.byAge[0], rs.byAge = rs.byAge[0], nil, rs.byAge[1:]
		delete(rs.byID, dropped.id)
		rs.bytes.Add(-dropped.bytes)
	}
	return dropped
}
