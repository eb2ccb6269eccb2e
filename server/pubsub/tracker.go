package pubsub

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"feedline/engine/keyspace"
	"feedline/server/stats"
)

const (
	// What the table holds for a key, beside its name, and for each client that has read it.
	trackedKeyBytes, trackedReadBytes = 96, 16
	// trackerShareDivisor gives the table up to half as much as clients' buffers.
	trackerShareDivisor = 2
	// maxInvalidations bounds the messages about single keys that one commit sends, since writes wait
	// for that. Past it, one message has each client drop all that it holds.
	maxInvalidations = 100_000
	// rememberedPerLock bounds how long a read of many keys keeps a commit waiting.
	rememberedPerLock = 256
)

// trackingMode is what CLIENT TRACKING ON asked for. It is replaced whole, never changed.
type trackingMode struct {
	owner, redirect                  *Subscriber // redirect may be nil
	optIn, optOut, broadcast, noLoop bool
	prefixes                         []string
}

// tracker knows which clients may have cached which keys. As in Redis, a name stands for that key in every database.
type tracker struct {
	active atomic.Bool // some client is tracking

	lock     sync.Mutex
	clients  map[int64]*trackingMode
	prefixes prefixIndex[*trackingMode] // of broadcast clients
	readers  map[string][]int64         // sorted ids, some of clients that have left
	bytes    int64                      // of readers

	commit uint64 // that of the latest change
	sent   int    // invalidations for it
}

// setMode starts or changes a client's tracking, or ends it if mode is nil.
func (t *tracker) setMode(id int64, mode *trackingMode) {
	t.lock.Lock()
	defer t.lock.Unlock()
	if old := t.clients[id]; old != nil {
		for _, prefix := range old.prefixes {
			t.prefixes.remove(prefix, old)
		}
		delete(t.clients, id)
	}
	if mode != nil {
		t.clients[id] = mode
		for _, prefix := range mode.prefixes {
			t.prefixes.add(prefix, mode)
		}
	}
	if t.active.Store(len(t.clients) > 0); len(t.clients) == 0 {
		t.forgetAllLocked()
	}
}

func (t *tracker) forgetAllLocked() { t.readers, t.bytes = map[string][]int64{}, 0 }

// remember comes before the read, so that no change can fall between the two.
// Past limit it forgets other keys, and tells their readers to do the same.
func (t *tracker) remember(id int64, keys [][]byte, limit int64) {
	for some := range slices.Chunk(keys, rememberedPerLock) {
		t.rememberSome(id, some, limit)
	}
}

func (t *tracker) rememberSome(id int64, keys [][]byte, limit int64) {
	t.lock.Lock()
	defer t.lock.Unlock()
	for _, key := range keys {
		i, found := slices.BinarySearch(t.readers[string(key)], id)
		if found {
			continue
		}
		if t.readers[string(key)] == nil {
			t.bytes += trackedKeyBytes + int64(len(key))
		}
		t.readers[string(key)] = slices.Insert(t.readers[string(key)], i, id)
		t.bytes += trackedReadBytes
		for victim := range t.readers {
			if t.bytes <= limit {
				break
			}
			t.forgetLocked(keyspace.Change{Key: []byte(victim)})
		}
	}
}

// forgetLocked invalidates a key for those who have read it.
func (t *tracker) forgetLocked(change keyspace.Change) {
	ids, known := t.readers[string(change.Key)]
	if !known {
		return
	}
	delete(t.readers, string(change.Key))
	t.bytes -= trackedKeyBytes + int64(len(change.Key)+len(ids)*trackedReadBytes)
	for _, id := range ids {
		switch mode := t.clients[id]; {
		case mode == nil, mode.broadcast:
		case mode.ignores(change):
			// It was told nothing, so it may still hold the key.
			t.readers[string(change.Key)] = []int64{id}
			t.bytes += trackedKeyBytes + trackedReadBytes + int64(len(change.Key))
		default:
			mode.invalidate(change)
		}
	}
}

// changed is called on the write path for every change of a cache key.
func (t *tracker) changed(change keyspace.Change) {
	if !t.active.Load() {
		return
	}
	t.lock.Lock()
	defer t.lock.Unlock()
	if change.Commit != t.commit {
		t.commit, t.sent = change.Commit, 0
	}
	if change.Flushed {
		t.invalidateAllLocked()
	} else if t.sent <= maxInvalidations {
		t.invalidateKeyLocked(change)
	}
}

func (t *tracker) invalidateAllLocked() {
	for _, mode := range t.clients {
		mode.invalidate(keyspace.Change{Flushed: true})
	}
	t.forgetAllLocked()
}

func (t *tracker) invalidateKeyLocked(change keyspace.Change) {
	t.sent += len(t.readers[string(change.Key)])
	t.forgetLocked(change)
	for mode := range t.prefixes.matching(change.Key) {
		if t.sent++; !mode.ignores(change) {
			mode.invalidate(change)
		}
	}
	if t.sent > maxInvalidations {
		t.invalidateAllLocked() // reads reflect the whole commit already, so this covers the rest of its changes
	}
}

// ReportTracking adds to INFO's Clients.
func (h *Hub) ReportTracking(r *stats.Report) {
	t := &h.tracker
	t.lock.Lock()
	defer t.lock.Unlock()
	r.Gauge("tracking_clients", int64(len(t.clients)))
	r.Gauge("tracking_total_keys", int64(len(t.readers)))
	r.Gauge("tracking_total_prefixes", int64(len(t.prefixes.members)))
}

func (m *trackingMode) ignores(change keyspace.Change) bool {
	return m.noLoop && change.Origin == m.owner.id
}

func (m *trackingMode) redirectIsBroken() bool { return m.redirect != nil && m.redirect.conn.Killed() }

func (m *trackingMode) invalidate(change keyspace.Change) {
	push, to := Push{kind: keyInvalidation, payload: change.Key, redirect: m.redirect}, cmp.Or(m.redirect, m.owner)
	if m.redirectIsBroken() {
		push.kind, to = brokenRedirect, m.owner
	} else if change.Flushed {
		push.kind = fullInvalidation
	}
	to.conn.Deliver(push)
}
