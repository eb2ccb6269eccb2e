// Package pagecache is a write-back cache, with a redo log, for the pages of large collections.
//
// Adding a member changes a few bytes of a page on each level of a tree. Storing those pages
// would write a hundred times the member. So a commit stores only its edits, as one row of
// the redo log, and the pages stay dirty in memory. A dirty page is written back once its first
// edit has grown old, and the log is cut behind it. Opening a store replays the log.
//
// The log is part of the commit, so backups and a cluster's snapshots carry it. Which pages
// are dirty differs between nodes, but what they hold does not. Making or deleting a page
// always reaches the store, so a scan finds the right keys, although their values may be old.
package pagecache

import (
	"container/list"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"feedline/engine/kv"
)

const (
	// maxPageBytes keeps one large element from pushing out many pages.
	maxPageBytes = 16 << 10
	// overheadBytes is the memory that a page takes besides its bytes.
	overheadBytes = 128
	// maxDirtyBytes and logPerDirtyByte bound the time of a replay.
	maxDirtyBytes   = 32 << 20
	logPerDirtyByte = 2
)

// Cache holds pages as of the latest commit. Any number may read through views while one batch is made.
type Cache struct {
	store  kv.Reader
	budget atomic.Int64

	// lock guards the fields up to the next comment, and is never held over I/O.
	lock        sync.RWMutex
	pages       table
	bytes       int64
	changed     uint64 // the version of the latest commit that changed a page
	views       []*View
	retired     map[Key][]retiredPage // oldest first
	retirements []Key                 // in the same order

	// The rest belongs to the holder of the commit.
	dirty        list.List // of *page, by their first edits
	dirtyBytes   int64
	retiredBytes int64
	log          logState
	batch        Batch
}

type page struct {
	key  Key
	data []byte
	from uint64 // it has held data since this version
	used atomic.Bool
	// shared says that a reader may hold data, which must then never change.
	shared atomic.Bool

	draft     *Draft        // of the commit being made, if that has pinned it
	dirty     *list.Element // nil if the store has data
	firstEdit logPosition
}

func cost(data []byte) int64 { return int64(cap(data)) + overheadBytes }

// Open replays the store's log.
func Open(store kv.Reader) (*Cache, error) {
	c := &Cache{store: store, pages: table{places: newIndex[uint32]()}, retired: map[Key][]retiredPage{}}
	c.batch.cache = c
	return c, c.replay()
}

// SetBudget sets how much memory pages may take. Dirty ones that are past it go as they are written back.
func (c *Cache) SetBudget(bytes int64) {
	c.budget.Store(bytes)
	c.lock.Lock()
	defer c.lock.Unlock()
	c.evictLocked()
}

func (c *Cache) dirtyLimit() int64 { return min(c.budget.Load()/2, maxDirtyBytes) }

// Bytes is the memory that pages take now.
func (c *Cache) Bytes() int64 {
	c.lock.RLock()
	defer c.lock.RUnlock()
	return c.bytes
}

// set stores only when it must, since a store takes the cache line from other cores.
func set(flag *atomic.Bool) {
	if !flag.Load() {
		flag.Store(true)
	}
}

// slackBytes is room for a page to grow where it is.
const slackBytes = 64

// hold copies in new bytes, over the old ones if it may: they are in the processor's cache, and leave no garbage.
func (p *page) hold(data []byte) {
	if room := cap(p.data); p.shared.Load() || room < len(data) || room > 2*len(data)+4*slackBytes {
		p.data = slices.Grow([]byte(nil), len(data)+slackBytes)
		p.shared.Store(false)
	}
	p.data = append(p.data[:0], data...)
}

// loadLatest is for the holder of the commit, and a page that memory lacks. It returns nil for a missing one.
func (c *Cache) loadLatest(key Key) ([]byte, error) { return c.load(c.store, key, math.MaxUint64) }

// load reads a page that is clean at a version, and keeps it unless it may have changed since.
func (c *Cache) load(stored kv.Reader, key Key, version uint64) ([]byte, error) {
	data, found, err := stored.Get(key.Append(make([]byte, 0, keyBytes)), nil)
	if err != nil || !found {
		return nil, err
	}
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.changed <= version && len(data) <= maxPageBytes && c.pages.get(key) == nil {
		p := c.pages.add(key)
		p.data, p.from, c.bytes = data, c.changed, c.bytes+cost(data)
		p.shared.Store(true)
		c.evictLocked()
	}
	return data, nil
}

// maxEvictedShare is how far below the budget one eviction goes, so that few pay for starting one.
const (
	maxEvictedShare = 64
	maxEvictedBytes = 256 << 10
)

// evictLocked gives each clean page a second chance, as the clock algorithm does.
func (c *Cache) evictLocked() {
	budget := c.budget.Load()
	if c.bytes <= budget {
		return
	}
	target := budget - min(budget/maxEvictedShare, maxEvictedBytes)
	for left := 2 * c.pages.size(); left > 0 && c.bytes > target; left-- {
		if p := c.pages.turn(); p.data != nil && p.dirty == nil && p.draft == nil && !p.used.Swap(false) {
			c.removeLocked(p)
		}
	}
}

func (c *Cache) removeLocked(p *page) {
	c.bytes -= cost(p.data)
	c.pages.remove(p)
}

func (c *Cache) markDirty(p *page, firstEdit logPosition) {
	p.dirty, p.firstEdit = c.dirty.PushBack(p), firstEdit
	c.dirtyBytes += cost(p.data)
}

// installLocked makes a draft the latest state of its page.
func (c *Cache) installLocked(d *Draft, version uint64, newestView uint64) {
	p := d.pinned
	if p == nil {
		p = c.pages.get(d.key)
	}
	if p != nil && p.dirty != nil {
		if len(c.views) > 0 && p.from <= newestView {
			c.retireLocked(p, version, d.changed)
		}
		if d.written {
			c.dirty.Remove(p.dirty)
			p.dirty, c.dirtyBytes = nil, c.dirtyBytes-cost(p.data)
		}
	}
	if !d.changed {
		return
	}
	if c.changed = version; d.data == nil || len(d.data) > maxPageBytes {
		if p != nil {
			c.removeLocked(p)
		}
		return
	}
	if p == nil && !d.dirty && len(c.batch.opened) > keptDrafts { // a bulk write would only push out what is in use
		return
	}
	if p == nil {
		p, c.bytes = c.pages.add(d.key), c.bytes+cost(nil)
	}
	before := cost(p.data)
	p.hold(d.data)
	growth := cost(p.data) - before
	p.from, c.bytes = version, c.bytes+growth
	if p.dirty != nil {
		c.dirtyBytes += growth
	} else if d.dirty {
		c.markDirty(p, c.log.next)
	}
}
